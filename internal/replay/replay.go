// Package replay runs a journal's calls again, with its recorded replies in place of a model.
package replay

import (
	"context"
	"errors"
	"math"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/gate"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/profile"
)

// Options says how to replay.
type Options struct {
	// Check stops at the first result that differs from the recording. A turn that ends as it did
	// before is then a success, however that was.
	Check bool

	// These are as for any agent.
	Events    event.Sink
	Approver  gate.Approver
	NoSession bool
}

// Run replays the journal at path under a configuration's tools, policy and hooks. The result is that of
// the last turn played, with the calls of them all.
func Run(ctx context.Context, c *config.Config, path string, options Options) (*event.Result, error) {
	recorded, err := readRecording(path, c.Workspace)
	if err != nil {
		return nil, event.UsageError{Err: err}
	}
	// Such revisions as there were are in the recording.
	c, err = c.With(profile.Override{Key: "limits.revisions", Values: []string{"0"}})
	if err != nil {
		return nil, err
	}

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	p := &player{options: options, workspace: c.Workspace, stop: stop}
	runner, err := agent.New(ctx, c, p.agentOptions())
	if err != nil {
		return nil, err
	}
	defer runner.Close()
	runner.Toolbox().FoldServers() // The recording may have used either way of calling a server's tool.
	for _, warning := range recorded.warnings {
		runner.Warn(warning)
	}

	var total *event.Result
	for _, turn := range recorded.turns {
		total = addUp(total, p.play(ctx, runner, turn))
		if total.Status != event.StatusOK {
			break
		}
	}
	return total, nil
}

// addUp adds to a turn's result the counts of those before, which may be nil.
func addUp(before, result *event.Result) *event.Result {
	if before != nil {
		result.ToolCalls = append(before.ToolCalls, result.ToolCalls...)
		result.Denied = append(before.Denied, result.Denied...)
		result.Iterations += before.Iterations
		result.DurationMS += before.DurationMS
		if before.Changed == nil || result.Changed == nil {
			result.Changed = nil
			result.Unlisted = 0
		} else {
			result.Unlisted += before.Unlisted
			result.ListChanged(before.Changed)
		}
	}
	return result
}

// player stands in for the model and for the strategy.
type player struct {
	options   Options
	workspace string
	stop      context.CancelCauseFunc

	turn *recordedTurn
	// reply is the one being played, and remaining are those of the turn that follow it.
	reply     *recordedReply
	remaining []*recordedReply
}

func (p *player) agentOptions() agent.Options {
	model := &llm.Model{
		Name:   "replay",
		Client: p,
		Info:   llm.Info{ContextWindow: math.MaxInt32, Price: &llm.Price{}},
	}
	return agent.Options{
		Events:     p.observe,
		Approver:   p.options.Approver,
		NoSession:  p.options.NoSession,
		Origin:     "replay",
		Extensions: agent.Extensions{Strategy: p.strategy, Model: model},

		ModelIsRecording: true,
	}
}

// play runs one turn, with the tools in the state that they had when it was recorded.
func (p *player) play(ctx context.Context, runner *agent.Agent, turn *recordedTurn) *event.Result {
	p.turn = turn
	p.remaining = turn.replies
	if turn.circumstances.Resumed {
		runner.Toolbox().Restart()
	}
	if limit := turn.circumstances.MaxOutput; limit > 0 {
		runner.Toolbox().LimitOutput(limit)
	}

	result := runner.Run(ctx, turn.request)
	playedWhole := len(p.remaining) == 0 && ctx.Err() == nil && result.Error == nil
	if p.options.Check && playedWhole && result.StopReason == turn.stopReason {
		result.Fail(nil)
	}
	return result
}

// Stream implements [llm.Client] with the next recorded reply.
func (p *player) Stream(_ context.Context, _ *llm.Request, onDelta func(llm.Delta)) (*llm.Reply, error) {
	if len(p.remaining) == 0 {
		return nil, errors.New("the journal has no more replies")
	}
	p.reply = p.remaining[0]
	p.remaining = p.remaining[1:]

	message := p.reply.entry.Message
	if message.Text() != "" {
		onDelta(llm.Delta{Text: message.Text()})
	}
	return &llm.Reply{Message: message, Free: true}, nil
}

// strategy lets the recording decide how many steps there are, and where the checks between them were.
func (p *player) strategy(ctx context.Context, turn *loop.Turn) error {
	turn.Loop.Requester.Verbatim = true
	for len(p.remaining) > 0 {
		if _, err := turn.Step(ctx); err != nil {
			return err
		}
		if p.reply.checkFailed {
			if err := agent.Caller(ctx).Verify(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *player) observe(e event.Event) {
	p.options.Events(e)
	end, isResult := e.Body.(event.ToolEnd)
	if !isResult || !p.options.Check {
		return
	}
	if difference := p.compare(end); difference != "" {
		p.stop(&event.Stop{Reason: event.ReasonReplay, Message: difference})
	}
}
