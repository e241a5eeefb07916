package flow

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/flow/template"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
)

// stepTask is a task of a step: its only one, or that of an item.
type stepTask struct {
	*Task
	step    *step
	index   *int        // nil unless it is for an item
	outcome Outcome     // set by the goroutine that does the task
	result  *StepResult // nil until the run has taken note of its end
}

func (t *stepTask) hasEnded() bool {
	return t.result != nil
}

func (t *stepTask) isPaused() bool {
	return t.hasEnded() && t.result.Status == StepPaused
}

func (t *stepTask) hasFailed() bool {
	return t.hasEnded() && t.result.Status == StepFailed
}

// detailFields are those of a step that a template sees only if it names one, or if its step has a `when`. So a
// template that prints a whole step does not change with whatever that wrote to its standard error.
var detailFields = []string{"stderr", "message", "exit_code"}

// templateData is what a step's templates see: the inputs, and the steps that it waits for.
func (r *flowRun) templateData(s *step) template.Values {
	steps := template.Values{}
	for ancestor := range s.ancestors {
		result := r.results[ancestor.id]
		fields := template.Values{"status": result.Status, "text": result.Text}
		// An output that is absent is left out, so that reading it is an error and not an empty word in a command.
		if output := template.Decode(result.Output); output != nil {
			fields["output"] = output
		}
		if s.readsDetails || s.When != whenOK {
			fields["stderr"] = result.Stderr
			fields["message"] = result.Message
			fields["exit_code"] = template.Decode(llm.JSON(result.ExitCode))
		}
		steps[template.Identifier(ancestor.id)] = fields
	}
	return template.Values{"inputs": inputValues(r.state.Inputs), "steps": steps}
}

func inputValues(inputs map[string]json.RawMessage) template.Values {
	values := template.Values{}
	for name, value := range inputs {
		values[template.Identifier(name)] = template.Decode(value)
	}
	return values
}

// shouldRun reports whether the step has no condition, or one that is true.
func (s *step) shouldRun(data template.Values) (bool, error) {
	if s.condition == nil {
		return true, nil
	}
	isTrue, err := s.condition.IsTrue(data)
	if err != nil {
		return false, fmt.Errorf("if: %w", err)
	}
	return isTrue, nil
}

// expand returns a step's only task, or one for each of its items.
func (r *flowRun) expand(s *step, data template.Values) ([]*stepTask, error) {
	if !s.hasItems() {
		task, err := r.newTask(s, s.id, data)
		if err != nil {
			return nil, err
		}
		return []*stepTask{task}, nil
	}

	items, err := s.items(data)
	if err != nil {
		return nil, fmt.Errorf("for_each: %w", err)
	}
	var tasks []*stepTask
	for i, item := range items {
		data["item"] = template.Decode(item)
		data["index"] = int64(i)
		task, err := r.newTask(s, fmt.Sprintf("%s[%d]", s.id, i), data)
		if err != nil {
			return nil, fmt.Errorf("item %d: %w", i, err)
		}
		task.index = &i
		tasks = append(tasks, task)
	}
	return tasks, nil
}

func (s *step) items(data template.Values) ([]json.RawMessage, error) {
	if s.itemList == nil {
		return parseItems(string(s.ForEach.JSON))
	}
	list, err := s.itemList.Text(data)
	if err != nil {
		return nil, err
	}
	return parseItems(list)
}

// parseItems reads a JSON array, or else takes each line that is not blank as a string.
func parseItems(list string) ([]json.RawMessage, error) {
	if strings.HasPrefix(list, "{") && json.Valid([]byte(list)) {
		return nil, errors.New("for_each takes a list, not a mapping; quote a template that starts with {{")
	}

	var items []json.RawMessage
	if err := json.Unmarshal([]byte(list), &items); err != nil {
		for line := range strings.Lines(list) {
			if strings.TrimSpace(line) != "" {
				items = append(items, llm.JSON(strings.TrimRight(line, "\r\n")))
			}
		}
	}
	if len(items) > maxItems {
		return nil, fmt.Errorf("for_each has %d items, over the limit of %d; use a batch", len(items), maxItems)
	}
	return items, nil
}

func (r *flowRun) newTask(s *step, name string, data template.Values) (*stepTask, error) {
	task := &Task{
		Run:       r.state.ID,
		Name:      name,
		Origin:    originFlow,
		Job:       filepath.Base(r.state.File),
		Agent:     s.Agent,
		Verify:    s.Verify,
		Schema:    s.schema,
		Timeout:   time.Duration(s.Timeout),
		Strict:    s.isStrict(),
		round:     r.roundOf(s),
		successes: r.state.taskSuccesses[name],
	}

	var err error
	switch s.kind() {
	case kindCommand:
		task.Command, task.Env, err = s.body.Command(data)
	case kindApproval:
		task.question, err = s.question(data)
	default:
		task.Peers = r.flow.peersOf(s)
		task.Prompt, err = s.body.Prompt(data, r.flow.eventTextIn(s, r.state.FromEvent))
	}
	if err != nil {
		return nil, err
	}

	task.Variables, err = s.environment(data)
	if err != nil {
		return nil, fmt.Errorf("env: %w", err)
	}
	task.Cwd, err = s.workingFolder(data)
	if err != nil {
		return nil, fmt.Errorf("cwd: %w", err)
	}
	if s.isApproval() && !r.wasAskedWithoutGated(task) {
		task.gated = r.flow.digestOfGated(s)
	}
	return &stepTask{Task: task, step: s}, nil
}

// roundOf returns a number that grows whenever the step's earlier result must not be kept. A step that handles
// failure answers for each attempt at those before it, and so do the steps that carry its work on. An approval is
// given for the results that those before it then had.
func (r *flowRun) roundOf(s *step) int {
	round := 0
	for ancestor := range s.ancestors {
		switch {
		case s.handlesFailure() || s.answersFor[ancestor]:
			round += r.state.starts[ancestor.id]
		case s.isApproval():
			round += r.state.successes[ancestor.id]
		}
	}
	return round
}

func (s *step) question(data template.Values) (string, error) {
	question, err := s.body.Text(data)
	if err != nil {
		return "", err
	}
	question = strings.TrimSpace(question)
	if question == "" || len(question) > maxQuestion {
		return "", fmt.Errorf("an approval needs a text, of %s at most; have it name a file that holds the rest",
			text.Size(maxQuestion))
	}
	return question, nil
}

// environment returns nil for a step without `env`.
func (s *step) environment(data template.Values) (map[string]string, error) {
	if len(s.variables) == 0 {
		return nil, nil
	}
	variables := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(s.variables)) {
		value, err := s.variables[name].Text(data)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		variables[name] = value
	}
	return variables, checkVariables(variables)
}

// workingFolder refuses a folder that comes to nothing, since the step would then run in the whole workspace.
func (s *step) workingFolder(data template.Values) (string, error) {
	if s.folder == nil {
		return "", nil
	}
	folder, err := s.folder.Text(data)
	if err == nil && strings.TrimSpace(folder) == "" {
		return "", errors.New("it is empty; write . for the workspace")
	}
	return folder, err
}

// peersOf lists the steps whose agents could be running at the same time as one of this step's.
func (f *Flow) peersOf(s *step) []string {
	var peers []string
	for _, other := range f.steps {
		if other.kind() == kindPrompt && s.mayRunBeside(other) {
			peers = append(peers, other.id)
		}
	}
	return peers
}

func (s *step) mayRunBeside(other *step) bool {
	if other == s {
		return s.hasItems()
	}
	return !s.ancestors[other] && !other.ancestors[s]
}
