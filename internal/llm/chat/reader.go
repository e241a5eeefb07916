package chat

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/llm"
)

// reader gathers the pieces of a reply from its chunks.
type reader struct {
	onDelta func(llm.Delta)

	id        string
	model     string
	tags      thinkTags
	text      strings.Builder
	reasoning strings.Builder
	details   []reasoningDetail
	calls     []*partialCall
	refusal   string
	finish    string
	usage     llm.Usage
	cost      *float64

	nativeFinish string
	// shortReasoningField is true if the reasoning came as "reasoning", not as "reasoning_content".
	shortReasoningField bool
	// complete is true once a finish reason or [DONE] has been seen. Servers send either or both.
	complete bool
}

// readWhole reads an answer that is one JSON document.
func (r *reader) readWhole(body io.Reader) error {
	data, err := io.ReadAll(body)
	if err != nil {
		return err
	}
	return r.readChunk(data)
}

// readStream reads server-sent events. Lines may be of any length and end in CRLF, and an event
// counts as soon as it is whole JSON, since some servers leave out the blank line after it.
func (r *reader) readStream(body io.Reader) error {
	lines := bufio.NewReader(body)
	var event []byte
	for {
		line, readErr := lines.ReadBytes('\n')
		line = bytes.TrimSpace(line)
		if data, ok := bytes.CutPrefix(line, []byte("data:")); ok {
			event = append(event, bytes.TrimSpace(data)...)
		}
		if string(event) == "[DONE]" {
			r.complete = true
			return nil
		}

		atBlankLine := len(line) == 0 && readErr == nil
		if len(event) > 0 && (atBlankLine || json.Valid(event)) {
			if err := r.readChunk(event); err != nil {
				return err
			}
			event = event[:0]
		}

		if readErr == nil {
			continue
		}
		if readErr == io.EOF || r.complete { // a broken connection does not spoil a finished reply
			return nil
		}
		return readErr
	}
}

func (r *reader) readChunk(data []byte) error {
	var parsed chunk
	if err := json.Unmarshal(data, &parsed); err != nil {
		return fmt.Errorf("malformed event: %w", err)
	}
	if isPresent(parsed.Error) {
		return llm.Classify(0, nil, data)
	}

	if r.id == "" && r.model == "" { // They are read apart, so that a server may give them any type.
		r.id = gjson.GetBytes(data, "id").Str
		r.model = gjson.GetBytes(data, "model").Str
	}
	if len(parsed.Choices) > 0 {
		r.addChoice(&parsed.Choices[0])
	}
	if parsed.Usage != nil {
		r.usage = parsed.Usage.neutral()
		r.cost = llm.ReportedCost([]byte(gjson.GetBytes(data, "usage").Raw))
	}
	return nil
}

func (r *reader) addChoice(c *choice) {
	switch {
	case c.Delta != nil:
		r.addDelta(c.Delta)
	case c.Message != nil:
		r.addDelta(c.Message)
		r.complete = true
	}

	if c.Finish != "" {
		r.finish = c.Finish
		r.nativeFinish = c.NativeFinish
		r.complete = true
	}
	if c.Usage != nil {
		r.usage = c.Usage.neutral()
	}
}

func (r *reader) addDelta(d *delta) {
	if thought := cmp.Or(d.ReasoningContent, d.Reasoning); thought != "" {
		if r.reasoning.Len() == 0 {
			r.shortReasoningField = d.ReasoningContent == ""
		}
		r.reasoning.WriteString(thought)
		r.onDelta(llm.Delta{Text: thought, Thinking: true})
	}
	for _, detail := range d.ReasoningDetails {
		r.addDetail(detail)
	}

	r.tags.split(string(d.Content), r.emitContent)
	r.refusal += d.Refusal

	for _, piece := range d.Calls {
		r.addCallPiece(piece)
	}
	if d.LegacyCall != nil {
		r.addCallPiece(callDelta{Function: *d.LegacyCall})
	}
}

func (r *reader) addCallPiece(piece callDelta) {
	call := r.callFor(piece)
	call.add(piece)
	if grown := len(piece.Function.Arguments); grown > 0 {
		r.onDelta(llm.Delta{Tool: call.name, ArgumentBytes: grown})
	}
}

// emitContent passes on a piece of the content. A thought between tags is shown, but not kept.
func (r *reader) emitContent(piece llm.Delta) {
	if !piece.Thinking {
		r.text.WriteString(piece.Text)
	}
	r.onDelta(piece)
}

// callFor finds the call that a piece extends, or opens one. Neither index nor id can be trusted
// alone: servers leave them out, or give every call the same.
func (r *reader) callFor(piece callDelta) *partialCall {
	for _, call := range slices.Backward(r.calls) {
		if !call.matches(piece) {
			continue
		}
		if call.isEndedBy(piece) {
			break
		}
		return call
	}

	call := &partialCall{index: piece.Index}
	r.calls = append(r.calls, call)
	return call
}

// partialCall is a tool call as it grows.
type partialCall struct {
	index     *int
	id        string
	name      string
	arguments strings.Builder
	extra     json.RawMessage
}

// matches reports whether the piece has the call's index and id, as far as both of them have one.
func (c *partialCall) matches(piece callDelta) bool {
	otherIndex := piece.Index != nil && c.index != nil && *piece.Index != *c.index
	otherID := piece.ID != "" && c.id != "" && piece.ID != c.id
	return !otherIndex && !otherID
}

// isEndedBy reports whether a matching piece starts another call all the same. It does if it names
// another tool, or names the same one and opens new arguments when the call's own are whole.
func (c *partialCall) isEndedBy(piece callDelta) bool {
	if piece.Function.Name == "" || c.name == "" {
		return false
	}
	if piece.Function.Name != c.name {
		return true
	}
	opensArguments := strings.HasPrefix(string(piece.Function.Arguments), "{")
	return opensArguments && json.Valid([]byte(c.arguments.String()))
}

func (c *partialCall) add(piece callDelta) {
	c.id = cmp.Or(c.id, piece.ID)
	c.name = cmp.Or(c.name, piece.Function.Name)
	c.arguments.WriteString(string(piece.Function.Arguments))
	if isPresent(piece.Extra) {
		c.extra = piece.Extra
	}
}

// addDetail merges a piece into the last entry of reasoning_details, or starts a new entry with it.
func (r *reader) addDetail(piece reasoningDetail) {
	last := len(r.details) - 1
	if last >= 0 && r.details[last].isContinuedBy(piece) {
		r.details[last].merge(piece)
		return
	}
	r.details = append(r.details, piece)
}

// isContinuedBy reports whether a piece belongs to the entry. The pieces of an entry share its type
// and index, and one that has data is an entry by itself.
func (d reasoningDetail) isContinuedBy(piece reasoningDetail) bool {
	if d == nil || piece["data"] != nil {
		return false
	}
	return bytes.Equal(d["type"], piece["type"]) && bytes.Equal(d["index"], piece["index"])
}

// merge appends the piece's text and summary to the entry's. Its other fields replace the entry's,
// unless they are empty.
func (d reasoningDetail) merge(piece reasoningDetail) {
	for key, value := range piece {
		if string(value) == "null" || string(value) == `""` {
			continue
		}
		if key == "text" || key == "summary" {
			value = joinStrings(d[key], value)
		}
		d[key] = value
	}
}

// joinStrings concatenates two JSON strings. If either is something else, it returns the second.
func joinStrings(first, second json.RawMessage) json.RawMessage {
	var start, end string
	if json.Unmarshal(first, &start) != nil || json.Unmarshal(second, &end) != nil {
		return second
	}
	return llm.JSON(start + end)
}
