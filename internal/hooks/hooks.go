// Package hooks lets commands and Go code watch a run, and block or change what it does.
package hooks

import (
	"context"
	"encoding/json"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
)

// Hook handles events. It may be called for several calls at once.
type Hook interface {
	Handle(context.Context, *Input) (Output, error)
}

// Func adapts a function to [Hook].
type Func func(context.Context, *Input) (Output, error)

// Handle implements [Hook].
func (f Func) Handle(ctx context.Context, in *Input) (Output, error) {
	return f(ctx, in)
}

// watcher marks the built-in hooks, which decide nothing and must miss nothing.
type watcher interface {
	onlyWatches()
}

// Input is what a hook is told. Fields that do not apply to the event are empty.
type Input struct {
	Event Event `json:"hook_event_name"`
	Run
	Iteration int `json:"iteration,omitempty"`
	// Revision counts the times that the answer has been sent back to the model.
	Revision int `json:"revision,omitempty"`
	// Attended is true if there is a person to ask.
	Attended bool   `json:"-"`
	Prompt   string `json:"prompt,omitempty"`
	Model    string `json:"model,omitempty"`
	// Text is the model's reply or answer.
	Text  *string    `json:"text,omitempty"`
	Calls []llm.Call `json:"tool_calls,omitempty"`
	Usage *llm.Usage `json:"usage,omitempty"`

	ToolName     string          `json:"tool_name,omitempty"`
	ToolAlias    string          `json:"-"`
	ToolUseID    string          `json:"tool_use_id,omitempty"`
	ToolInput    json.RawMessage `json:"tool_input,omitempty"`
	ToolResponse *string         `json:"tool_response,omitempty"`
	IsError      *bool           `json:"is_error,omitempty"`
	DurationMS   *int64          `json:"duration_ms,omitempty"`

	// Trigger says what started a compaction.
	Trigger string `json:"trigger,omitempty"`
	// Tokens is the size of the conversation before or after a compaction.
	Tokens int `json:"tokens,omitempty"`

	Status     string `json:"status,omitempty"`
	StopReason string `json:"stop_reason,omitempty"`
	Error      string `json:"error,omitempty"`
	// Approvals are what a run that has paused waits for.
	Approvals []event.Approval `json:"approvals,omitempty"`
}

// Run is the part of the input that is the same for every event.
type Run struct {
	Session string `json:"session_id"`
	Cwd     string `json:"cwd"`
	Agent   string `json:"agent"`
	Mode    string `json:"permission_mode"`
	// Caller is the agent that has delegated to this one, if any has.
	Caller string `json:"caller,omitempty"`
}

// Decision is a hook's verdict. Of several, the greatest stands.
type Decision int

// The decisions.
const (
	Proceed Decision = iota
	Allow            // The call needs no approval, unless a rule says that it does.
	Ask              // The call needs approval.
	Block            // The step is refused. For an answer, this is "revise".
	Halt             // The run ends. For an answer, this is "discard".
)

// Output is a hook's answer. The zero value changes nothing.
type Output struct {
	Decision Decision
	Reason   string
	// Input replaces a call's arguments or, as {"prompt": ...}, the prompt.
	Input json.RawMessage
	// Output replaces a call's result, a reply's text or the answer.
	Output *string
	// Context is added to what the model is told next.
	Context string
	// Feedback on an answer may send it back, and never fails the run.
	Feedback string
	// Notice is shown to the user as a warning.
	Notice string
}
