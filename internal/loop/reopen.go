package loop

import (
	"context"
	"errors"
	"slices"

	"github.com/bamboo/bamboo/internal/gate"
	"github.com/bamboo/bamboo/internal/llm"
)

// Reopen finishes the step at which an earlier process paused, by dispatching the calls that it left open. The
// history's last message has the results of the reply's other calls, and stand-ins for these.
func (t *Turn) Reopen(ctx context.Context, open []llm.Call, known gate.Reopened) error {
	outcomes, halted := t.dispatch(ctx, open, known)
	if _, paused := errors.AsType[*gate.Pause](halted); paused {
		return halted
	}

	answer := t.History.Messages[len(t.History.Messages)-1]
	for _, outcome := range outcomes {
		isItsOwn := func(result llm.Result) bool { return result.CallID == outcome.End.ID }
		answer.Results[slices.IndexFunc(answer.Results, isItsOwn)] = outcome.Result()
		answer.Parts = append(answer.Parts, outcome.After...)
	}
	if halted != nil {
		return halted
	}
	return t.endStep(ctx)
}

// Note has the model told something with the next request.
func (t *Turn) Note(note string) { t.notes = append(t.notes, note) }
