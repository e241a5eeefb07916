package gate

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/tools"
)

// Dispatch passes the calls of one reply through the gate, several at once. It returns one outcome for
// each, in call order, even if ctx has ended. The error is why the turn must end, if it must. If that is a [Pause],
// there are no outcomes: those of the calls that have run are in the journal.
func (g *Gate) Dispatch(ctx context.Context, turn Turn, calls []llm.Call) ([]Outcome, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)

	all := make([]*pendingCall, len(calls))
	reopened := turn.Reopened.match(calls)
	slots := make(chan struct{}, max(g.Parallel, 1))
	var last []*pendingCall
	var running sync.WaitGroup
	for i, call := range calls {
		// Slots are taken in call order, so a call only ever waits for ones that have a slot.
		slots <- struct{}{}
		pending := g.admit(ctx, turn, call)
		if pending.stop != nil {
			cancel(pending.stop)
		}
		pending.earlier = reopened[i]
		pending.destroys = len(calls) > 1 && policy.Destroys(pending.action)
		all[i] = pending
		if turn.Pausing != nil && pending.action != nil && pending.action.EndsSteps {
			last = append(last, pending)
			close(pending.done) // Nothing rests on it.
			<-slots
			continue
		}

		running.Go(func() {
			defer func() { <-slots }()
			defer close(pending.done)
			for _, earlier := range all[:i] {
				if g.Parallel <= 1 || mustWait(pending.action, earlier.action) || deletesBeside(pending, earlier) {
					<-earlier.done
					pending.behindOpenCall = pending.behindOpenCall || earlier.isOpen()
				}
			}
			g.complete(ctx, pending)
			if pending.stop != nil {
				cancel(pending.stop)
			}
		})
	}
	running.Wait()
	for _, pending := range last {
		pending.behindOpenCall = slices.ContainsFunc(all, (*pendingCall).isOpen)
		g.complete(ctx, pending)
		if pending.stop != nil {
			cancel(pending.stop)
		}
	}

	ending := g.settleOpenCalls(ctx, all)
	if _, paused := errors.AsType[*Pause](ending); paused {
		return nil, ending
	}
	outcomes := make([]Outcome, len(all))
	for i, pending := range all {
		outcomes[i] = pending.outcome
	}
	return outcomes, ending
}

// Call makes one call outside any turn, just as if a model had.
func (g *Gate) Call(ctx context.Context, call llm.Call) Outcome {
	outcomes, _ := g.Dispatch(ctx, Turn{}, []llm.Call{call}) // There is no turn for the error to end.
	return outcomes[0]
}

// mustWait reports whether an action must wait for an earlier one of the same reply. Calls on one file
// keep their order, and a command waits for the edits before it, which it is probably there to test.
// For the same reason, a request to localhost waits for a job to start.
func mustWait(action, earlier *tools.Action) bool {
	if action == nil || earlier == nil {
		return false
	}
	// Calls on one job keep their order too, and follow the call that may start it.
	if action.Job != 0 && (earlier.Job == action.Job || earlier.Command != nil && earlier.Command.Background) {
		return true
	}
	if len(earlier.Paths()) == 0 {
		return action.ToOwnServer != nil && earlier.Command != nil && earlier.Command.Background
	}
	if action.Command != nil {
		return earlier.Writes
	}
	if !action.Writes && !earlier.Writes {
		return false
	}
	for _, path := range action.Paths() {
		for _, other := range earlier.Paths() {
			if paths.Within(path.Real, other.Real) || paths.Within(other.Real, path.Real) {
				return true
			}
		}
	}
	return false
}

// deletesBeside reports whether two calls run commands of which one deletes files. They keep their order, since a
// deletion is judged by what is on the disk, and the other command may change that.
func deletesBeside(a, b *pendingCall) bool {
	runsCommand := func(p *pendingCall) bool { return p.action != nil && p.action.Command != nil }
	return (a.destroys || b.destroys) && runsCommand(a) && runsCommand(b)
}
