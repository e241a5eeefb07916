package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/text"
)

// turn is a [loop.Turn] and the checks on its answer.
type turn struct {
	*Agent
	*loop.Turn
	started    time.Time
	usedBefore llm.Usage // by earlier turns
	costBefore *float64
	output     json.RawMessage
	verified   *event.Verify
	revisions  int
	passed     []string // the agents that have handed it on
	command    string   // the verify command, which outlasts a handoff
	opened     bool     // the request is in the history
}

// Run works on one request until it is answered or something stops it. The result says which; it
// is for the caller to emit, once it has finished its own work.
func (a *Agent) Run(ctx context.Context, request *llm.Message) *event.Result {
	ctx = context.WithValue(ctx, callerKey{}, a)
	t, err := a.begin(ctx, request)
	if err == nil {
		err = t.handingOn(ctx, func() error { return t.strategy(ctx, t.Turn) })
	}
	return t.end(ctx, err)
}

// Step is [Agent.Run] a step at a time, with no strategy. The result is nil until the turn has ended.
// A request begins a turn or joins the one under way, and may otherwise be nil.
func (a *Agent) Step(ctx context.Context, request *llm.Message) *event.Result {
	ctx = context.WithValue(ctx, callerKey{}, a)
	var err error
	if a.stepping == nil {
		a.stepping, err = a.begin(ctx, request)
	} else if request != nil {
		a.stepping.Inbox.Put(request)
	}
	t, done := a.stepping, false
	if err == nil {
		done, err = t.Advance(ctx)
	}
	if h, ok := errors.AsType[*handoff](err); ok {
		err = t.handOver(ctx, h)
	}
	if err == nil && !done {
		return nil
	}
	a.stepping = nil
	return t.end(ctx, err)
}

// Stepping reports whether [Agent.Step] has a turn under way.
func (a *Agent) Stepping() bool { return a.stepping != nil }

func (a *Agent) begin(ctx context.Context, request *llm.Message) (*turn, error) {
	t := &turn{Agent: a, Turn: &loop.Turn{Loop: a.loop, History: a.history}, started: time.Now(), command: cmp.Or(a.first, a.Config).Profile.Verify}
	t.usedBefore, t.costBefore = a.budget.Spent()
	a.tally.reset()
	a.handingOver.Store(nil)
	return t, t.open(ctx, request)
}

// end checks the answer of a turn that has not failed, and records how it ended.
func (t *turn) end(ctx context.Context, err error) *event.Result {
	a := t.Agent
	if err == nil {
		err = cmp.Or(t.review(ctx), t.unanswered())
	}
	if a.gate.Policy.Lend(nil); t.opened {
		err = cmp.Or(a.undo.finish(), err)
	}
	r := t.result(err)

	// These hooks are how people hear of a bad end, so they run even after a signal or a timeout.
	ctx = context.WithoutCancel(ctx)
	ended := hooks.Input{
		Event: hooks.OnError, Model: r.Model, Text: &r.Text, Usage: &r.Usage, DurationMS: &r.DurationMS,
		Status: string(r.Status), StopReason: string(r.StopReason), Error: r.Message,
	}
	if r.Status == event.StatusError {
		a.gate.Hooks.Fire(ctx, ended)
	}
	ended.Event = hooks.PostRun
	if out := a.gate.Hooks.Fire(ctx, ended); out.Blocked() && r.Status == event.StatusOK {
		r = t.result(loop.Objection(out))
	}
	if t.opened {
		if err := a.journal.End(r, a.Workspace); err != nil {
			r = t.result(err)
		}
	}
	if a.metrics != nil {
		r.Stats = a.metrics.Stats()
	}
	return r
}

func (t *turn) result(err error) *event.Result {
	r := event.NewResult(err)
	r.Session, r.Model, r.Iterations = t.SavedID(), t.Asker.Model().Name, t.Iterations
	r.Text, r.Output, r.Verify = t.Answer, t.output, t.verified
	r.ToolCalls, r.Denied = t.tally.calls, t.tally.denied
	r.DurationMS = time.Since(t.started).Milliseconds()
	used, cost := t.budget.Spent()
	if r.Usage = used.Minus(t.usedBefore); cost != nil && t.Asker.Model().Price != nil {
		r.CostUSD = new(llm.RoundCost(*cost - *t.costBefore))
	}
	if r.Message = t.secrets.Hide(r.Message); r.Error != nil {
		r.Error.Message = r.Message
	}
	return r
}

// unanswered ends a turn as blocked if an approval was lacking, unless the verify command has passed.
func (t *turn) unanswered() error {
	if unanswered := t.tally.unanswered; len(unanswered) > 0 && t.verified == nil {
		first := unanswered[0]
		message := fmt.Sprintf("%s needed an approval that nobody could give, the first being %s (%s)", text.Count(len(unanswered), "call"), first.Name, first.Rule)
		if first.AllowFlag != "" {
			message += "; to allow it, pass " + first.AllowFlag
		}
		return &event.Stop{Reason: event.ReasonDenied, Message: message}
	}
	return nil
}

// open adds the request to the history, as the preRun hooks leave it.
func (t *turn) open(ctx context.Context, request *llm.Message) error {
	if err := t.expand(ctx, request); err != nil {
		return cmp.Or[error](context.Cause(ctx), event.UsageError{Err: err})
	}
	m := t.Asker.Model()
	if size := (&llm.Request{System: t.History.System, Tools: t.History.Tools, Messages: []*llm.Message{request}}).Tokens(); !m.Assumed && size > m.ContextWindow {
		return event.UsageError{Err: fmt.Errorf("the request is about %d tokens, and the context window of %s is %d; "+
			"send less, or name a file and let the agent search it", size, m.Name, m.ContextWindow)}
	}
	t.Emit(event.RunStart{Session: t.id, Model: m.Name, Cwd: t.Workspace, Tools: t.Gate.Tools.Names(), ContextWindow: m.ContextWindow})
	out := t.Gate.Hooks.Fire(ctx, hooks.Input{Event: hooks.PreRun, Prompt: request.Text(), Model: m.Name})
	if out.Blocked() {
		return cmp.Or[error](context.Cause(ctx), loop.Objection(out))
	}
	if prompt := out.Prompt(""); prompt != "" {
		images := slices.DeleteFunc(request.Parts, func(p llm.Part) bool { return p.Image == nil })
		request.Parts = append([]llm.Part{{Text: prompt}}, images...)
	}
	request.AddText(t.secrets.Hide(out.Context))
	if t.Schema != nil {
		request.AddText(t.Schema.instruction())
	}
	if err := t.beginTurn(request); err != nil {
		return err
	}
	t.opened = true
	return nil
}
