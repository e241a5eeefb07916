package flow

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/llm"
)

// data is what a step's templates see: the inputs, and the steps that it waits for.
func (g *run) data(s *step) values {
	inputs, steps := values{}, values{}
	for name, value := range g.state.Inputs {
		inputs[identifier(name)] = decode(value)
	}
	for ancestor := range s.ancestors {
		r := g.results[ancestor.id]
		fields := values{"status": r.Status, "text": r.Text}
		if output := decode(r.Output); output != nil { // else reading it is an error, and not an empty word in a command
			fields["output"] = output
		}
		steps[identifier(ancestor.id)] = fields
	}
	return values{"inputs": inputs, "steps": steps}
}

// expand returns a step's tasks, unless its condition is false.
func (g *run) expand(s *step) (units []*unit, wanted bool, err error) {
	data := g.data(s)
	if s.when != nil {
		said, err := s.when.text(data)
		if err != nil {
			return nil, false, fmt.Errorf("if: %w", err)
		} else if slices.Contains([]string{"", "false", "no", "[]", "{}"}, strings.ToLower(strings.TrimSpace(said))) || compare(said, 0) == 0 {
			return nil, false, nil
		}
	}
	if s.ForEach.JSON == nil {
		u, err := g.unit(s, s.id, data)
		return []*unit{u}, true, err
	}
	list := string(s.ForEach.JSON)
	if s.each != nil {
		list, err = s.each.text(data)
	}
	all, tooMany := items(list)
	if err = cmp.Or(err, tooMany); err != nil {
		return nil, false, fmt.Errorf("for_each: %w", err)
	}
	units = []*unit{}
	for i, item := range all {
		data["item"], data["index"] = decode(item), int64(i)
		u, err := g.unit(s, fmt.Sprintf("%s[%d]", s.id, i), data)
		if err != nil {
			return nil, false, fmt.Errorf("item %d: %w", i, err)
		}
		units = append(units, u)
	}
	return units, true, nil
}

func (g *run) unit(s *step, name string, data values) (_ *unit, err error) {
	t := &Task{Run: g.state.ID, Name: name, Origin: "flow", Agent: s.Agent, Verify: s.Verify, Schema: s.schema, Timeout: time.Duration(s.Timeout)}
	if s.Run.Text != "" {
		t.Command, t.Env, err = s.body.command(data)
		return &unit{Task: t, step: s}, err
	}
	for _, other := range g.flow.steps { // those that could be running at the same time
		if other.Run.Text == "" && !s.ancestors[other] && !other.ancestors[s] && (other != s || s.ForEach.JSON != nil) {
			t.Peers = append(t.Peers, other.id)
		}
	}
	t.Prompt, err = s.body.text(data)
	return &unit{Task: t, step: s}, err
}

// combine gives a step the result of its task, or of all its items': their texts as lines, and their outputs as a list.
func (s *step) combine(units []*unit) *StepResult {
	if s.ForEach.JSON == nil {
		return units[0].result
	}
	whole, outputs := &StepResult{Status: StepOK}, []json.RawMessage{}
	var texts []string
	for _, u := range units {
		r := cmp.Or(u.result, &StepResult{Status: StepSkipped, Message: "the run was stopped first"})
		if r.Status != StepOK && whole.Status == StepOK {
			whole.Status, whole.Message = StepFailed, u.Name+": "+r.Message
		}
		if outputs = append(outputs, r.Output); len(r.Output) == 0 || string(r.Output) == "null" {
			outputs[len(outputs)-1] = llm.JSON(r.Text)
		}
		whole.Items, texts = append(whole.Items, *r), append(texts, r.Text)
	}
	whole.Text, whole.Output = strings.Join(texts, "\n"), llm.JSON(outputs)
	return whole
}
