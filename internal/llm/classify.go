package llm

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/text"
)

// maxErrorMessage is how many bytes of a provider's message are shown.
const maxErrorMessage = 1000

// Classify reads a provider's error, by the table in [refusals]. Status is zero for one that came inside a stream.
func Classify(status int, header http.Header, body []byte) *Error {
	answer, message := readErrorAnswer(status, header, body)
	failure := &Error{
		Status:     status,
		Message:    cmp.Or(message, http.StatusText(status), "the server reported an error with no message"),
		RetryAfter: answer.retryAfter,
	}
	for _, row := range answer.fittingRows() {
		failure.Fault = row.fault
		failure.remedies = append(failure.remedies, row.remedies...)
		failure.guesses = append(failure.guesses, row.guesses...)
	}

	switch failure.Fault {
	case FaultRateLimit, FaultBadCall:
		failure.Retryable = true
	case FaultOther:
		failure.Retryable = answer.isTransient()
		failure.Unexplained = answer.blamesRequest()
	}
	if shouldRetry, err := strconv.ParseBool(header.Get("x-should-retry")); err == nil {
		failure.Retryable = shouldRetry
	}
	return failure
}

// errorAnswer is the evidence from which a fault is told.
type errorAnswer struct {
	status int
	// words are all that the body says, in lower case, since servers nest codes and wording differently.
	words      string
	retryAfter time.Duration
}

// readErrorAnswer also returns the message, fit to be printed.
func readErrorAnswer(status int, header http.Header, body []byte) (errorAnswer, string) {
	message, statusInBody := parseErrorBody(body)

	words := string(body)
	var document any
	if json.Unmarshal(body, &document) == nil {
		words = strings.Join(stringsIn(document), "\n")
	}
	answer := errorAnswer{
		status:     cmp.Or(status, statusInBody),
		words:      strings.ToLower(words),
		retryAfter: cmp.Or(waitInHeader(header), waitInBody(body)),
	}
	return answer, text.Clip(text.OneLine(text.Valid(message)), maxErrorMessage)
}

// stringsIn returns the strings of a JSON value, less those that repeat the request or the reply.
func stringsIn(value any) []string {
	var found []string
	switch value := value.(type) {
	case string:
		found = append(found, value)
	case []any:
		for _, item := range value {
			found = append(found, stringsIn(item)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if key != "input" && key != "failed_generation" {
				found = append(found, stringsIn(value[key])...)
			}
		}
	}
	return found
}

// fittingRows returns the first row that fits. If that has no fault, the others with none that fit come too.
func (a errorAnswer) fittingRows() []refusal {
	var rows []refusal
	for _, row := range refusals() {
		switch {
		case !a.fits(row):
		case row.fault == FaultOther:
			rows = append(rows, row)
		case len(rows) == 0:
			return []refusal{row}
		}
	}
	return rows
}

func (a errorAnswer) fits(row refusal) bool {
	if row.only != nil && !row.only(a) {
		return false
	}
	fitsAll := len(row.statuses) == 0 && len(row.phrases) == 0
	return fitsAll || slices.Contains(row.statuses, a.status) || a.mentions(row.phrases...)
}

// isTransient reports whether an error of no particular fault may pass if the request is repeated.
func (a errorAnswer) isTransient() bool {
	if a.status == 0 {
		return !a.mentions("invalid_", "unsupported_", "data_residency")
	}
	return a.status == http.StatusRequestTimeout || a.status == http.StatusConflict || a.status >= 500
}

// mayBlameRequest reports whether the status leaves it open that something in the request was at fault. Local
// servers answer a bad request with 500, and a stream gives no status.
func (a errorAnswer) mayBlameRequest() bool {
	switch a.status {
	case 0, http.StatusBadRequest, http.StatusUnsupportedMediaType, http.StatusUnprocessableEntity:
		return true
	default:
		return a.status == http.StatusInternalServerError
	}
}

func (a errorAnswer) blamesRequest() bool {
	return a.mayBlameRequest() && !a.isTransient()
}

// mayBeAboutMoney rules out what merely mentions money, such as a rate limit that advertises a dearer plan.
func (a errorAnswer) mayBeAboutMoney() bool {
	willPass := a.retryAfter > 0 || a.status >= 500 || a.mentions("rate limit", "per minute")
	return !willPass && a.status != http.StatusNotFound
}

// mentions reports whether the body holds any of the phrases.
func (a errorAnswer) mentions(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(a.words, phrase) })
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
		Error    json.RawMessage `json:"error"`
		Message  string          `json:"message"`
		Code     json.RawMessage `json:"code"`
		Metadata json.RawMessage `json:"metadata"`
	}
	if json.Unmarshal(body, &object) == nil && object.Message != "" {
		return object.Message + upstreamMessage(object.Metadata), errorStatus(object.Code)
	}
	if len(object.Error) > 0 { // this is filled in even if another field has the wrong type
		return parseErrorBody(object.Error)
	}
	return string(body), 0
}

// upstreamMessage continues a message of OpenRouter's with that of the provider behind it, if there is one.
func upstreamMessage(metadata []byte) string {
	raw := gjson.GetBytes(metadata, "raw").String()
	if raw == "" {
		return ""
	}
	message, _ := parseErrorBody([]byte(raw))
	return ": " + message
}

// errorStatus returns an error's code if that is an HTTP status of failure, and otherwise zero.
func errorStatus(code json.RawMessage) int {
	status, err := strconv.Atoi(string(code))
	if err != nil || status < 400 || status >= 600 {
		return 0
	}
	return status
}
