package llm

import (
	"errors"
	"fmt"
	"time"
)

// Fault is what went wrong with a request, as far as it decides what to do next.
type Fault int

// The faults that callers tell apart.
const (
	FaultOther       Fault = iota
	FaultAuth              // the key is wrong or lacks a right
	FaultRateLimit         // too many requests for now
	FaultQuota             // out of credit; waiting does not help
	FaultNotFound          // no such model or path
	FaultUnreachable       // no connection could be made
	FaultOverflow          // the prompt does not fit the context window
	FaultReasoning         // replayed reasoning was rejected
	FaultImages            // the model cannot see images, or may not see one
	FaultSafety            // the provider's policy forbids the request
	FaultBadCall           // the server could not parse a call that the model made
	FaultAllowance         // the request alone is over the account's limit for a minute
	FaultEmpty             // the reply held nothing
	FaultCertificate       // the server has a certificate that is not trusted
)

// Error is a failed attempt at a request.
type Error struct {
	Fault      Fault
	Status     int // zero if the failure was not an HTTP status
	Message    string
	Retryable  bool
	RetryAfter time.Duration // negative or zero unless the server asked for a wait
	// WaitIsTooLong is set once RetryAfter has been found to be more than the run may wait.
	WaitIsTooLong bool
	// Unexplained is true if the server refused the request itself, for no reason that we know how to mend.
	Unexplained bool

	remedies []remedy
	guesses  []remedy
}

func (e *Error) Error() string {
	if e.Status == 0 {
		return e.Message
	}
	return fmt.Sprintf("HTTP %d: %s", e.Status, e.Message)
}

// IsAboutSize reports whether the server has said that it would take a smaller request.
func (e *Error) IsAboutSize() bool {
	return e.Fault == FaultOverflow || e.Fault == FaultAllowance
}

// IsAboutAccount reports whether a limit of the account is the cause, so that another model might do.
func (e *Error) IsAboutAccount() bool {
	return e.Fault == FaultRateLimit || e.Fault == FaultQuota || e.Fault == FaultAllowance
}

// Interrupted describes a stream that ended before its terminal event. The cause may be nil.
func Interrupted(cause error) *Error {
	if failure, ok := errors.AsType[*Error](cause); ok {
		return failure
	}

	message := "the reply broke off before its end"
	if cause != nil {
		message += " (" + cause.Error() + ")"
	}
	return &Error{Message: message, Retryable: true}
}

// UnknownStop describes a reply that ended for a reason that is not a success.
func UnknownStop(reason string) *Error {
	return &Error{
		Message:   fmt.Sprintf("the reply stopped with reason %q", reason),
		Retryable: reason == "error" || reason == "network_error" || reason == "insufficient_system_resource",
	}
}
