// Package llm is the vendor-neutral model layer: messages, the Client interface, what is known
// of each model, and the HTTP transport and error classification that the protocols share.
package llm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/text"
)

// Role says who wrote a message.
type Role string

// The two sides of a conversation. Tool results travel in user messages.
const (
	User      Role = "user"
	Assistant Role = "assistant"
)

// Message is one turn of a conversation. It must not change once it has been sent:
// providers bind reasoning to everything before it, and its wire form is cached.
type Message struct {
	Role    Role     `json:"role"`
	Kind    Kind     `json:"kind,omitempty"`
	Results []Result `json:"results,omitempty"` // one for each call of the last reply; sent before Parts
	Parts   []Part   `json:"parts,omitempty"`
	Calls   []Call   `json:"calls,omitempty"`
	Native  *Native  `json:"native,omitempty"`

	wire encoded
	// page is nil unless a page has started with this message.
	page *page
}

// Kind tells apart the user messages that are treated specially, for instance by compaction.
type Kind string

// The kinds. Tool results and bamboo's own remarks have none.
const (
	KindRequest Kind = "request" // the user's own words
	KindSummary Kind = "summary" // a summary of the history that was compacted
	KindCheck   Kind = "check"   // the report of a verify command that failed
)

// Neutral returns a copy of the message without its native form, and so without reasoning.
func (m *Message) Neutral() *Message {
	return &Message{
		Role:    m.Role,
		Kind:    m.Kind,
		Results: m.Results,
		Parts:   m.Parts,
		Calls:   m.Calls,
	}
}

// Native is a reply as its provider sent it, reasoning included. It is replayed to the model that
// made it; any other model gets the message's neutral fields, which hold no reasoning.
type Native struct {
	Origin string            `json:"origin"`
	Items  []json.RawMessage `json:"items"`
}

// Part is a piece of text or an image.
type Part struct {
	Text  string `json:"text,omitempty"`
	Image *Image `json:"image,omitempty"`
	// Phase is what a reply's text is for, where the protocol says: [Commentary], or "final_answer".
	Phase string `json:"phase,omitempty"`
}

// Commentary is the phase of what a model says along the way.
const Commentary = "commentary"

// Call is a model's request to run a tool.
type Call struct {
	ID    string          `json:"id"`
	Name  string          `json:"name"`
	Input json.RawMessage `json:"input"` // always an object
	// Malformed holds arguments that were not a JSON object, or were nested too deep. Input is then empty, since
	// servers refuse a history that repeats them.
	Malformed string `json:"malformed,omitempty"`
}

// Result answers a [Call].
type Result struct {
	CallID  string `json:"call_id"`
	Text    string `json:"text"`
	IsError bool   `json:"is_error,omitempty"`
}

// Say returns a message of plain text.
func Say(role Role, text string) *Message {
	return &Message{Role: role, Parts: []Part{{Text: text}}}
}

// Text joins the message's text parts.
func (m *Message) Text() string {
	var texts []string
	for _, part := range m.Parts {
		if part.Text != "" {
			texts = append(texts, part.Text)
		}
	}
	return strings.Join(texts, "\n\n")
}

// Answer is the text without its commentary, unless that is all there is.
func (m *Message) Answer() string {
	isCommentary := func(part Part) bool { return part.Phase == Commentary }
	final := Message{Parts: slices.DeleteFunc(slices.Clone(m.Parts), isCommentary)}
	return cmp.Or(final.Text(), m.Text())
}

// HasThoughts reports whether the message's native form may hold reasoning, by the names that the protocols give it.
func (m *Message) HasThoughts() bool {
	return m.Native != nil && slices.ContainsFunc(m.Native.Items, func(item json.RawMessage) bool {
		return bytes.Contains(item, []byte(`signature":`)) || bytes.Contains(item, []byte(`"reasoning`))
	})
}

// HasImage reports whether any part is an image.
func (m *Message) HasImage() bool {
	return slices.ContainsFunc(m.Parts, func(part Part) bool { return part.Image != nil })
}

// WithImagesAs returns a neutral copy of the message, with another part in place of each image.
func (m *Message) WithImagesAs(replace func(*Image) Part) *Message {
	changed := m.Neutral()
	changed.Parts = slices.Clone(m.Parts)
	for i, part := range changed.Parts {
		if part.Image != nil {
			changed.Parts[i] = replace(part.Image)
		}
	}
	return changed
}

// AddText appends a text part unless it is blank, which providers refuse.
func (m *Message) AddText(text string) {
	if strings.TrimSpace(text) != "" {
		m.Parts = append(m.Parts, Part{Text: text})
	}
}

// NewCall builds a call from arguments as a model wrote them. Empty arguments read as {}.
func NewCall(id, name, arguments string) Call {
	call := Call{ID: id, Name: name, Input: json.RawMessage("{}")}

	arguments = strings.ToValidUTF8(strings.TrimSpace(arguments), "\ufffd")
	if arguments == "" || arguments == "null" {
		return call
	}

	if text.TooDeep([]byte(arguments)) {
		call.Malformed = arguments
		return call
	}

	var compact bytes.Buffer
	err := json.Compact(&compact, []byte(arguments))
	if err != nil || arguments[0] != '{' {
		call.Malformed = arguments
		return call
	}

	// Decoding and encoding each string again replaces lone surrogates, which providers refuse.
	call.Input = text.MapJSON(compact.Bytes(), func(s string) string { return s })
	return call
}

// JSON encodes a value that is known to be encodable, leaving <, > and & as they are.
func JSON(v any) json.RawMessage {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		panic(err)
	}
	return bytes.TrimSuffix(buf.Bytes(), []byte("\n"))
}
