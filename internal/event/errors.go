package event

import (
	"errors"
	"io/fs"
	"net/http"
	"os"
	"syscall"

	"github.com/bamboo/bamboo/internal/llm"
)

// Stop is an error that ends a turn although nothing failed: a limit, a guard or a signal.
type Stop struct {
	Reason  Reason
	Message string
	Signal  int
}

func (s *Stop) Error() string { return s.Message }

// ByGuard reports whether a hook or a guardrail is what ended the turn.
func (s *Stop) ByGuard() bool {
	return s.Reason == ReasonHook || s.Reason == ReasonGuardrail
}

// ErrInterrupted is the cause with which a front end cancels a turn on the user's behalf.
var ErrInterrupted = &Stop{Reason: ReasonSignal, Signal: int(syscall.SIGINT), Message: "stopped by the user"}

// UsageError marks a fault of flags or configuration, found before any model was called.
type UsageError struct{ Err error }

func (e UsageError) Error() string { return e.Err.Error() }
func (e UsageError) Unwrap() error { return e.Err }

// DependencyError marks the failure of something that the profile says the run cannot do without.
type DependencyError struct{ Err error }

func (e DependencyError) Error() string { return e.Err.Error() }
func (e DependencyError) Unwrap() error { return e.Err }

// NewResult returns the result of a turn that ended with err, which may be nil. This is the one
// place where errors become statuses and exit codes.
func NewResult(err error) *Result {
	result := &Result{
		Version:    1,
		Status:     StatusOK,
		StopReason: ReasonEndTurn,
		Denied:     []Denied{},
		ToolCalls:  []ToolCall{},
	}
	if err == nil {
		return result
	}
	result.Message = err.Error()
	if stop, ok := errors.AsType[*Stop](err); ok {
		result.StopReason = stop.Reason
		result.Status, result.ExitCode = stop.status()
		return result
	}

	result.Status = StatusError
	result.StopReason = ReasonError
	result.Error = describeFailure(err)
	result.ExitCode = ExitError
	if is[UsageError](err) {
		result.ExitCode = ExitUsage
	}
	if is[UsageError](err) || is[DependencyError](err) { // A turn that has begun puts its own list in place of this.
		result.Changed = []string{}
	}
	return result
}

// Fail changes how the turn ended, and keeps the rest. A nil error takes the failure back.
func (r *Result) Fail(err error) {
	ended := NewResult(err)
	r.Status = ended.Status
	r.StopReason = ended.StopReason
	r.Message = ended.Message
	r.Error = ended.Error
	r.ExitCode = ended.ExitCode
}

func (s *Stop) status() (status Status, exitCode int) {
	switch s.Reason {
	case ReasonIterations, ReasonCost, ReasonTokens, ReasonTimeout, ReasonLoop:
		return StatusLimit, ExitLimit
	case ReasonGaveUp:
		return StatusFailed, ExitFailed
	case ReasonApproval:
		return StatusPaused, ExitPaused
	case ReasonSignal:
		return StatusInterrupted, 128 + s.Signal
	default:
		return StatusBlocked, ExitBlocked
	}
}

func describeFailure(err error) *Failure {
	failure := &Failure{Kind: "internal", Message: err.Error()}
	modelErr, fromModel := errors.AsType[*llm.Error](err)
	switch {
	case is[UsageError](err):
		failure.Kind = "usage"
	case is[DependencyError](err):
		failure.Kind = "dependency"
	case fromModel && modelErr.Fault == llm.FaultAuth:
		failure.Kind = "auth"
	case fromModel && modelErr.IsAboutAccount():
		failure.Kind = "rate_limit"
		failure.Retryable = modelErr.Retryable
	case fromModel:
		failure.Kind = "provider"
		failure.Retryable = modelErr.Retryable
	case is[*fs.PathError](err), is[*os.LinkError](err), is[*os.SyscallError](err):
		failure.Kind = "io"
	}
	if fromModel {
		failure.Cause = commonCause(modelErr)
		failure.HTTPStatus = modelErr.Status
	}
	return failure
}

// commonCause names a fault that has nothing to do with what was asked, or returns "".
func commonCause(err *llm.Error) string {
	switch {
	case err.WaitIsTooLong:
		return "wait"
	case err.Fault == llm.FaultAuth && err.Status != http.StatusForbidden: // A firewall may object to one request.
		return "key"
	case err.Fault == llm.FaultQuota:
		return "quota"
	case err.Fault == llm.FaultNotFound:
		return "model"
	case err.Fault == llm.FaultUnreachable:
		return "unreachable"
	case err.Fault == llm.FaultCertificate:
		return "certificate"
	default:
		return ""
	}
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
