package chat

import (
	"encoding/json"
	"strings"

	"github.com/bamboo/bamboo/internal/llm"
)

// reply builds the answer to req from a reader that has reached its end.
func (c *Client) reply(req *llm.Request, r *reader) (*llm.Reply, error) {
	reply, err := r.reply(req)
	if err != nil {
		return nil, err
	}
	native := c.assistantMessage(reply.Message, llm.Form{Native: true})
	r.restoreReasoning(&native)
	reply.Message.Native = &llm.Native{Origin: c.origin, Items: []json.RawMessage{llm.JSON(native)}}
	return reply, nil
}

// reply returns what has been read, still without its native form.
func (r *reader) reply(req *llm.Request) (*llm.Reply, error) {
	r.tags.flush(r.emitContent)
	stop, known := r.stop()
	if !known {
		return nil, llm.UnknownStop(r.finish)
	}

	answer := &llm.Message{Role: llm.Assistant}
	answer.AddText(r.text.String())
	for _, call := range r.calls {
		req.AddCall(answer, call.id, call.name, call.arguments.String())
	}

	switch {
	case r.refusal != "":
		stop = llm.StopRefusal
	case stop == llm.StopMaxTokens && r.producedNothing():
		stop = llm.StopOverflow // the prompt left no room for a single token
	}
	return &llm.Reply{
		Message: answer,
		Stop:    stop,
		Detail:  r.refusal,
		Usage:   r.usage,
		CostUSD: r.cost,
		ID:      r.id,
		Model:   r.model,
	}, nil
}

// stop reads the finish reason. Gemini follows it with a colon and a reason of its own, and OpenRouter may only
// say "error" and give the reason apart.
func (r *reader) stop() (stop llm.Stop, known bool) {
	reason, _, _ := strings.Cut(strings.ToLower(r.finish), ":")
	if reason == "error" && r.nativeFinish != "" {
		stop, known = stopReasons[strings.ToLower(r.nativeFinish)]
		return stop, known && stop != llm.StopEnd
	}
	stop, known = stopReasons[reason]
	return stop, known
}

// producedNothing reports whether there is no sign that the model wrote or thought anything.
func (r *reader) producedNothing() bool {
	wrote := strings.TrimSpace(r.text.String()) != "" || len(r.calls) > 0
	thought := r.reasoning.Len() > 0 || r.tags.seen
	return !wrote && !thought && r.usage.Output == 0
}

// restoreReasoning puts the reasoning into the wire form of the reply, under the names that it came with.
func (r *reader) restoreReasoning(wire *message) {
	thought := r.reasoning.String()
	switch {
	case len(r.details) > 0:
		for _, detail := range r.details {
			wire.ReasoningDetails = append(wire.ReasoningDetails, llm.JSON(detail))
		}
	case r.shortReasoningField:
		wire.Reasoning = thought
	case thought != "":
		wire.ReasoningContent = &thought
	}

	for i, call := range r.calls {
		wire.Calls[i].Extra = call.extra
	}
}

var stopReasons = map[string]llm.Stop{
	"":                              llm.StopEnd,
	"stop":                          llm.StopEnd,
	"eos":                           llm.StopEnd,
	"end_turn":                      llm.StopEnd,
	"tool_calls":                    llm.StopEnd,
	"function_call":                 llm.StopEnd,
	"eos_token":                     llm.StopEnd,
	"stop_sequence":                 llm.StopEnd,
	"tool_use":                      llm.StopEnd,
	"length":                        llm.StopMaxTokens,
	"max_tokens":                    llm.StopMaxTokens,
	"model_length":                  llm.StopOverflow,
	"model_context_window_exceeded": llm.StopOverflow,
	"content_filter":                llm.StopRefusal,
	"refusal":                       llm.StopRefusal,
	"safety":                        llm.StopRefusal,
	"blocklist":                     llm.StopRefusal,
	"spii":                          llm.StopRefusal,
	"recitation":                    llm.StopRefusal,
	"image_safety":                  llm.StopRefusal,
	"sensitive":                     llm.StopRefusal,
	"prohibited_content":            llm.StopRefusal,
	"function_call_filter":          llm.StopBadCall,
	"malformed_function_call":       llm.StopBadCall,
}
