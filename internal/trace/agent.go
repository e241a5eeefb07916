package trace

import (
	"context"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
)

// Agent describes whoever takes a turn.
type Agent struct {
	Name    string
	Session string
	// Model is PROVIDER/ID, and is empty if that is not known.
	Model string
	// Origin and Job say what has started the turn, if no person has.
	Origin string
	Job    string
	// Hide masks secrets. Without it the span has no content.
	Hide func(string) string
}

// StartAgent begins the span of a turn, or of the part of one that follows a handoff.
func StartAgent(ctx context.Context, agent Agent) (context.Context, *Span) {
	ctx, span := Start(ctx, "invoke_agent", agent.Name)
	if span == nil {
		return ctx, nil
	}
	span.conversation = agent.Session
	span.allowContent(Filter{Hide: agent.Hide})

	provider, model := splitModel(agent.Model)
	span.SetString("gen_ai.agent.name", agent.Name)
	span.SetString("gen_ai.conversation.id", agent.Session)
	span.SetString("gen_ai.provider.name", provider)
	span.SetString("gen_ai.request.model", model)
	span.SetString("bamboo.origin", agent.Origin)
	span.SetString("bamboo.job", agent.Job)
	return ctx, span
}

// EndTurn ends the span of a whole turn.
func (s *Span) EndTurn(result *event.Result) {
	if s == nil {
		return
	}
	s.SetUsage(result.Usage, result.CostUSD)
	if result.Text != "" {
		finishReason := "stop"
		if ErrorType(result) != "" {
			finishReason = "error"
		}
		s.setOutput(llm.Say(llm.Assistant, result.Text), finishReason)
	}
	s.EndWith(result)
}

// StartTool begins the span of a call. The name must be that of a tool, and not one that a model has made up.
func StartTool(ctx context.Context, name, callID string, hide func(string) string) (context.Context, *Span) {
	ctx, span := Start(ctx, "execute_tool", name)
	if span == nil {
		return ctx, nil
	}
	span.allowContent(Filter{Hide: hide})
	span.SetString("gen_ai.tool.name", name)
	span.SetString("gen_ai.tool.call.id", callID)
	span.SetString("gen_ai.tool.type", "function")
	span.SetString("gen_ai.conversation.id", span.conversation)
	return ctx, span
}

// EndTool ends the span of a call, as a failure unless errorType is empty. The call's Input may be nil.
func (s *Span) EndTool(end event.ToolEnd, errorType string) {
	s.SetString("bamboo.tool.decision", string(end.Decision))
	s.setCall(end.Input, end.Output)
	s.End(errorType)
}
