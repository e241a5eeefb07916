package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
	"github.com/bamboo/bamboo/internal/trace"
)

// complete is the second half of the gate, which runs beside other calls. It gives a call its outcome,
// or leaves it open.
func (g *Gate) complete(ctx context.Context, pending *pendingCall) {
	ctx = trace.WithSpan(ctx, pending.span)
	result, err := recovered(func() (tools.Result, error) { return g.run(ctx, pending) })
	if pending.leavesOpen(err) {
		return
	}
	if err != nil {
		result = failed(err)
	}
	g.conclude(ctx, pending, result)
}

// conclude makes a result fit to show, and journals and reports it as the call's outcome.
func (g *Gate) conclude(ctx context.Context, pending *pendingCall, result tools.Result) {
	if pending.preHooks.Context != "" {
		result.Text += "\n" + pending.preHooks.Context
	}

	limit := g.MaxOutput
	if pending.action != nil && pending.action.MaxOutput > 0 {
		limit = min(limit, pending.action.MaxOutput)
	}
	outcome := &pending.outcome
	if blocked := g.redactResult(pending.call.Name, &result, g.hiderFor(pending)); blocked != nil {
		result = failed(pending.halt(blocked))
	} else {
		outcome.Silent = result.Text == ""
		result.Text, outcome.End.Cut = g.trim(result.Text, limit)
		result.Text = g.explainMask(result.Text)
	}

	outcome.After = result.After
	outcome.Interrupted = ctx.Err() != nil && result.IsError && !pending.ruling.Denied()
	outcome.End.ID = pending.call.ID
	outcome.End.Name = pending.call.Name
	outcome.End.Input = pending.call.Input
	outcome.End.Ruling = pending.ruling
	outcome.End.Output = result.Text
	outcome.End.IsError = result.IsError
	outcome.End.Diff = result.Diff
	outcome.End.Change = result.Change
	outcome.End.OtherChanges = result.OtherChanges
	outcome.End.Data = result.Data

	if journal := pending.turn.Journal; journal != nil {
		err := journal.Result(*outcome)
		if pending.stop == nil {
			pending.stop = err
		}
	}
	g.endSpan(pending, outcome.End, pending.errorType())
	g.Emit(outcome.End)
}

// run takes an admitted call past the policy and the journal to its tool, and its result past the hooks.
func (g *Gate) run(ctx context.Context, pending *pendingCall) (tools.Result, error) {
	if pending.rejection != nil {
		return tools.Result{}, pending.rejection
	}
	g.findSecretsBefore(pending.action)
	if reviewed := pending.earlier.files; reviewed != nil && pending.action.Reviewed != nil {
		pending.action.Reviewed(reviewed.Sums())
	}
	if err := g.questionMask(pending); err != nil {
		return tools.Result{}, err
	}
	permit, err := g.permit(ctx, pending, withUndo(pending.action, g.undoFor(ctx, pending.turn)))
	if err != nil {
		return tools.Result{}, err
	}
	if pending.behindOpenCall {
		return tools.Result{}, errLeftOpen
	}
	pending.showsSecrets = g.mayShowSecrets(pending)
	permit.ShowSecrets = pending.showsSecrets
	end, err := announce(ctx, pending)
	defer end()
	if err != nil {
		pending.stop = err
		return tools.Result{}, fmt.Errorf("not run: %w", err)
	}
	if err := pending.spendApproval(); err != nil { // This comes last, so that a kill does not waste the approval.
		return tools.Result{}, err
	}

	show, stopShowing := g.watchOutput(pending)
	permit.Show = show
	started := time.Now()
	result, err := recovered(func() (tools.Result, error) { return pending.action.Run(ctx, permit) })
	stopShowing()
	pending.outcome.End.DurationMS = time.Since(started).Milliseconds()

	if _, paused := errors.AsType[*SubAgentPause](err); paused {
		return tools.Result{}, err
	}
	// A tool may meet a guard on its own way: a file that it screens, or a call of the agent that it runs.
	if stop, ok := errors.AsType[*event.Stop](err); ok && stop.ByGuard() && ctx.Err() == nil {
		return tools.Result{}, pending.halt(stop)
	}
	if lacking, ok := errors.AsType[event.DependencyError](err); ok {
		pending.stop = lacking
	}
	if err != nil {
		result = failed(err)
	}
	g.findSecretsAfter(pending.action, result)
	hide := g.hiderFor(pending)
	result.Text = hide(text.Valid(result.Text))
	return g.firePostHooks(ctx, pending, result)
}

// announce tells the turn that a call is about to run, so that it can be undone and survive a kill.
// Call end afterwards, even if there is an error.
func announce(ctx context.Context, pending *pendingCall) (end func(), err error) {
	turn := pending.turn
	var begun []func()
	end = func() {
		for _, endCall := range slices.Backward(begun) {
			endCall()
		}
	}
	if turn.Recorder != nil {
		for _, action := range pending.action.PerFile() {
			endCall, err := turn.Recorder.BeginCall(ctx, action)
			if err != nil {
				return end, err
			}
			begun = append(begun, endCall)
		}
	}
	// A call whose sub-agent goes on has been journaled already. Left so, it can still go on after a kill.
	if turn.Journal == nil || pending.earlier.SubAgent != nil {
		return end, nil
	}
	return end, turn.Journal.Call(pending.call)
}

// firePostHooks lets the postToolUse hooks withhold, replace or add to a result.
func (g *Gate) firePostHooks(ctx context.Context, pending *pendingCall, result tools.Result) (tools.Result, error) {
	input := g.hookInput(hooks.PostToolUse, pending.call)
	input.ToolResponse = &result.Text
	input.IsError = &result.IsError
	input.DurationMS = new(pending.outcome.End.DurationMS)
	outcome := g.Hooks.Fire(ctx, input)
	outcome = g.fireForFiles(ctx, input, pending.action.Files, outcome)

	if outcome.Blocked() {
		if outcome.Decision == hooks.Halt {
			pending.stop = Objection(outcome)
		}
		return tools.Result{}, fmt.Errorf("the call ran, but its output was %w", Objection(outcome))
	}
	if ctx.Err() != nil && g.Hooks.HasDecidingHook(hooks.PostToolUse) {
		return tools.Result{}, fmt.Errorf("interrupted before a hook had seen the output: %w", context.Cause(ctx))
	}
	if replacement := outcome.Output.Output; replacement != nil {
		result = tools.Result{
			Text:         *replacement,
			IsError:      result.IsError,
			Diff:         result.Diff,
			Change:       result.Change,
			OtherChanges: result.OtherChanges,
		}
	}
	if outcome.Context != "" {
		result.Text += "\n" + outcome.Context
	}
	return result, nil
}

func failed(err error) tools.Result {
	return tools.Result{Text: err.Error(), IsError: true}
}
