package flow

import (
	"errors"
	"maps"
	"slices"

	"github.com/bamboo/bamboo/internal/flow/template"
)

// This file follows an event's text through a flow, from the inputs that a webhook has set. Whatever a step gives
// after reading such text counts as such text too.

// eventReach is how far an event's text can get.
type eventReach struct {
	flow   *Flow
	inputs []string
	// steps says of each step that has been looked at whether it reads any.
	steps map[*step]bool
}

func (f *Flow) newEventReach(inputs []string) *eventReach {
	return &eventReach{flow: f, inputs: inputs, steps: map[*step]bool{}}
}

// eventTextIn tells which of the values that a step's templates see may hold text from these inputs.
func (f *Flow) eventTextIn(s *step, inputs []string) template.Foreign {
	return f.newEventReach(inputs).seenBy(s)
}

func (r *eventReach) seenBy(s *step) template.Foreign {
	return func(reference template.Reference) bool {
		if len(r.inputs) == 0 {
			return false
		}
		if len(reference) == 0 {
			return true
		}
		switch first, rest := reference[0], reference[1:]; first {
		case "inputs":
			return len(rest) == 0 || r.hasInput(rest[0])
		case "steps":
			return len(rest) == 0 || r.reaches(r.flow.findStep(rest[0]))
		case "item":
			return s.itemList != nil && s.itemList.Reads(r.seenBy(s))
		}
		return false
	}
}

func (r *eventReach) hasInput(identifier string) bool {
	return slices.ContainsFunc(r.inputs, func(name string) bool { return template.Identifier(name) == identifier })
}

func (r *eventReach) reaches(s *step) bool {
	if reached, isKnown := r.steps[s]; isKnown {
		return reached
	}
	templates := append(slices.Collect(maps.Values(s.variables)), s.body)
	r.steps[s] = slices.ContainsFunc(templates, func(t *template.Template) bool { return t.Reads(r.seenBy(s)) })
	return r.steps[s]
}

// CheckEventInputs refuses a flow in which the inputs that an event sets could choose a step's folder.
func (f *Flow) CheckEventInputs(inputs []string) error {
	reach := f.newEventReach(inputs)
	var faults []error
	for _, s := range f.steps {
		if s.folder != nil && s.folder.Reads(reach.seenBy(s)) {
			faults = append(faults, s.fault(s.Cwd.Source, errors.New("an event cannot choose a folder, and this `cwd` "+
				"reads text that comes from one; give each folder a step of its own, with an `if`")))
		}
	}
	return errors.Join(faults...)
}
