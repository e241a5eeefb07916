package llm

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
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
	m := r.Messages[i]
	if len(m.Results) > 0 && i > 0 {
		m = r.Messages[i-1]
	}
	return Form{Native: m.Native != nil && m.Native.Origin == origin, TextOnly: r.TextOnly}
}

// Encode returns the wire items of the request's messages, calling encode for those not yet cached.
func (r *Request) Encode(origin string, encode func(*Message, Form) []json.RawMessage) []json.RawMessage {
	items := make([]json.RawMessage, 0, len(r.Messages)+1)
	for i, m := range r.Messages {
		if form := r.Form(origin, i); m.wire.origin != origin || m.wire.form != form {
			m.wire = encoded{origin, form, encode(m, form)}
		}
		items = append(items, m.wire.items...)
	}
	return items
}

// Body is a request's JSON in pieces, which are sent without being joined, so that a step copies no history.
type Body [][]byte

// NewBody encodes the non-empty object head with one more field, an array of items that are already JSON.
func NewBody(head any, field string, items []json.RawMessage) Body {
	object, comma := JSON(head), []byte(",")
	body := append(make(Body, 0, 2*len(items)+2), append(object[:len(object)-1], `,"`+field+`":[`...))
	for i, item := range items {
		if i > 0 {
			body = append(body, comma)
		}
		body = append(body, item)
	}
	return append(body, []byte("]}"))
}

// Fill makes it the body of an HTTP request.
func (b Body) Fill(req *http.Request) {
	req.ContentLength = 0
	for _, piece := range b {
		req.ContentLength += int64(len(piece))
	}
	req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(new(net.Buffers(slices.Clone(b)))), nil }
	req.Body, _ = req.GetBody()
}

// Parts returns the message's parts, with a note in place of each image if the model cannot see.
func (f Form) Parts(m *Message) []Part {
	parts := slices.Clone(m.Parts)
	for i, p := range parts {
		if p.Image != nil && f.TextOnly {
			parts[i] = Part{Text: "[An image was left out: this model reads only text.]"}
		}
	}
	return parts
}

// ID returns a call id as it should be sent. One from another model is replaced, the same way
// each time, if some provider would refuse it.
func (f Form) ID(id string) string {
	if f.Native || isWord(id, 40) {
		return id
	}
	sum := sha256.Sum256([]byte(id))
	return "call_" + hex.EncodeToString(sum[:12])
}

// Name returns a tool name that every provider accepts in a history, even if a model made it up.
func Name(name string) string {
	if isWord(name, 64) {
		return name
	}
	return "invalid_tool_name"
}

func isWord(s string, limit int) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	return s != "" && len(s) <= limit && strings.Trim(s, letters) == ""
}

// AddCall appends a call to reply and returns it. It keeps the provider's id unless that is
// missing or already used in the conversation, as some servers' ids are.
func (r *Request) AddCall(reply *Message, id, name, arguments string) Call {
	taken := func(m *Message) bool {
		return slices.ContainsFunc(m.Calls, func(c Call) bool { return c.ID == id })
	}
	if id == "" || taken(reply) || slices.ContainsFunc(r.Messages, taken) {
		id = "call_" + rand.Text()
	}
	call := NewCall(id, name, arguments)
	reply.Calls = append(reply.Calls, call)
	return call
}
