package loop

import (
	"context"
	"sync"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/tools"
)

// Dispatch passes the calls of one reply through the gate, several at once, and returns the
// message that answers them: one result each, in call order, even if ctx has ended. The error
// is why the turn must end, if it must.
func (g *Gate) Dispatch(ctx context.Context, calls []llm.Call, planning bool) (*llm.Message, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	passages := make([]*passage, len(calls))
	slots := make(chan struct{}, max(g.Parallel, 1))
	var wg sync.WaitGroup
	for i, call := range calls {
		slots <- struct{}{} // taken in call order, so a call only ever waits for ones that have a slot
		p := g.admit(ctx, call, planning)
		if p.stop != nil {
			cancel(p.stop)
		}
		passages[i] = p
		wg.Go(func() {
			defer func() { <-slots }()
			defer close(p.done)
			for _, earlier := range passages[:i] {
				if follows(p.action, earlier.action) {
					<-earlier.done
				}
			}
			if g.complete(ctx, p); p.stop != nil {
				cancel(p.stop)
			}
		})
	}
	wg.Wait()
	answer := &llm.Message{Role: llm.User}
	for _, p := range passages {
		answer.Results = append(answer.Results, p.answer())
		answer.Parts = append(answer.Parts, p.result.After...)
	}
	return answer, context.Cause(ctx)
}

// follows reports whether a must wait for an earlier call of the same reply. Calls on one file keep
// their order, and a command waits for the edits before it, which it is probably there to test.
func follows(a, earlier *tools.Action) bool {
	switch {
	case a == nil || earlier == nil || earlier.Path.Real == "":
		return false
	case a.Command != nil:
		return earlier.Writes
	case a.Path.Real == "" || !a.Writes && !earlier.Writes:
		return false
	}
	return paths.Within(a.Path.Real, earlier.Path.Real) || paths.Within(earlier.Path.Real, a.Path.Real)
}
