package gate

import (
	"context"
	"slices"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/trace"
)

// startSpan begins a call's span. A name that is no tool's is the model's own output, and so is left out.
func (g *Gate) startSpan(ctx context.Context, call llm.Call) (context.Context, *trace.Span) {
	if !trace.IsEnabled(ctx) {
		return ctx, nil
	}
	name := call.Name
	if _, err := g.Tools.Find(name); err != nil && !slices.Contains(g.Withheld, name) {
		name = "unknown"
	}
	return trace.StartTool(ctx, name, call.ID, g.Hide)
}

// endSpan leaves out arguments that a guardrail has refused, or has had no chance to.
func (g *Gate) endSpan(pending *pendingCall, end event.ToolEnd, errorType string) {
	if len(g.Guardrails) > 0 && !pending.isScreened {
		end.Input = nil
	}
	pending.span.EndTool(end, errorType)
}

// errorType returns a word for how a call that has its outcome has failed, or "" if it has not.
func (p *pendingCall) errorType() string {
	switch {
	case p.ruling.Denied():
		return "denied"
	case !p.outcome.End.IsError:
		return ""
	case p.outcome.Interrupted:
		return "interrupted"
	case p.rejection != nil:
		return "invalid_call"
	default:
		return "tool_error"
	}
}
