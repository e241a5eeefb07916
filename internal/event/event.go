// Package event defines what a run reports. Every front end consumes these types and no others,
// and their JSON is a public interface: fields may be added, and none may change.
package event

import (
	"encoding/json"

	"github.com/bamboo/bamboo/internal/llm"
)

// Event is something that happened to an agent.
type Event struct {
	Agent string
	// Caller is the agent that this one is doing a task for, if any.
	Caller string
	Body   Body
	// ParentCall is the id of the call that has started the agent, if one has. It tells apart two of one name.
	ParentCall string
}

// Body is one of the event types of this package.
type Body interface {
	// Type is the event's name in JSON.
	Type() string
}

// JSON encodes the event as one flat object.
func (e Event) JSON() []byte {
	head := llm.JSON(struct {
		Type       string `json:"type"`
		Agent      string `json:"agent"`
		Caller     string `json:"caller,omitempty"`
		ParentCall string `json:"parent_call,omitempty"`
	}{Type: e.Body.Type(), Agent: e.Agent, Caller: e.Caller, ParentCall: e.ParentCall})
	body := llm.JSON(e.Body)

	// The two objects are joined by a comma, in place of the braces between them.
	head[len(head)-1] = ','
	return append(head, body[1:]...)
}

// Aside reports whether the event is the talk of an agent that works for another, which is no part of the answer.
func (e Event) Aside() bool {
	switch e.Body.(type) {
	case TextDelta, ThinkingDelta, CallProgress, Message:
		return e.Caller != ""
	}
	return false
}

// Sink consumes events. It is called for one event at a time, in order, and the run waits for it,
// so none is ever dropped.
type Sink func(Event)

// RunStart opens a turn.
type RunStart struct {
	Session       string   `json:"session"`
	Model         string   `json:"model"`
	Cwd           string   `json:"cwd"`
	Tools         []string `json:"tools"`
	ContextWindow int      `json:"context_window"`
}

// TextDelta is a piece of a reply. A [Retry] voids the pieces since the last [Message]. Text that a hook
// may yet change is not sent until the hook has seen it, so every piece may be shown at once.
type TextDelta struct {
	Text string `json:"text"`
}

// ThinkingDelta is a piece of a model's reasoning, or of its summary.
type ThinkingDelta struct {
	Text string `json:"text"`
}

// CallProgress reports that the model is taking a while to write a call.
type CallProgress struct {
	Name string `json:"name"`
	// Bytes is the size of the arguments so far, of all the reply's calls.
	Bytes int `json:"bytes"`
}

// Message is the record of a whole reply. Unlike a [TextDelta], it may be an answer that a hook has yet to judge.
type Message struct {
	Role  llm.Role   `json:"role"`
	Text  string     `json:"text"`
	Calls []llm.Call `json:"tool_calls,omitempty"`
	// Partial is true of a reply cut off at the output cap, which the next one continues.
	Partial bool `json:"partial,omitempty"`
}

// ToolStart reports that a call has entered the gate. Each is followed by one [ToolEnd].
type ToolStart struct {
	ID    string          `json:"id"`
	Name  string          `json:"name"`
	Input json.RawMessage `json:"input"`
}

// ToolOutput is whole lines that a command has printed while it runs, redacted as its result will be. The last lines
// come only with its [ToolEnd].
type ToolOutput struct {
	ID   string `json:"id"`
	Text string `json:"text"`
	// Skipped is how many bytes were left out before these, because they came too fast.
	Skipped int `json:"skipped,omitempty"`
}

// ToolEnd carries a call's result as the model gets it.
type ToolEnd struct {
	ToolCall
	Ruling
	Diff   string      `json:"diff,omitempty"` // of a file that was changed
	Change *FileChange `json:"-"`
	// OtherChanges follow Change if the call has changed several files.
	OtherChanges []FileChange    `json:"-"`
	Data         json.RawMessage `json:"-"`
	Cut          *Cut            `json:"-"` // nil unless the output was trimmed
}

// Cut says where the middle of an output was taken out.
type Cut struct {
	// At is the line, counted from 0, of the notice that stands there.
	At int `json:"at"`
	// Lines is how many were taken out.
	Lines int `json:"lines"`
	// File has the whole output, unless it could not be saved. It is not stored.
	File string `json:"-"`
}

// FileChange is the whole text of a file before and after a call, for front ends that draw their own diff.
type FileChange struct {
	Path   string
	Before string
	After  string
}

// Ruling is what the gate decided about a call. It is empty if the call failed before that.
type Ruling struct {
	Decision  GateDecision `json:"decision,omitempty"`
	Rule      string       `json:"rule,omitempty"`
	AllowFlag string       `json:"allow_flag,omitempty"`
	// Approval is the id of the question, if the run has paused for it. AnsweredBy is who then gave the answer.
	Approval   string `json:"approval,omitempty"`
	AnsweredBy string `json:"answered_by,omitempty"`
}

// Denied reports whether the call was not allowed.
func (r Ruling) Denied() bool {
	return r.Decision == Refused || r.Decision == Rejected || r.Decision == Unanswered
}

// GateDecision is the fate of a call at the gate.
type GateDecision string

// The decisions.
const (
	Allowed    GateDecision = "allow"
	Approved   GateDecision = "approved" // by a person
	Refused    GateDecision = "deny"
	Rejected   GateDecision = "rejected"   // by a person
	Unanswered GateDecision = "unanswered" // there was nobody to ask
	Paused     GateDecision = "paused"     // it has yet to run, and a later process will report it again
)

// PermissionRequest reports that a call is waiting for a person's approval.
type PermissionRequest struct {
	ID     string          `json:"id"`
	Name   string          `json:"name"`
	Input  json.RawMessage `json:"input"`
	Reason string          `json:"reason"`
	// Preview is the exact command, code, request or diff.
	Preview string `json:"preview,omitempty"`
	// Always are the rules that would let such a call through from now on, if any can.
	Always []string `json:"always,omitempty"`
	IsDiff bool     `json:"-"`
}

// ConnectionRefused reports that the sandbox did not let a command reach a host. The result lists it as denied.
type ConnectionRefused struct {
	Denied
	// Host is HOST:PORT.
	Host string `json:"host"`
}

// Usage counts one reply.
type Usage struct {
	llm.Usage
	Model   string   `json:"model"`
	CostUSD *float64 `json:"cost_usd"`
	// Estimated is true if the server reported no counts.
	Estimated bool `json:"estimated,omitempty"`
}

// Retry announces another attempt at a request, on the model named.
type Retry struct {
	Attempt int    `json:"attempt"`
	DelayMS int64  `json:"delay_ms"`
	Model   string `json:"model"`
	Reason  string `json:"reason"`
}

// What sets off a compaction.
const (
	TriggerAuto     = "auto"
	TriggerManual   = "manual"
	TriggerOverflow = "overflow"
)

// Compact reports that the conversation has been made smaller.
type Compact struct {
	Trigger      string   `json:"trigger"`
	Stages       []string `json:"stages"`
	TokensBefore int      `json:"tokens_before"`
	TokensAfter  int      `json:"tokens_after"`
}

// Handoff reports that another agent now holds the conversation.
type Handoff struct {
	From   string `json:"from"`
	To     string `json:"to"`
	Reason string `json:"reason"`
}

// Warning is something that the user should know, and that does not end the run.
type Warning struct {
	Message string `json:"message"`
}

func (RunStart) Type() string          { return "run_start" }
func (TextDelta) Type() string         { return "text_delta" }
func (ThinkingDelta) Type() string     { return "thinking_delta" }
func (Message) Type() string           { return "message" }
func (ToolStart) Type() string         { return "tool_start" }
func (CallProgress) Type() string      { return "call_progress" }
func (ToolOutput) Type() string        { return "tool_output" }
func (ToolEnd) Type() string           { return "tool_end" }
func (PermissionRequest) Type() string { return "permission_request" }
func (ConnectionRefused) Type() string { return "connection_refused" }
func (Verify) Type() string            { return "verify" }
func (Goal) Type() string              { return "goal" }
func (Compact) Type() string           { return "compact" }
func (Handoff) Type() string           { return "handoff" }
func (Usage) Type() string             { return "usage" }
func (Retry) Type() string             { return "retry" }
func (Warning) Type() string           { return "warning" }
func (*Result) Type() string           { return "result" }
