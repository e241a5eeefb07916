package loop

import (
	"slices"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
)

// Journal is told of each change to a history before it is made, and of each call before it runs.
// An error from it ends the turn.
type Journal interface {
	Message(m *llm.Message, tokensBefore int) error
	Call(llm.Call) error
	Result(result llm.Result, after []llm.Part, ruling event.Ruling, interrupted bool) error
	Strip() error
	Compact([]*llm.Message) error
}

// History is a conversation. Its prompt and tools are fixed and it only grows, because providers
// bind both their caches and a model's reasoning to everything sent before. The two methods that
// break that rule drop all reasoning.
type History struct {
	System   string
	Tools    []llm.ToolSpec
	Messages []*llm.Message
	Journal  Journal
	// Measured is the size of the prompt, the tools and the first Counted messages, as reported or else estimated.
	Measured, Counted int
}

// Add appends a message.
func (h *History) Add(m *llm.Message) error {
	tokens := 0
	if h.Counted == len(h.Messages) {
		tokens = h.Measured
	}
	if err := h.Journal.Message(m, tokens); err != nil {
		return err
	}
	h.Messages = append(h.Messages, m)
	return nil
}

// HasReasoning reports whether any reply would be replayed with its reasoning.
func (h *History) HasReasoning() bool {
	return slices.ContainsFunc(h.Messages, func(m *llm.Message) bool { return m.Native != nil })
}

// StripReasoning drops the reasoning of every reply, for good.
func (h *History) StripReasoning() error {
	for i, m := range h.Messages {
		h.Messages[i] = m.Neutral()
	}
	return h.Journal.Strip()
}

// Replace puts a compacted conversation in place of this one.
func (h *History) Replace(messages []*llm.Message) error {
	if err := h.Journal.Compact(messages); err != nil {
		return err
	}
	h.Messages, h.Measured, h.Counted = messages, 0, 0
	return nil
}

// Tokens is the size of the conversation: the last count reported, plus an estimate of what came since.
func (h *History) Tokens() int {
	known := h.Measured
	if h.Counted == 0 {
		known = h.fixedTokens()
	}
	return known + (&llm.Request{Messages: h.Messages[h.Counted:]}).Tokens()
}

func (h *History) fixedTokens() int { return (&llm.Request{System: h.System, Tools: h.Tools}).Tokens() }
