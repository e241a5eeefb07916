package llm

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/text"
)

// maxErrorMessage is how many bytes of a provider's message are shown.
const maxErrorMessage = 1000

// Classify reads a provider's error. Status is zero for one that came inside a stream.
func Classify(status int, header http.Header, body []byte) *Error {
	message, statusInBody := parseErrorBody(body)
	message = text.Clip(text.OneLine(text.Valid(message)), maxErrorMessage)

	answer := errorAnswer{
		status:     cmp.Or(status, statusInBody),
		body:       strings.ToLower(string(body)),
		retryAfter: retryAfter(header),
	}
	fault := answer.fault()
	retryable := fault == FaultRateLimit || fault == FaultOther && answer.isTransient()
	if shouldRetry, err := strconv.ParseBool(header.Get("x-should-retry")); err == nil {
		retryable = shouldRetry
	}

	return &Error{
		Fault:      fault,
		Status:     status,
		Message:    cmp.Or(message, http.StatusText(status), "the server reported an error with no message"),
		Retryable:  retryable,
		RetryAfter: answer.retryAfter,
	}
}

// errorAnswer is the evidence from which a fault is told.
type errorAnswer struct {
	status int
	// body is in lower case. All of it is searched, since servers nest codes and wording differently.
	body       string
	retryAfter time.Duration
}

// fault returns the first fault that fits. The order matters: for instance, a spent quota can come
// with the status of a rate limit, and a rate limit with the wording of an overflow.
func (a errorAnswer) fault() Fault {
	switch {
	case a.mentions("insufficient_quota", "credit_balance_exhausted", "spend_limit"),
		a.mentions("usage_limit_exceeded", "billing_error"),
		a.status == http.StatusPaymentRequired && a.retryAfter == 0:
		return FaultQuota

	case a.status == http.StatusTooManyRequests,
		a.status == http.StatusPaymentRequired,
		a.mentions("rate_limit", "slow_down"):
		return FaultRateLimit

	case a.status == http.StatusUnauthorized,
		a.status == http.StatusForbidden,
		a.mentions("authentication_error", "permission_error", "api key not valid"):
		return FaultAuth

	case a.status == http.StatusRequestEntityTooLarge,
		a.mentions(overflowPhrases...),
		a.mentions("input token count") && a.mentions("exceeds the maximum"):
		return FaultOverflow

	case a.mentions("bound to a different conversation", "invalid_encrypted_content", "invalid `signature`"):
		return FaultReasoning

	case a.mentions("image input", "support image", "not a multimodal model", "unknown variant `image_url`"):
		return FaultImages

	case a.status == http.StatusNotFound, a.mentions("model_not_found"):
		return FaultNotFound

	default:
		return FaultOther
	}
}

var overflowPhrases = []string{
	"prompt is too long",
	"prompt too long",
	"request_too_large",
	"context_length_exceeded",
	"exceed_context_size_error",
	"exceeds the context window",
	"exceeds the available context size",
	"exceeded model token limit",
	"maximum context length",
	"greater than the context length",
	"range of input length",
}

// isTransient reports whether an error of no particular fault may pass if the request is repeated.
func (a errorAnswer) isTransient() bool {
	if a.status == 0 {
		return !a.mentions("invalid_request", "invalid_prompt")
	}
	return a.status == http.StatusRequestTimeout || a.status == http.StatusConflict || a.status >= 500
}

// mentions reports whether the body holds any of the phrases.
func (a errorAnswer) mentions(phrases ...string) bool {
	for _, phrase := range phrases {
		if strings.Contains(a.body, phrase) {
			return true
		}
	}
	return false
}

// parseErrorBody finds the message, and an HTTP status if there is one, in the many shapes that
// servers give an error. A body of no known shape is itself the message.
func parseErrorBody(body []byte) (message string, status int) {
	var plain string
	if json.Unmarshal(body, &plain) == nil {
		return plain, 0
	}

	var list []json.RawMessage
	if json.Unmarshal(body, &list) == nil && len(list) > 0 {
		return parseErrorBody(list[0])
	}

	var object struct {
		Error   json.RawMessage `json:"error"`
		Message string          `json:"message"`
		Code    json.RawMessage `json:"code"`
	}
	if json.Unmarshal(body, &object) == nil && object.Message != "" {
		return object.Message, errorStatus(object.Code)
	}
	if len(object.Error) > 0 { // this is filled in even if another field has the wrong type
		return parseErrorBody(object.Error)
	}
	return string(body), 0
}

// errorStatus returns an error's code if that is an HTTP status of failure, and otherwise zero.
func errorStatus(code json.RawMessage) int {
	status, err := strconv.Atoi(string(code))
	if err != nil || status < 400 || status >= 600 {
		return 0
	}
	return status
}

// retryAfter returns how long the server asks its client to wait, or zero if it does not ask.
// A wait that is given as a number is at least a millisecond, so that it is not taken for none.
func retryAfter(header http.Header) time.Duration {
	if wait, err := time.ParseDuration(header.Get("retry-after-ms") + "ms"); err == nil {
		return max(wait, time.Millisecond)
	}

	value := header.Get("retry-after")
	if wait, err := time.ParseDuration(value + "s"); err == nil {
		return max(wait, time.Millisecond)
	}
	if date, err := http.ParseTime(value); err == nil {
		return time.Until(date)
	}
	return 0
}
