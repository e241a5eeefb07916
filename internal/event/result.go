package event

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"

	"github.com/bamboo/bamboo/internal/llm"
)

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
	Verify     *Verify         `json:"verify"`
	Error      *Failure        `json:"error"`
	ToolCalls  []ToolCall      `json:"tool_calls"`
	Usage      llm.Usage       `json:"usage"`
	ExitCode   int             `json:"exit_code"`
	Stats      *Stats          `json:"stats,omitempty"`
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

// Denied is a call that was not allowed to run.
type Denied struct {
	Name      string          `json:"name"`
	Input     json.RawMessage `json:"input"`
	Rule      string          `json:"rule"`
	AllowFlag string          `json:"allow_flag"` // empty if no flag would allow it
}

// Verify is one run of the verify command. It is an event, and the last one is in the result.
type Verify struct {
	Passed     bool   `json:"passed"`
	ExitCode   int    `json:"exit_code"`
	Output     string `json:"output"`
	DurationMS int64  `json:"duration_ms"`
}

// Failure describes an error.
type Failure struct {
	Kind      string `json:"kind"`
	Message   string `json:"message"`
	Retryable bool   `json:"retryable"`
}

// Status is how a turn ended, in short.
type Status string

// The statuses.
const (
	StatusOK          Status = "ok"
	StatusError       Status = "error"
	StatusLimit       Status = "limit"
	StatusBlocked     Status = "blocked"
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
	ReasonSchema     Reason = "schema"
	ReasonHook       Reason = "hook"
	ReasonGuardrail  Reason = "guardrail"
	ReasonRefusal    Reason = "refusal"
	ReasonDenied     Reason = "denied"
	ReasonReplay     Reason = "replay"
	ReasonSignal     Reason = "signal"
	ReasonError      Reason = "error"
)

// The exit codes. A signal gives 128 plus its number.
const (
	ExitError   = 1
	ExitUsage   = 2
	ExitLimit   = 3
	ExitBlocked = 4
)

// Stop is an error that ends a turn although nothing failed: a limit, a guard or a signal.
type Stop struct {
	Reason  Reason
	Message string
	Signal  int
}

func (s *Stop) Error() string { return s.Message }

// UsageError marks a fault of flags or configuration, found before any model was called.
type UsageError struct{ Err error }

func (e UsageError) Error() string { return e.Err.Error() }
func (e UsageError) Unwrap() error { return e.Err }

// NewResult returns the result of a turn that ended with err, which may be nil. This is the one
// place where errors become statuses and exit codes.
func NewResult(err error) *Result {
	r := &Result{Version: 1, Status: StatusOK, StopReason: ReasonEndTurn, Denied: []Denied{}, ToolCalls: []ToolCall{}}
	if err == nil {
		return r
	}
	r.Message = err.Error()
	stop, ok := errors.AsType[*Stop](err)
	if !ok {
		r.Status, r.StopReason, r.Error, r.ExitCode = StatusError, ReasonError, failure(err), ExitError
		if r.Error.Kind == "usage" {
			r.ExitCode = ExitUsage
		}
		return r
	}
	switch r.StopReason = stop.Reason; stop.Reason {
	case ReasonIterations, ReasonCost, ReasonTokens, ReasonTimeout, ReasonLoop:
		r.Status, r.ExitCode = StatusLimit, ExitLimit
	case ReasonSignal:
		r.Status, r.ExitCode = StatusInterrupted, 128+stop.Signal
	default:
		r.Status, r.ExitCode = StatusBlocked, ExitBlocked
	}
	return r
}

// Fail changes how the turn ended, and keeps the rest.
func (r *Result) Fail(err error) {
	ended := NewResult(err)
	r.Status, r.StopReason, r.Message, r.Error, r.ExitCode = ended.Status, ended.StopReason, ended.Message, ended.Error, ended.ExitCode
}

func failure(err error) *Failure {
	f := &Failure{Kind: "internal", Message: err.Error()}
	switch e, fromModel := errors.AsType[*llm.Error](err); {
	case is[UsageError](err):
		f.Kind = "usage"
	case fromModel && e.Fault == llm.FaultAuth:
		f.Kind = "auth"
	case fromModel && (e.Fault == llm.FaultRateLimit || e.Fault == llm.FaultQuota):
		f.Kind, f.Retryable = "rate_limit", e.Retryable
	case fromModel:
		f.Kind, f.Retryable = "provider", e.Retryable
	case is[*fs.PathError](err), is[*os.LinkError](err), is[*os.SyscallError](err):
		f.Kind = "io"
	}
	return f
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
