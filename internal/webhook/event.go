package webhook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"strings"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
)

// Decode returns a request's event as JSON: the body if it is that, the fields of a form, or else the body as a string.
// The content counts for more than its declared type, since curl calls everything a form.
func Decode(header http.Header, body []byte) (json.RawMessage, error) {
	content, err := text.Clean(body)
	if err != nil {
		return nil, fmt.Errorf("the body cannot be read: %w; send JSON, a form or text", err)
	}
	trimmed := strings.TrimSpace(content)
	mediaType, _, _ := mime.ParseMediaType(header.Get("Content-Type")) // One that is malformed names no type.
	isDeclaredJSON := strings.HasSuffix(mediaType, "json")

	switch {
	case trimmed == "":
		return json.RawMessage("{}"), nil
	case isDeclaredJSON || json.Valid([]byte(trimmed)), trimmed[0] == '{' && mediaType != "text/plain":
		return decodeJSON(trimmed)
	case mediaType == "application/x-www-form-urlencoded" && strings.Contains(trimmed, "="):
		return decodeForm(trimmed)
	default:
		return llm.JSON(content), nil
	}
}

func decodeJSON(content string) (json.RawMessage, error) {
	if text.TooDeep([]byte(content)) {
		return nil, fmt.Errorf("the body cannot be read: %w", text.ErrTooDeep)
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(content)); err != nil {
		return nil, fmt.Errorf("the body is not JSON: %w", err)
	}
	return compact.Bytes(), nil
}

func decodeForm(content string) (json.RawMessage, error) {
	form, err := url.ParseQuery(content)
	if err != nil {
		return nil, errors.New("the body is not a form; encode its values, or send it as text/plain")
	}
	// GitHub and Slack can both wrap their JSON in a form.
	if len(form) == 1 && form.Has("payload") {
		return decodeJSON(text.Valid(form.Get("payload")))
	}

	fields := map[string]string{}
	for name := range form {
		fields[name] = form.Get(name)
	}
	return llm.JSON(fields), nil
}

// slackEnvelope is the part of Slack's events that is about their delivery.
type slackEnvelope struct {
	Type      string `json:"type"`
	Challenge string `json:"challenge"`
	EventID   string `json:"event_id"`
}

func readSlackEnvelope(event json.RawMessage) slackEnvelope {
	var envelope slackEnvelope
	_ = json.Unmarshal(event, &envelope) // An event of another shape has none.
	return envelope
}

// Challenge returns the text that the sender wants back, if the event only tests the address.
func (s Scheme) Challenge(event json.RawMessage) (string, bool) {
	if s != Slack {
		return "", false
	}
	envelope := readSlackEnvelope(event)
	return envelope.Challenge, envelope.Type == "url_verification"
}

// Kind returns what the sender calls the event, if it says that outside the body.
func (s Scheme) Kind(header http.Header) string {
	if s != GitHub {
		return ""
	}
	return text.Valid(header.Get("X-GitHub-Event"))
}

// DeliveryID returns what stays the same when the sender tries an event again. It is empty if nothing does.
func (s Scheme) DeliveryID(header http.Header, event json.RawMessage) string {
	switch s {
	case GitHub:
		return cmp.Or(header.Get("X-GitHub-Delivery"), header.Get("X-Hub-Signature-256"))
	case Slack:
		return cmp.Or(readSlackEnvelope(event).EventID, header.Get("X-Slack-Signature"))
	case Standard:
		return header.Get("webhook-id")
	default:
		return header.Get("Idempotency-Key")
	}
}
