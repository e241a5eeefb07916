package flow

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
)

// standIn takes the place of a value. It is a plain word, as a value is to the shell.
const standIn = "value_of_a_template"

var (
	// silentAction matches the actions of a template that print nothing, and anyAction all of them.
	silentAction = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)\{\{[-\s]*((if|else|end|range|with)\b|/\*|\$\w* *:?=).*?\}\}`)
	})
	anyAction = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)\{\{.*?\}\}`)
	})
)

// RefusedCleanUps warns of each command that handles a failure or follows one that does, and that a worker with the
// default profile would refuse. The refusal itself would come only once there is something to clean up.
func (f *Flow) RefusedCleanUps(workspace string) ([]string, error) {
	steps := slices.DeleteFunc(slices.Clone(f.steps), func(s *step) bool {
		isOrdinary := !s.handlesFailure() && len(s.answersFor) == 0
		return isOrdinary || !s.isCommand()
	})
	if len(steps) == 0 {
		return nil, nil
	}

	defaults, err := config.Source{Workspace: workspace, NoProject: true, NoHooks: true}.Load()
	if err != nil {
		return nil, err
	}
	worker, err := NewWorker(defaults, agent.Options{Events: func(event.Event) {}})
	if err != nil {
		return nil, err
	}
	defer worker.Close()

	var warnings []string
	for _, s := range steps {
		task := &Task{Variables: map[string]string{}}
		for name, value := range s.Env {
			task.Variables[name] = withStandIns(value)
		}
		for _, line := range []string{withStandIns(s.Run.Text), s.Verify} {
			objection := worker.objection(line, task)
			if objection == "" {
				continue
			}
			objection = strings.ReplaceAll(objection, standIn, "*") // The rule has to fit any value.
			warnings = append(warnings,
				fmt.Sprintf("a worker with the default profile would refuse the step %s %s", s.id, objection))
		}
	}
	return warnings, nil
}

// withStandIns puts a word in place of each of a template's values, which are not known before its step begins.
func withStandIns(source string) string {
	source = silentAction().ReplaceAllString(source, "")
	return anyAction().ReplaceAllString(source, standIn)
}
