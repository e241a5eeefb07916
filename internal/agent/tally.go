package agent

import (
	"slices"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/text"
)

// maxCallOutput is how much of each call's output a result repeats.
const maxCallOutput = 2000

// tally gathers what a result reports from the events of a turn.
type tally struct {
	omitCalls  bool
	calls      []event.ToolCall // in call order, whatever order they end in
	denied     []event.Denied
	unanswered []event.Denied // those that nobody could be asked about
	last       event.ToolEnd
}

func (t *tally) reset() {
	*t = tally{omitCalls: t.omitCalls, calls: []event.ToolCall{}, denied: []event.Denied{}}
}

func (t *tally) note(from event.Event) {
	own := from.Caller == "" // the calls of an agent that works for this one are not listed, but its denials are
	switch e := from.Body.(type) {
	case event.ToolStart:
		if own && !t.omitCalls {
			t.calls = append(t.calls, event.ToolCall{ID: e.ID})
		}
	case event.ToolEnd:
		denied := event.Denied{Name: e.Name, Input: e.Input, Rule: e.Rule, AllowFlag: e.AllowFlag}
		if e.Decision == event.Unanswered {
			t.unanswered = append(t.unanswered, denied)
		}
		if e.Denied() {
			t.denied = append(t.denied, denied)
		}
		if !own {
			return
		}
		t.last = e
		e.Output = text.Abridge(e.Output, maxCallOutput)
		for i, call := range slices.Backward(t.calls) {
			if call.ID == e.ID {
				t.calls[i] = e.ToolCall
				break
			}
		}
	}
}
