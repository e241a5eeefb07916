package loop

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/secret"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

// Gate is the one way by which any call reaches a tool: validate, pre-hook, validate again, input
// guardrails, policy, journal, run, post-hook, output guardrails, trim.
type Gate struct {
	Tools      tools.Set
	Hooks      *hooks.Set
	Guardrails tools.Guardrails
	Policy     *policy.Policy
	// Approver is nil if there is nobody to ask.
	Approver Approver
	// Asking is held while a question is open.
	Asking *sync.Mutex
	// Remember is given the rules that a person has allowed for good.
	Remember func(rules []string)
	Journal  Journal
	// BeforeRun, if set, is told of each call that is about to run. An error ends the turn.
	BeforeRun func(context.Context, *tools.Action) error
	Parallel  int
	MaxOutput int
	SpillDir  string
	Secrets   *secret.Set
	Emit      func(event.Body)

	approvedHosts sync.Map
}

// passage is one call on its way through the gate.
type passage struct {
	call     llm.Call
	action   *tools.Action // nil if it was turned away on admission
	planning bool
	hook     hooks.Outcome
	ruling   event.Ruling
	err      error // goes back to the model
	stop     error // ends the turn
	result   tools.Result
	done     chan struct{}
}

// admit is the first half of the gate, which runs in call order: it settles what a call would do.
func (g *Gate) admit(ctx context.Context, call llm.Call, planning bool) *passage {
	call = g.Forward(call)
	p := &passage{call: call, planning: planning, done: make(chan struct{})}
	g.Emit(event.ToolStart{ID: call.ID, Name: call.Name, Input: call.Input})
	p.action, p.err = recovered(func() (*tools.Action, error) {
		action, err := g.Validate(call)
		if err != nil || ctx.Err() != nil {
			return action, err
		}
		if err := g.preHook(ctx, p); err != nil {
			return nil, err
		}
		if !bytes.Equal(p.call.Input, call.Input) {
			if _, err := g.Validate(p.call); err != nil {
				return nil, fmt.Errorf("after a hook rewrote the call: %w", err)
			}
		}
		if p.call, err = g.Screen(p.call); err != nil {
			return nil, p.halt(event.ReasonGuardrail, "guardrail", err)
		}
		if !bytes.Equal(p.call.Input, call.Input) {
			action, err = g.Validate(p.call)
		}
		if err == nil && planning && !g.Policy.Harmless(action) {
			return nil, errors.New("not run: you are still planning, and may only look")
		}
		return action, err
	})
	if p.err != nil {
		p.action = nil
	}
	return p
}

// Forward returns the call that a call stands for, which is usually itself.
func (g *Gate) Forward(call llm.Call) llm.Call {
	if tool, err := g.Tools.Find(call.Name); err == nil && tool.Forward != nil {
		call, _ = tool.Forward(call)
	}
	return call
}

// Validate works out what a call would do.
func (g *Gate) Validate(call llm.Call) (*tools.Action, error) {
	tool, err := g.Tools.Find(call.Name)
	if err != nil {
		return nil, err
	}
	if call.Malformed != "" {
		return nil, fmt.Errorf("bad arguments for %s: they are not a valid JSON object: %s", call.Name, text.Clip(call.Malformed, 200))
	}
	action, err := tool.Prepare(call.Input)
	if err == nil {
		action.Alias = tool.Alias
	}
	return action, err
}

func (g *Gate) preHook(ctx context.Context, p *passage) error {
	p.hook = g.Hooks.Fire(ctx, hooks.Input{Event: hooks.PreToolUse, ToolName: p.call.Name, ToolAlias: g.Tools.Alias(p.call.Name), ToolUseID: p.call.ID, ToolInput: p.call.Input})
	if p.hook.Blocked() {
		p.ruling = event.Ruling{Decision: event.Refused, Rule: p.hook.By}
		if p.hook.Decision == hooks.Halt {
			p.stop = Objection(p.hook)
		}
		return Objection(p.hook)
	}
	if p.hook.Input != nil {
		p.call = llm.NewCall(p.call.ID, p.call.Name, string(p.hook.Input))
	}
	return nil
}

// Screen passes a call's arguments through the input guardrails.
func (g *Gate) Screen(call llm.Call) (_ llm.Call, blocked error) {
	if len(g.Guardrails) == 0 {
		return call, nil
	}
	name := g.Forward(call).Name
	check := func(s string) string {
		checked, err := g.Guardrails.Check(name, tools.OnInput, s)
		blocked = cmp.Or(blocked, err)
		return checked
	}
	screened := call
	if screened.Input, screened.Malformed = text.MapJSON(call.Input, check), check(call.Malformed); blocked != nil {
		return call, blocked
	}
	return screened, nil
}

// complete is the second half, which runs beside other calls: it gives p its result.
func (g *Gate) complete(ctx context.Context, p *passage) {
	var took time.Duration
	limit := g.MaxOutput
	if p.err == nil {
		limit = min(limit, cmp.Or(p.action.MaxOutput, limit))
		p.result, p.err = recovered(func() (tools.Result, error) { return g.run(ctx, p, &took) })
	}
	if p.err != nil {
		p.result = tools.Result{Text: p.err.Error(), IsError: true}
	}
	if p.hook.Context != "" {
		p.result.Text += "\n" + p.hook.Context
	}
	if err := g.clean(p.call.Name, &p.result, limit); err != nil {
		p.result = tools.Result{Text: p.halt(event.ReasonGuardrail, "guardrail", err).Error(), IsError: true}
	}
	interrupted := ctx.Err() != nil && p.result.IsError && !p.ruling.Denied()
	p.stop = cmp.Or(p.stop, g.Journal.Result(p.answer(), p.result.After, p.ruling, interrupted))
	g.Emit(event.ToolEnd{Diff: p.result.Diff, Change: p.result.Change, Data: p.result.Data, Ruling: p.ruling, ToolCall: event.ToolCall{
		ID: p.call.ID, Name: p.call.Name, Input: p.call.Input,
		Output: p.result.Text, IsError: p.result.IsError, DurationMS: took.Milliseconds(),
	}})
}

func (g *Gate) run(ctx context.Context, p *passage, took *time.Duration) (tools.Result, error) {
	permit, err := g.permit(ctx, p, p.action)
	if err != nil {
		return tools.Result{}, err
	}
	if g.BeforeRun != nil {
		err = g.BeforeRun(ctx, p.action)
	}
	if err == nil {
		err = g.Journal.Call(p.call)
	}
	if p.stop = err; err != nil {
		return tools.Result{}, fmt.Errorf("not run: %w", err)
	}
	started := time.Now()
	result, err := recovered(func() (tools.Result, error) { return p.action.Run(ctx, permit) })
	*took = time.Since(started)
	if stop, ok := errors.AsType[*event.Stop](err); ok && stop.Reason == event.ReasonGuardrail && ctx.Err() == nil {
		return tools.Result{}, p.halt(stop.Reason, "guardrail", stop)
	} else if err != nil {
		result = tools.Result{Text: err.Error(), IsError: true}
	}
	result.Text = g.Secrets.Hide(text.Valid(result.Text))
	post := g.Hooks.Fire(ctx, hooks.Input{
		Event: hooks.PostToolUse, ToolName: p.call.Name, ToolAlias: g.Tools.Alias(p.call.Name), ToolUseID: p.call.ID, ToolInput: p.call.Input,
		ToolResponse: &result.Text, IsError: &result.IsError, DurationMS: new(took.Milliseconds()),
	})
	switch {
	case post.Blocked():
		if post.Decision == hooks.Halt {
			p.stop = Objection(post)
		}
		return tools.Result{}, fmt.Errorf("the call ran, but its output was %w", Objection(post))
	case ctx.Err() != nil && g.Hooks.Judges(hooks.PostToolUse):
		return tools.Result{}, fmt.Errorf("interrupted before a hook had seen the output: %w", context.Cause(ctx))
	case post.Output.Output != nil:
		result = tools.Result{Text: *post.Output.Output, IsError: result.IsError, Diff: result.Diff, Change: result.Change}
	}
	if post.Context != "" {
		result.Text += "\n" + post.Context
	}
	return result, nil
}

// Redact masks secrets in a tool's output and applies the guardrails. Its error ends the turn.
func (g *Gate) Redact(tool, output string) (string, error) {
	output, err := g.Guardrails.Check(tool, tools.OnOutput, g.Secrets.Hide(output))
	if err != nil {
		return "", &event.Stop{Reason: event.ReasonGuardrail, Message: err.Error()}
	}
	return output, nil
}

// Clean makes output that no tool returned, such as a check's, fit to show and to store.
func (g *Gate) Clean(tool, output string, limit int) (string, error) {
	result := tools.Result{Text: output}
	err := g.clean(tool, &result, min(limit, g.MaxOutput))
	return result.Text, err
}

// clean redacts all of a result, and only then trims it, since trimming stores the whole.
func (g *Gate) clean(tool string, r *tools.Result, limit int) (err error) {
	texts := []*string{&r.Text, &r.Diff}
	for i := range r.After {
		texts = append(texts, &r.After[i].Text)
	}
	for _, s := range texts {
		if *s == "" {
			continue
		}
		if *s, err = g.Redact(tool, text.Valid(*s)); err != nil {
			return err
		}
	}
	if r.Data != nil {
		r.Data = text.MapJSON(r.Data, func(s string) string {
			s, _ = g.Redact(tool, s) // what a guardrail blocks comes back empty
			return s
		})
	}
	r.Text = tools.Trim(cmp.Or(r.Text, "[no output]"), limit, g.SpillDir)
	return nil
}

func (p *passage) answer() llm.Result {
	return llm.Result{CallID: p.call.ID, Text: p.result.Text, IsError: p.result.IsError}
}

// halt refuses the call and ends the turn.
func (p *passage) halt(reason event.Reason, rule string, why error) error {
	p.ruling = event.Ruling{Decision: event.Refused, Rule: rule}
	p.stop = &event.Stop{Reason: reason, Message: why.Error()}
	return p.stop
}

// Objection turns the outcome of hooks that blocked something into an error.
func Objection(o hooks.Outcome) *event.Stop {
	return &event.Stop{Reason: event.ReasonHook, Message: fmt.Sprintf("blocked by the %s: %s", o.By, o.Reason)}
}

// recovered turns a tool's panic into an error, so that one bad tool cannot end the run.
func recovered[T any](f func() (T, error)) (result T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the tool crashed: %v", cause)
		}
	}()
	return f()
}
