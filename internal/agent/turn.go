package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
)

// Run works on one request until it is answered or something stops it. The result says which; it
// is for the caller to emit, once it has finished its own work.
func (a *Agent) Run(ctx context.Context, request *llm.Message) *event.Result {
	started := time.Now()
	t := &turn{Agent: a, Turn: &loop.Turn{Loop: a.loop, History: a.history}}
	a.tally.reset()
	err := t.run(ctx, request)

	r := event.NewResult(err)
	r.Session, r.Model, r.Iterations = a.session, a.loop.Asker.Model().Name, t.Iterations
	r.Text, r.Output = t.Answer, t.output
	r.Usage, r.CostUSD = a.loop.Budget.Spent()
	if a.loop.Asker.Model().Price == nil {
		r.CostUSD = nil
	}
	r.ToolCalls = a.tally.calls
	r.DurationMS = time.Since(started).Milliseconds()
	if r.Message = a.secrets.Hide(r.Message); r.Error != nil {
		r.Error.Message = r.Message
	}
	return r
}

// turn is a [loop.Turn] and the checks on its answer.
type turn struct {
	*Agent
	*loop.Turn
	output json.RawMessage
}

func (t *turn) run(ctx context.Context, request *llm.Message) error {
	if t.Schema != nil {
		request.AddText(t.Schema.instruction())
	}
	m := t.Asker.Model()
	if size := t.History.Tokens() + request.Tokens(); !m.Assumed && size > m.ContextWindow {
		return event.UsageError{Err: fmt.Errorf("the request is about %d tokens, and the context window of %s is %d; "+
			"send less, or name a file and let the agent search it", size, m.Name, m.ContextWindow)}
	}
	t.Emit(event.RunStart{Session: t.session, Model: m.Name, Cwd: t.Workspace, Tools: t.Gate.Tools.Names(), ContextWindow: m.ContextWindow})
	if err := t.History.Add(request); err != nil {
		return err
	}
	if err := t.strategy(ctx, t.Turn); err != nil {
		return err
	}
	return t.review(ctx)
}

// review sends the answer back, a bounded number of times, until it passes its checks.
func (t *turn) review(ctx context.Context) error {
	for revisions := 0; t.Schema != nil; revisions++ {
		var problem error
		if t.output, problem = t.Schema.check(t.Answer); problem == nil {
			break
		}
		if revisions == t.Profile.Limits.Revisions {
			return &event.Stop{Reason: event.ReasonSchema, Message: "the answer does not fit the output schema: " + problem.Error()}
		}
		t.Emit(event.Warning{Message: "the answer goes back for repair: " + problem.Error()})
		if err := t.Tell("Your answer does not fit the schema: " + problem.Error() + "\nReply with the corrected JSON alone."); err != nil {
			return err
		}
		if err := t.Turn.Run(ctx); err != nil {
			return err
		}
	}
	return nil
}
