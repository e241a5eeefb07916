package llm

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/text"
)

// These are the longest names that every provider accepts, in bytes.
const (
	maxCallID   = 40
	maxToolName = 64
)

// Form says how a message is to be put on the wire.
type Form struct {
	// Native is true for a reply that goes back to the model that made it, and for its results.
	Native   bool
	TextOnly bool
}

// encoded caches a message's wire form, so that a long history is encoded once and not at every step.
type encoded struct {
	origin string
	form   Form
	items  []json.RawMessage
}

// Form returns the form in which the model at origin gets the request's i-th message.
func (r *Request) Form(origin string, i int) Form {
	// Results take the form of the reply that they answer, so that the ids on both sides agree.
	message := r.Messages[i]
	if len(message.Results) > 0 && i > 0 {
		message = r.Messages[i-1]
	}
	return Form{
		Native:   message.Native != nil && message.Native.Origin == origin && !r.Quirks.NoNativeForms,
		TextOnly: r.TextOnly,
	}
}

// Encode returns the wire items of the request's messages, calling encode for those not yet cached. The items of old
// messages may come already joined by commas. Those of the last two user messages, and of all that follow, never do.
func (r *Request) Encode(origin string, encode func(*Message, Form) []json.RawMessage) []json.RawMessage {
	var items []json.RawMessage
	next := 0
	for end := r.startOfRecent(); next+pageSize <= end; next += pageSize {
		if joined := r.pageAt(next, origin, encode).joined; len(joined) > 0 {
			items = append(items, joined)
		}
	}
	for ; next < len(r.Messages); next++ {
		items = append(items, r.itemsOf(next, origin, encode)...)
	}
	return items
}

// itemsOf returns the cached wire items of the i-th message.
func (r *Request) itemsOf(i int, origin string, encode func(*Message, Form) []json.RawMessage) []json.RawMessage {
	message := r.Messages[i]
	form := r.Form(origin, i)
	if message.wire.origin != origin || message.wire.form != form {
		message.wire = encoded{origin: origin, form: form}
		for _, item := range encode(message, form) {
			// An item may repeat whatever a server sent.
			message.wire.items = append(message.wire.items, text.Parsable(item))
		}
	}
	return message.wire.items
}

// Parts returns the message's parts, with a note in place of each image if the model cannot see.
func (f Form) Parts(m *Message) []Part {
	parts := slices.Clone(m.Parts)
	for i, part := range parts {
		if part.Image != nil && f.TextOnly {
			parts[i] = Part{Text: text.ImageLeftOut.With()}
		}
	}
	return parts
}

// ID returns a call id as it should be sent. One from another model is replaced, the same way
// each time, if some provider would refuse it.
func (f Form) ID(id string) string {
	if f.Native || isIdentifier(id, maxCallID) {
		return id
	}
	sum := sha256.Sum256([]byte(id))
	return "call_" + hex.EncodeToString(sum[:12])
}

// WireToolName returns a tool name that every provider accepts in a history, even if a model made it up.
func WireToolName(name string) string {
	if isIdentifier(name, maxToolName) {
		return name
	}
	return "invalid_tool_name"
}

// isIdentifier reports whether s is 1 to maxLength ASCII letters, digits, underscores and hyphens.
func isIdentifier(s string, maxLength int) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	return s != "" && len(s) <= maxLength && strings.Trim(s, allowed) == ""
}

// AddCall appends a call to reply and returns it. It keeps the provider's id unless that is
// missing or already used in the conversation, as some servers' ids are.
func (r *Request) AddCall(reply *Message, id, name, arguments string) Call {
	if id == "" || reply.hasCall(id) || hasCall(r.Messages, id) {
		id = "call_" + rand.Text()
	}

	call := NewCall(id, name, arguments)
	reply.Calls = append(reply.Calls, call)
	return call
}

func hasCall(messages []*Message, id string) bool {
	for len(messages) > 0 {
		found := messages[0].hasCall(id)
		searched := 1
		if page := messages[0].page; page.opens(messages) {
			found = page.callIDs[id]
			searched = pageSize
		}
		if found {
			return true
		}
		messages = messages[searched:]
	}
	return false
}

func (m *Message) hasCall(id string) bool {
	return slices.ContainsFunc(m.Calls, func(call Call) bool { return call.ID == id })
}
