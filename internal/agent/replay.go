package agent

import (
	"context"
	"errors"
	"math"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
)

// player is the [llm.Client] of a replay.
type player struct {
	*recordedTurn
	current   *recordedReply
	workspace string
}

// Stream implements [llm.Client] with the next recorded reply.
func (p *player) Stream(_ context.Context, _ *llm.Request, onDelta func(llm.Delta)) (*llm.Reply, error) {
	if len(p.replies) == 0 {
		return nil, errors.New("the journal has no more replies")
	}
	if p.current, p.replies = p.replies[0], p.replies[1:]; p.current.Text() != "" {
		onDelta(llm.Delta{Text: p.current.Text()})
	}
	return &llm.Reply{Message: p.current.Message, Free: true}, nil
}

// strategy lets the recording decide how many steps there are, and where the checks between them were.
func (p *player) strategy(ctx context.Context, t *loop.Turn) (err error) {
	for err == nil && len(p.replies) > 0 {
		if _, err = t.Step(ctx); err == nil && p.current.verified {
			_, err = (&turn{Agent: Caller(ctx), Turn: t}).verify(ctx)
		}
	}
	return err
}

// Replay runs a journal's turns again with its replies, and this configuration's tools, policy and
// hooks. With check it stops at the first result that differs, and a turn that ends as it did before
// is a success however that was.
func Replay(ctx context.Context, c *Config, path string, check bool) (*event.Result, error) {
	turns, warnings, err := readRecording(path, c.Workspace)
	if err != nil {
		return nil, event.UsageError{Err: err}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	p, show := &player{workspace: c.Workspace}, c.Events
	c.Events = func(e event.Event) {
		show(e)
		if end, ok := e.Body.(event.ToolEnd); ok && check {
			if difference := p.compare(end); difference != "" {
				cancel(&event.Stop{Reason: event.ReasonReplay, Message: difference})
			}
		}
	}
	c.Profile.Limits.Revisions = 0 // those that there were are in the recording
	c.Origin, c.Strategy = "replay", p.strategy
	c.Model = &llm.Model{Name: "replay", Client: p, Info: llm.Info{ContextWindow: math.MaxInt32, Price: &llm.Price{}}}
	a, err := New(ctx, c)
	if err != nil {
		return nil, err
	}
	defer a.Close()
	a.foldServers() // the recording may have used either way of calling
	for _, warning := range warnings {
		a.warn(warning)
	}
	var last *event.Result
	for _, t := range turns {
		r := a.replayTurn(ctx, p, t)
		if last != nil {
			r.ToolCalls, r.Denied = append(last.ToolCalls, r.ToolCalls...), append(last.Denied, r.Denied...)
			r.Iterations, r.DurationMS = last.Iterations+r.Iterations, last.DurationMS+r.DurationMS
		}
		if check && r.StopReason == t.ended && len(t.replies) == 0 && ctx.Err() == nil && r.Error == nil {
			r.Status, r.StopReason, r.Message, r.ExitCode = event.StatusOK, event.ReasonEndTurn, "", 0
		}
		if last = r; r.Status != event.StatusOK {
			break
		}
	}
	return last, nil
}

func (a *Agent) replayTurn(ctx context.Context, p *player, t *recordedTurn) *event.Result {
	p.recordedTurn = t
	if t.Resumed {
		a.files.Forget()
		a.shell.Close()
	}
	if t.MaxOutput > 0 {
		a.fitOutput(t.MaxOutput)
	}
	return a.Run(ctx, t.request)
}
