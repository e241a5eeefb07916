package loop

import (
	"slices"

	"github.com/bamboo/bamboo/internal/compact"
	"github.com/bamboo/bamboo/internal/gate"
	"github.com/bamboo/bamboo/internal/llm"
)

// Journal is told of each change to a history before it is made, and of each call before it runs.
// An error from it ends the turn.
type Journal interface {
	gate.Journal
	Message(message *llm.Message, tokensBefore int) error
	Strip() error
	Compact([]*llm.Message) error
}

// History is a conversation. Its prompt and tools are fixed and it only grows, because providers
// bind both their caches and a model's reasoning to everything sent before. Whatever breaks that
// rule drops all reasoning.
type History struct {
	System   string
	Tools    []llm.ToolSpec
	Messages []*llm.Message
	// Journal is nil for a history that is made for one request.
	Journal Journal
	// Measured is the size of the prompt, the tools and the first Counted messages, as reported or else estimated.
	Measured int
	Counted  int
}

// Add appends a message.
func (h *History) Add(message *llm.Message) error {
	tokensBefore := 0
	if h.Counted == len(h.Messages) {
		tokensBefore = h.Measured
	}
	if h.Journal != nil {
		if err := h.Journal.Message(message, tokensBefore); err != nil {
			return err
		}
	}
	h.Messages = append(h.Messages, message)
	return nil
}

// addOutcomes appends the message that answers a reply's calls, and returns its results. The gate
// has journaled each of them already, as it came.
func (h *History) addOutcomes(outcomes []gate.Outcome) []llm.Result {
	message := &llm.Message{Role: llm.User}
	for _, outcome := range outcomes {
		message.Results = append(message.Results, outcome.Result())
		message.Parts = append(message.Parts, outcome.After...)
	}
	h.Messages = append(h.Messages, message)
	return message.Results
}

// StripReasoning drops the reasoning of every reply, for good.
func (h *History) StripReasoning() error {
	if err := h.Journal.Strip(); err != nil {
		return err
	}
	h.dropNativeForms()
	return nil
}

// ChangePrompt gives the conversation another system prompt and tools, and drops the reasoning, which was
// bound to the old ones. It is for the caller to journal, together with the reason for the change.
func (h *History) ChangePrompt(system string, tools []llm.ToolSpec) {
	h.System = system
	h.Tools = tools
	h.dropNativeForms()
	h.forgetSize()
}

// replace puts a compacted conversation in place of this one.
func (h *History) replace(messages []*llm.Message) error {
	if err := h.Journal.Compact(messages); err != nil {
		return err
	}
	h.Messages = messages
	h.forgetSize()
	return nil
}

// Tokens is the size of the conversation: the last count reported, plus an estimate of what came since.
func (h *History) Tokens() int {
	known := h.Measured
	if h.Counted == 0 {
		known = h.fixedTokens()
	}
	since := llm.Request{Messages: h.Messages[h.Counted:]}
	return known + since.Tokens()
}

// fixedTokens estimates the prompt and the tools.
func (h *History) fixedTokens() int {
	fixed := llm.Request{System: h.System, Tools: h.Tools}
	return fixed.Tokens()
}

// requestTokens estimates the user's own messages, which compaction keeps word for word.
func (h *History) requestTokens() int {
	return compact.Size(compact.Requests(h.Messages))
}

// setSize notes the size of all that the history holds now.
func (h *History) setSize(tokens int) {
	h.Measured = tokens
	h.Counted = len(h.Messages)
}

func (h *History) forgetSize() {
	h.Measured = 0
	h.Counted = 0
}

func (h *History) dropNativeForms() {
	for i, message := range h.Messages {
		h.Messages[i] = message.Neutral()
	}
}

// hasReasoning reports whether any reply would be sent back with its reasoning.
func (h *History) hasReasoning() bool {
	return slices.ContainsFunc(h.Messages, func(message *llm.Message) bool { return message.Native != nil })
}

func (h *History) hasReplies() bool {
	return slices.ContainsFunc(h.Messages, func(message *llm.Message) bool { return message.Role == llm.Assistant })
}
