package event

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/bamboo/bamboo/internal/llm"
)

// MaxChanged is the most files that a result lists as changed. It counts the rest as unlisted.
const MaxChanged = 1000

// Result is the last event of a turn, whatever ended it.
type Result struct {
	Version    int             `json:"version"`
	Session    string          `json:"session"`
	Status     Status          `json:"status"`
	StopReason Reason          `json:"stop_reason"`
	Message    string          `json:"message,omitempty"` // why the status is not ok, in words
	Text       string          `json:"text"`
	Output     json.RawMessage `json:"output"`
	Model      string          `json:"model"`
	Iterations int             `json:"iterations"`
	DurationMS int64           `json:"duration_ms"`
	CostUSD    *float64        `json:"cost_usd"`
	Denied     []Denied        `json:"denied"`
	Approvals  []Approval      `json:"approvals,omitempty"` // what a paused run waits for
	Changed    []string        `json:"changed"`             // the files that the turn changed; nil if not known
	Unlisted   int             `json:"changed_unlisted,omitempty"`
	Verify     *Verify         `json:"verify"`
	Goal       *Goal           `json:"goal"`
	Error      *Failure        `json:"error"`
	ToolCalls  []ToolCall      `json:"tool_calls"`
	Usage      llm.Usage       `json:"usage"`
	ExitCode   int             `json:"exit_code"`
	Stats      *Stats          `json:"stats,omitempty"`
}

// ListChanged adds to the files that are known to have changed. It counts those that are over the limit.
func (r *Result) ListChanged(files []string) {
	all := append([]string{}, r.Changed...)
	all = append(all, files...)
	slices.Sort(all)
	all = slices.Compact(all)
	r.Changed = all[:min(len(all), MaxChanged)]
	r.Unlisted += len(all) - len(r.Changed)
}

// ToolCall is a call and its result.
type ToolCall struct {
	ID         string          `json:"id"`
	Name       string          `json:"name"`
	Input      json.RawMessage `json:"input"`
	Output     string          `json:"output"`
	IsError    bool            `json:"is_error"`
	DurationMS int64           `json:"duration_ms"`
}

// Denied is a call that was not allowed to run, or a connection that was not allowed to be made.
type Denied struct {
	Name      string          `json:"name"`
	Input     json.RawMessage `json:"input"`
	Rule      string          `json:"rule"`
	AllowFlag string          `json:"allow_flag"` // empty if no flag would allow it
}

// Approval is a call that waits for a person's answer.
type Approval struct {
	ID      string          `json:"id"`
	Name    string          `json:"name"`
	Input   json.RawMessage `json:"input"`
	Reason  string          `json:"reason"`
	Expires time.Time       `json:"expires"`
}

// Verify is one run of the verify command. It is an event, and the last one is in the result.
type Verify struct {
	Passed     bool   `json:"passed"`
	ExitCode   int    `json:"exit_code"`
	Output     string `json:"output"`
	DurationMS int64  `json:"duration_ms"`
	// ChangedFiles are those of the check's own files that the turn has changed.
	ChangedFiles []string `json:"changed_files,omitempty"`
}

// Goal is a judge's verdict. It is an event, and the last one is in the result.
type Goal struct {
	Met    bool   `json:"met"`
	Reason string `json:"reason"`
	// Undecided is true if the judge failed to give a verdict. Reason then says why.
	Undecided bool `json:"undecided,omitempty"`
}

// Failure describes an error.
type Failure struct {
	Kind      string `json:"kind"`
	Message   string `json:"message"`
	Retryable bool   `json:"retryable"`
	// Cause is set if a provider has failed for a reason that any other request would meet too.
	Cause string `json:"cause,omitempty"`
	// HTTPStatus is that of the provider's last reply, if the failure was one.
	HTTPStatus int `json:"http_status,omitempty"`
}

// Status is how a turn ended, in short.
type Status string

// The statuses.
const (
	StatusOK          Status = "ok"
	StatusError       Status = "error"
	StatusLimit       Status = "limit"
	StatusBlocked     Status = "blocked"
	StatusFailed      Status = "failed"
	StatusPaused      Status = "paused"
	StatusInterrupted Status = "interrupted"
)

// Reason is what ended a turn.
type Reason string

// The stop reasons.
const (
	ReasonEndTurn    Reason = "end_turn"
	ReasonIterations Reason = "iterations"
	ReasonCost       Reason = "cost"
	ReasonTokens     Reason = "tokens"
	ReasonTimeout    Reason = "timeout"
	ReasonLoop       Reason = "loop"
	ReasonVerify     Reason = "verify"
	ReasonGoal       Reason = "goal"
	ReasonSchema     Reason = "schema"
	ReasonHook       Reason = "hook"
	ReasonGuardrail  Reason = "guardrail"
	ReasonRefusal    Reason = "refusal"
	ReasonDenied     Reason = "denied"
	ReasonReplay     Reason = "replay"
	ReasonGaveUp     Reason = "gave_up"
	ReasonApproval   Reason = "approval"
	ReasonSignal     Reason = "signal"
	ReasonError      Reason = "error"
)

// The exit codes. A signal gives 128 plus its number.
const (
	ExitError   = 1
	ExitUsage   = 2
	ExitLimit   = 3
	ExitBlocked = 4
	ExitFailed  = 5
	ExitPaused  = 6
)
