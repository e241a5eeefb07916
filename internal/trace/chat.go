package trace

import (
	"context"
	"errors"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/otlp"
)

// StartChat begins the span of one attempt at a request.
func StartChat(ctx context.Context, model *llm.Model, request *llm.Request, filter Filter) (context.Context, *Span) {
	provider, id := splitModel(model.Name)
	ctx, span := start(ctx, otlp.Client, "chat", id)
	if span == nil {
		return ctx, nil
	}
	span.allowContent(filter)

	span.SetString("gen_ai.provider.name", provider)
	span.SetString("gen_ai.request.model", id)
	span.SetString("gen_ai.conversation.id", span.conversation)
	span.SetInt("gen_ai.request.max_tokens", request.MaxTokens)
	if request.Temperature != nil {
		span.set("gen_ai.request.temperature", *request.Temperature)
	}
	span.setServer(model.BaseURL)
	span.setInstructions(request.System)
	span.SetInput(request.Messages...)
	return ctx, span
}

// splitModel parts PROVIDER/ID, and gives the provider the conventions' name for it if they have one.
func splitModel(name string) (provider, id string) {
	provider, id, hasProvider := strings.Cut(name, "/")
	if !hasProvider { // A Go program's own client may have any name.
		return name, name
	}
	switch provider {
	case "gemini":
		return "gcp.gemini", id
	case "vertex":
		return "gcp.vertex_ai", id
	case "bedrock":
		return "aws.bedrock", id
	case "azure":
		return "azure.ai.openai", id
	default:
		return provider, id
	}
}

func (s *Span) setServer(baseURL string) {
	address, err := url.Parse(baseURL)
	if err != nil || address.Host == "" {
		return
	}
	port, err := strconv.Atoi(address.Port())
	if err != nil {
		port = 443
		if address.Scheme == "http" {
			port = 80
		}
	}
	s.SetString("server.address", address.Hostname())
	s.SetInt("server.port", port)
}

// TimeFirstChunk returns onDelta, made to note how long the first piece of the reply has taken.
func (s *Span) TimeFirstChunk(onDelta func(llm.Delta)) func(llm.Delta) {
	if s == nil {
		return onDelta
	}
	asked := time.Now()
	isFirst := true
	return func(delta llm.Delta) {
		if isFirst {
			isFirst = false
			s.set("gen_ai.response.time_to_first_chunk", time.Since(asked).Seconds())
		}
		onDelta(delta)
	}
}

// SetReply adds what a model has answered.
func (s *Span) SetReply(reply *llm.Reply) {
	if s == nil {
		return
	}
	reason := finishReason(reply)
	s.SetString("gen_ai.response.id", reply.ID)
	s.SetString("gen_ai.response.model", reply.Model)
	s.set("gen_ai.response.finish_reasons", []string{reason})
	if !s.filter.OmitsReply {
		s.setOutput(reply.Message, reason)
	}
}

// finishReason is in the conventions' words, which are the same for every provider.
func finishReason(reply *llm.Reply) string {
	switch reply.Stop {
	case llm.StopMaxTokens, llm.StopOverflow:
		return "length"
	case llm.StopRefusal:
		return "content_filter"
	case llm.StopInvalid, llm.StopBadCall:
		return "error"
	}
	if len(reply.Message.Calls) > 0 {
		return "tool_call"
	}
	return "stop"
}

// EndChat ends the span of an attempt that was made in ctx, and that has failed unless err is nil.
func (s *Span) EndChat(ctx context.Context, err error) {
	if s == nil {
		return
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	failure, fromProvider := errors.AsType[*llm.Error](err)
	switch {
	case !fromProvider:
		s.End(ErrorType(event.NewResult(err)))
	case failure.Status != 0:
		s.End(strconv.Itoa(failure.Status))
	case failure.Fault == llm.FaultUnreachable:
		s.End("unreachable")
	default:
		s.End(event.NewResult(err).Error.Kind)
	}
}
