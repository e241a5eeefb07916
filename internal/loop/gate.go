package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/secret"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

// Gate is the one way by which any call reaches a tool.
type Gate struct {
	Tools     tools.Set
	Parallel  int
	MaxOutput int
	SpillDir  string
	Secrets   *secret.Set
	Emit      func(event.Body)
}

// passage is one call on its way through the gate.
type passage struct {
	call   llm.Call
	action *tools.Action // nil if err is set
	err    error
	result tools.Result
	done   chan struct{}
}

// admit is the first half of the gate, which runs in call order: it works out what a call would do.
func (g *Gate) admit(ctx context.Context, call llm.Call, readOnly bool) *passage {
	p := &passage{call: call, done: make(chan struct{})}
	g.Emit(event.ToolStart{ID: call.ID, Name: call.Name, Input: call.Input})
	p.action, p.err = recovered(func() (*tools.Action, error) { return g.validate(call) })
	if p.err == nil && readOnly && !p.action.ReadOnly() {
		p.err = errors.New("not run: you are still planning, and may only read and search")
	}
	if p.err != nil {
		p.action = nil
	}
	return p
}

func (g *Gate) validate(call llm.Call) (*tools.Action, error) {
	tool, err := g.Tools.Find(call.Name)
	if err != nil {
		return nil, err
	}
	if call.Malformed != "" {
		return nil, fmt.Errorf("bad arguments for %s: they are not a valid JSON object: %s", call.Name, text.Clip(call.Malformed, 200))
	}
	return tool.Prepare(call.Input)
}

// complete is the second half, which runs beside other calls: it gives p its result.
func (g *Gate) complete(ctx context.Context, p *passage) {
	started, limit := time.Now(), g.MaxOutput
	if p.err == nil && ctx.Err() != nil {
		p.err = fmt.Errorf("not run: %w", context.Cause(ctx))
	}
	if p.err == nil {
		limit = min(limit, cmp.Or(p.action.MaxOutput, limit))
		p.result, p.err = recovered(func() (tools.Result, error) { return p.action.Run(ctx) })
	}
	if p.err != nil {
		p.result = tools.Result{Text: p.err.Error(), IsError: true}
	}
	p.result.Text = tools.Trim(g.Secrets.Hide(text.Valid(cmp.Or(p.result.Text, "[no output]"))), limit, g.SpillDir)
	g.Emit(event.ToolEnd{Diff: g.Secrets.Hide(p.result.Diff), ToolCall: event.ToolCall{
		ID: p.call.ID, Name: p.call.Name, Input: p.call.Input,
		Output: p.result.Text, IsError: p.result.IsError, DurationMS: time.Since(started).Milliseconds(),
	}})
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
