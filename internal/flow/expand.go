package flow

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/flow/template"
	"github.com/bamboo/bamboo/internal/llm"
)

// stepTask is a task of a step: its only one, or that of an item.
type stepTask struct {
	*Task
	step    *step
	outcome Outcome     // set by the goroutine that does the task
	result  *StepResult // nil until the run has taken note of its end
}

func (t *stepTask) hasEnded() bool {
	return t.result != nil
}

func (t *stepTask) isPaused() bool {
	return t.hasEnded() && t.result.Status == StepPaused
}

// templateData is what a step's templates see: the inputs, and the steps that it waits for.
func (r *flowRun) templateData(s *step) template.Values {
	inputs := template.Values{}
	for name, value := range r.state.Inputs {
		inputs[template.Identifier(name)] = template.Decode(value)
	}

	steps := template.Values{}
	for ancestor := range s.ancestors {
		result := r.results[ancestor.id]
		fields := template.Values{"status": result.Status, "text": result.Text}
		// An output that is absent is left out, so that reading it is an error and not an empty word in a command.
		if output := template.Decode(result.Output); output != nil {
			fields["output"] = output
		}
		steps[template.Identifier(ancestor.id)] = fields
	}
	return template.Values{"inputs": inputs, "steps": steps}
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
		Run:     r.state.ID,
		Name:    name,
		Origin:  originFlow,
		Job:     filepath.Base(r.state.File),
		Agent:   s.Agent,
		Verify:  s.Verify,
		Schema:  s.schema,
		Timeout: time.Duration(s.Timeout),
	}

	var err error
	if s.isCommand() {
		task.Command, task.Env, err = s.body.Command(data)
	} else {
		task.Peers = r.flow.peersOf(s)
		task.Prompt, err = s.body.Text(data)
	}
	if err != nil {
		return nil, err
	}
	return &stepTask{Task: task, step: s}, nil
}

// peersOf lists the steps whose agents could be running at the same time as one of this step's.
func (f *Flow) peersOf(s *step) []string {
	var peers []string
	for _, other := range f.steps {
		if !other.isCommand() && s.mayRunBeside(other) {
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

// combine returns a step's result from those of its tasks. That of a step with items has their texts as lines, and
// their outputs as a list.
func (s *step) combine(tasks []*stepTask) *StepResult {
	if !s.hasItems() {
		return tasks[0].result
	}

	combined := &StepResult{Status: StepOK}
	var texts []string
	outputs := []json.RawMessage{}
	for _, task := range tasks {
		item := task.result
		if item == nil {
			item = notReached()
		}
		// A step is not over while one of its items is paused, whatever has become of the others.
		if item.Status == StepPaused && combined.Status != StepPaused {
			combined.Status = StepPaused
			combined.Message = task.Name + ": " + item.Message
		}
		if item.Status != StepOK && combined.Status == StepOK {
			combined.Status = StepFailed
			combined.Message = task.Name + ": " + item.Message
		}
		combined.Items = append(combined.Items, *item)
		texts = append(texts, item.Text)
		outputs = append(outputs, item.outputOrText())
	}
	combined.Text = strings.Join(texts, "\n")
	combined.Output = llm.JSON(outputs)
	return combined
}
