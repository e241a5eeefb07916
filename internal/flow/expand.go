package flow

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/flow/template"
	"github.com/bamboo/bamboo/internal/llm"
)

// data is what a step's templates see: the inputs, and the steps that it waits for.
func (g *run) data(s *step) template.Values {
	inputs, steps := template.Values{}, template.Values{}
	for name, value := range g.state.Inputs {
		inputs[template.Identifier(name)] = template.Decode(value)
	}
	for ancestor := range s.ancestors {
		r := g.results[ancestor.id]
		fields := template.Values{"status": r.Status, "text": r.Text}
		if output := template.Decode(r.Output); output != nil { // else reading it is an error, and not an empty word in a command
			fields["output"] = output
		}
		steps[template.Identifier(ancestor.id)] = fields
	}
	return template.Values{"inputs": inputs, "steps": steps}
}

// expand returns a step's tasks, unless its condition is false.
func (g *run) expand(s *step) (units []*unit, wanted bool, err error) {
	data := g.data(s)
	if s.when != nil {
		isTrue, err := s.when.IsTrue(data)
		if err != nil {
			return nil, false, fmt.Errorf("if: %w", err)
		} else if !isTrue {
			return nil, false, nil
		}
	}
	if s.ForEach.JSON == nil {
		u, err := g.unit(s, s.id, data)
		return []*unit{u}, true, err
	}
	list := string(s.ForEach.JSON)
	if s.each != nil {
		list, err = s.each.Text(data)
	}
	all, tooMany := items(list)
	if err = cmp.Or(err, tooMany); err != nil {
		return nil, false, fmt.Errorf("for_each: %w", err)
	}
	units = []*unit{}
	for i, item := range all {
		data["item"], data["index"] = template.Decode(item), int64(i)
		u, err := g.unit(s, fmt.Sprintf("%s[%d]", s.id, i), data)
		if err != nil {
			return nil, false, fmt.Errorf("item %d: %w", i, err)
		}
		units = append(units, u)
	}
	return units, true, nil
}

func (g *run) unit(s *step, name string, data template.Values) (_ *unit, err error) {
	t := &Task{Run: g.state.ID, Name: name, Origin: "flow", Agent: s.Agent, Verify: s.Verify, Schema: s.schema, Timeout: time.Duration(s.Timeout)}
	if s.Run.Text != "" {
		t.Command, t.Env, err = s.body.Command(data)
		return &unit{Task: t, step: s}, err
	}
	for _, other := range g.flow.steps { // those that could be running at the same time
		if other.Run.Text == "" && !s.ancestors[other] && !other.ancestors[s] && (other != s || s.ForEach.JSON != nil) {
			t.Peers = append(t.Peers, other.id)
		}
	}
	t.Prompt, err = s.body.Text(data)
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
