package llm

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/text"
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
	FaultImages            // the model cannot see images
)

// Error is a failed attempt at a request.
type Error struct {
	Fault      Fault
	Status     int // zero if the failure was not an HTTP status
	Message    string
	Retryable  bool
	RetryAfter time.Duration // negative or zero unless the server asked for a wait
}

func (e *Error) Error() string {
	if e.Status == 0 {
		return e.Message
	}
	return fmt.Sprintf("HTTP %d: %s", e.Status, e.Message)
}

// Interrupted describes a stream that ended before its terminal event; cause may be nil.
func Interrupted(cause error) *Error {
	if e, ok := errors.AsType[*Error](cause); ok {
		return e
	}
	e := &Error{Message: "the reply broke off before its end", Retryable: true}
	if cause != nil {
		e.Message += " (" + cause.Error() + ")"
	}
	return e
}

// UnknownStop describes a reply that ended for a reason that is not a success.
func UnknownStop(reason string) *Error {
	transient := slices.Contains([]string{"error", "network_error", "insufficient_system_resource"}, reason)
	return &Error{Message: fmt.Sprintf("the reply stopped with reason %q", reason), Retryable: transient}
}

// Classify reads a provider's error. Status is zero for one that came inside a stream.
func Classify(status int, header http.Header, body []byte) *Error {
	message, code := errorText(body)
	e := &Error{Status: status, Message: cmp.Or(message, http.StatusText(status), "an error with no message")}
	e.RetryAfter = retryAfter(header)
	status = cmp.Or(status, code)
	said := strings.ToLower(string(body)) // codes and wording both, wherever this server nests them
	has := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(said, p) })
	}
	switch {
	case has("insufficient_quota", "credit_balance_exhausted", "spend_limit", "usage_limit_exceeded", "billing_error"),
		status == http.StatusPaymentRequired && e.RetryAfter == 0:
		e.Fault = FaultQuota
	case status == http.StatusTooManyRequests, status == http.StatusPaymentRequired, has("rate_limit", "slow_down"):
		e.Fault, e.Retryable = FaultRateLimit, true
	case status == http.StatusUnauthorized, status == http.StatusForbidden,
		has("authentication_error", "permission_error", "api key not valid"):
		e.Fault = FaultAuth
	case status == http.StatusRequestEntityTooLarge, has(overflowPhrases...),
		has("input token count") && has("exceeds the maximum"):
		e.Fault = FaultOverflow
	case has("bound to a different conversation", "invalid_encrypted_content", "invalid `signature`"):
		e.Fault = FaultReasoning
	case has("image input", "support image", "not a multimodal model", "unknown variant `image_url`"):
		e.Fault = FaultImages
	case status == http.StatusNotFound, has("model_not_found"):
		e.Fault = FaultNotFound
	case status == 0:
		e.Retryable = !has("invalid_request", "invalid_prompt")
	default:
		e.Retryable = status == http.StatusRequestTimeout || status == http.StatusConflict || status >= 500
	}
	if should, err := strconv.ParseBool(header.Get("x-should-retry")); err == nil {
		e.Retryable = should
	}
	return e
}

var overflowPhrases = []string{
	"prompt is too long", "request_too_large", "context_length_exceeded", "exceeds the context window",
	"maximum context length", "exceeds the available context size", "exceed_context_size_error",
	"greater than the context length", "range of input length", "exceeded model token limit", "prompt too long",
}

// errorText finds the message, and an HTTP status if there is one, in the many shapes of error
// body. What it cannot parse it shows as it is.
func errorText(body []byte) (message string, status int) {
	var shape struct {
		Error   json.RawMessage `json:"error"`
		Message string          `json:"message"`
		Code    json.RawMessage `json:"code"`
	}
	var list []json.RawMessage
	switch {
	case json.Unmarshal(body, &message) == nil:
	case json.Unmarshal(body, &list) == nil && len(list) > 0:
		return errorText(list[0])
	case json.Unmarshal(body, &shape) == nil && shape.Message != "":
		message = shape.Message
		if code, err := strconv.Atoi(string(shape.Code)); err == nil && code >= 400 && code < 600 {
			status = code
		}
	case len(shape.Error) > 0:
		return errorText(shape.Error)
	default:
		message = string(body)
	}
	return text.Clip(text.OneLine(text.Valid(message)), 1000), status
}

func retryAfter(header http.Header) time.Duration {
	for _, h := range []struct{ name, unit string }{{"retry-after-ms", "ms"}, {"retry-after", "s"}} {
		if wait, err := time.ParseDuration(header.Get(h.name) + h.unit); err == nil {
			return max(wait, time.Millisecond)
		}
	}
	if at, err := http.ParseTime(header.Get("retry-after")); err == nil {
		return time.Until(at)
	}
	return 0
}
