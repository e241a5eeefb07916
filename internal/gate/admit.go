package gate

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/tools"
)

// admit is the first half of the gate, which runs in call order. It settles what a call would do.
func (g *Gate) admit(ctx context.Context, turn Turn, call llm.Call) *pendingCall {
	named, _ := g.Normalize(call) // Its fault, if it has one, is found again below.
	notCallable := g.Tools.CheckCallable(named.Name)
	call, unclear := g.Meant(call)
	g.Emit(event.ToolStart{ID: call.ID, Name: call.Name, Input: call.Input})

	ctx, span := g.startSpan(ctx, call)
	pending := &pendingCall{turn: turn, call: call, span: span, done: make(chan struct{})}
	if named.Name != call.Name {
		pending.sent = named
	}
	pending.action, pending.rejection = recovered(func() (*tools.Action, error) {
		if unclear != nil {
			return nil, unclear
		}
		if notCallable != nil {
			return nil, notCallable
		}
		return g.settleAction(ctx, pending)
	})
	return pending
}

// Normalize puts a call into our form, as [tools.Set.Normalize] does.
func (g *Gate) Normalize(call llm.Call) (llm.Call, error) {
	return g.Tools.Normalize(call, g.Withheld)
}

// Recognises reports whether a call is of one of the tools, by any of its names.
func (g *Gate) Recognises(call llm.Call) bool {
	call, _ = g.Normalize(call) // A fault in the arguments is reported when the call is made.
	_, err := g.Tools.Find(call.Name)
	return err == nil
}

// Meant returns the call that a call stands for, in our form. Only its guards can allow it.
func (g *Gate) Meant(call llm.Call) (llm.Call, error) {
	call, err := g.Normalize(call)
	if err != nil {
		return call, err
	}
	return g.Normalize(g.Tools.Forward(call))
}

// settleAction prepares a call, and again if a hook or a guardrail changes its arguments.
func (g *Gate) settleAction(ctx context.Context, pending *pendingCall) (*tools.Action, error) {
	original := pending.call
	rewritten := func() bool { return !bytes.Equal(pending.call.Input, original.Input) }

	action, err := g.Tools.Prepare(original)
	if err != nil {
		return nil, err
	}
	if ctx.Err() != nil {
		return action, nil // It will be answered without running, so the hooks are spared.
	}

	if err := g.firePreHooks(ctx, pending); err != nil {
		return nil, err
	}
	if rewritten() {
		if _, err := g.Tools.Prepare(pending.call); err != nil {
			return nil, fmt.Errorf("after a hook rewrote the call: %w", err)
		}
	}

	screened, blocked := g.Screen(pending.call)
	if blocked != nil {
		return nil, pending.halt(blocked)
	}
	pending.call = screened
	if rewritten() {
		action, err = g.Tools.Prepare(pending.call)
		if err != nil {
			return nil, err
		}
	}

	if err := g.admitAsSent(ctx, pending, action); err != nil {
		return nil, err
	}
	if err := g.admitFiles(ctx, pending, action); err != nil {
		return nil, err
	}
	pending.isScreened = true
	if err := g.refuseStandIns(pending, action); err != nil {
		return nil, err
	}
	if pending.turn.Planning && !g.Policy.Harmless(action) {
		return nil, errors.New("not run: you are still planning, and may only look")
	}
	return action, nil
}

// firePreHooks lets the preToolUse hooks block or rewrite a call.
func (g *Gate) firePreHooks(ctx context.Context, pending *pendingCall) error {
	outcome := g.Hooks.Fire(ctx, g.hookInput(hooks.PreToolUse, pending.call))
	if err := pending.notePreHooks(outcome); err != nil {
		return err
	}
	if outcome.Input != nil {
		pending.call = llm.NewCall(pending.call.ID, pending.call.Name, string(outcome.Input))
	}
	return nil
}

// notePreHooks keeps what the preToolUse hooks have said, and returns the error for the model if they object.
func (p *pendingCall) notePreHooks(outcome hooks.Outcome) error {
	p.preHooks = outcome
	if !outcome.Blocked() {
		return nil
	}
	p.ruling = event.Ruling{Decision: event.Refused, Rule: outcome.By}
	if outcome.Decision == hooks.Halt {
		p.stop = Objection(outcome)
	}
	return Objection(outcome)
}

func (g *Gate) hookInput(moment hooks.Event, call llm.Call) hooks.Input {
	return hooks.Input{
		Event:     moment,
		ToolName:  call.Name,
		ToolAlias: g.Tools.Alias(call.Name),
		ToolUseID: call.ID,
		ToolInput: call.Input,
	}
}

// Judge returns what the guardrails and the policy say of a call. It runs nothing, not even hooks.
// A call that is not valid is denied, and also gives an error.
func (g *Gate) Judge(call llm.Call) (policy.Judgement, error) {
	call, err := g.Normalize(call)
	if err != nil {
		return policy.Judgement{Verdict: policy.Deny, Rule: err.Error()}, err
	}
	return g.judge(call, call)
}

// JudgeMeant is [Gate.Judge] for a call that is to pass the gate, and so may be forwarded.
func (g *Gate) JudgeMeant(call llm.Call) (policy.Judgement, error) {
	meant, err := g.Meant(call)
	if err != nil {
		return policy.Judgement{Verdict: policy.Deny, Rule: err.Error()}, err
	}
	sent, _ := g.Normalize(call) // Meant has found no fault.
	return g.judge(meant, sent)
}

func (g *Gate) judge(call, sent llm.Call) (policy.Judgement, error) {
	call, blocked := g.Screen(call)
	action, err := g.Tools.Prepare(call)
	if err != nil {
		return policy.Judgement{Verdict: policy.Deny, Rule: err.Error()}, err
	}
	if sent.Name != call.Name {
		action.SentTo = sent.Name
		_, blocked = g.Screen(sent)
	}
	if blocked != nil {
		return policy.Judgement{Verdict: policy.Deny, Rule: blocked.Message}, nil
	}
	return g.Policy.Judge(call.Name, withUndo(action, g.Undo)), nil
}

// withUndo tells the policy, through an action, which files its command could delete with nothing lost.
func withUndo(action *tools.Action, undo tools.Undo) *tools.Action {
	if action.Command != nil {
		action.Command.Undo = undo
	}
	return action
}

// undoFor returns what is known of files in a turn.
func (g *Gate) undoFor(ctx context.Context, turn Turn) tools.Undo {
	if turn.Recorder == nil {
		return g.Undo
	}
	return turn.Recorder.Undo(ctx)
}
