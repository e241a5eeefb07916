package loop

import (
	"slices"

	"github.com/bamboo/bamboo/internal/llm"
)

// History is a conversation. It only grows, and its prompt and tools are fixed, because providers
// bind both their caches and a model's reasoning to everything sent before.
type History struct {
	System   string
	Tools    []llm.ToolSpec
	Messages []*llm.Message

	// The size of the first `counted` messages with the prompt and tools, as the provider reported it.
	tokens, counted int
}

// Add appends a message.
func (h *History) Add(m *llm.Message) error {
	h.Messages = append(h.Messages, m)
	return nil
}

// HasReasoning reports whether any reply would be replayed with its reasoning.
func (h *History) HasReasoning() bool {
	return slices.ContainsFunc(h.Messages, func(m *llm.Message) bool { return m.Native != nil })
}

// StripReasoning drops the reasoning of every reply, for good.
func (h *History) StripReasoning() error {
	for _, m := range h.Messages {
		m.Native = nil
	}
	return nil
}

// Tokens is the size of the conversation: the last count reported, plus an estimate of what came since.
func (h *History) Tokens() int {
	if h.counted == 0 {
		return (&llm.Request{System: h.System, Tools: h.Tools, Messages: h.Messages}).Tokens()
	}
	return h.tokens + (&llm.Request{Messages: h.Messages[h.counted:]}).Tokens()
}

// measured records the size of the conversation as it was just sent.
func (h *History) measured(tokens int) { h.tokens, h.counted = tokens, len(h.Messages) }
