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

	"github.com/bamboo/bamboo/internal/llm"
)

// reader assembles a reply from chunks.
type reader struct {
	onDelta func(llm.Delta)

	tags      thinkTags
	text      strings.Builder
	reasoning strings.Builder
	shortName bool // reasoning came as "reasoning", not "reasoning_content"
	details   []reasoningDetail
	calls     []*partialCall
	refusal   string
	finish    string
	usage     llm.Usage
	complete  bool // a finish reason or [DONE] was seen; servers send either or both
}

type partialCall struct {
	index     *int
	id, name  string
	arguments strings.Builder
	extra     json.RawMessage
}

// stream reads server-sent events. Lines may be of any length and end in CRLF, and an event counts
// as soon as it is whole JSON, since some servers leave out the blank line after it.
func (r *reader) stream(body io.Reader) error {
	lines := bufio.NewReader(body)
	var event []byte
	for {
		line, err := lines.ReadBytes('\n')
		line = bytes.TrimSpace(line)
		data, isData := bytes.CutPrefix(line, []byte("data:"))
		if isData {
			event = append(event, bytes.TrimSpace(data)...)
		}
		if string(event) == "[DONE]" {
			r.complete = true
			return nil
		}
		if len(event) > 0 && (len(line) == 0 && err == nil || json.Valid(event)) {
			if err := r.read(event); err != nil {
				return err
			}
			event = event[:0]
		}
		if err == io.EOF || err != nil && r.complete {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (r *reader) read(data []byte) error {
	var c chunk
	if err := json.Unmarshal(data, &c); err != nil {
		return fmt.Errorf("malformed event: %w", err)
	}
	if len(c.Error) > 0 && string(c.Error) != "null" {
		return llm.Classify(0, nil, data)
	}
	if len(c.Choices) > 0 {
		choice := c.Choices[0]
		if d := cmp.Or(choice.Delta, choice.Message); d != nil {
			r.add(d)
		}
		r.finish = cmp.Or(choice.Finish, r.finish)
		r.complete = r.complete || r.finish != "" || choice.Delta == nil && choice.Message != nil
		c.Usage = cmp.Or(c.Usage, choice.Usage)
	}
	if c.Usage != nil {
		r.usage = c.Usage.neutral()
	}
	return nil
}

func (r *reader) add(d *delta) {
	if thought := cmp.Or(d.ReasoningContent, d.Reasoning); thought != "" {
		if r.reasoning.Len() == 0 {
			r.shortName = d.ReasoningContent == ""
		}
		r.reasoning.WriteString(thought)
		r.onDelta(llm.Delta{Text: thought, Thinking: true})
	}
	r.tags.split(string(d.Content), r.say)
	r.refusal += d.Refusal
	for _, detail := range d.ReasoningDetails {
		r.addDetail(detail)
	}
	if d.LegacyCall != nil {
		d.Calls = append(d.Calls, callDelta{Function: *d.LegacyCall})
	}
	for _, piece := range d.Calls {
		call := r.callFor(piece)
		call.id, call.name = cmp.Or(call.id, piece.ID), cmp.Or(call.name, piece.Function.Name)
		call.arguments.WriteString(string(piece.Function.Arguments))
		if len(piece.Extra) > 0 && string(piece.Extra) != "null" {
			call.extra = piece.Extra
		}
	}
}

func (r *reader) say(d llm.Delta) {
	if !d.Thinking {
		r.text.WriteString(d.Text)
	}
	r.onDelta(d)
}

// callFor finds the call that a piece extends, or opens one. Neither index nor id can be trusted
// alone: servers leave them out, or give every call the same.
func (r *reader) callFor(piece callDelta) *partialCall {
	for _, call := range slices.Backward(r.calls) {
		if piece.Index != nil && call.index != nil && *piece.Index != *call.index ||
			piece.ID != "" && call.id != "" && piece.ID != call.id {
			continue
		}
		startsAnother := piece.Function.Name != "" && call.name != "" &&
			(piece.Function.Name != call.name ||
				strings.HasPrefix(string(piece.Function.Arguments), "{") && json.Valid([]byte(call.arguments.String())))
		if !startsAnother {
			return call
		}
		break
	}
	r.calls = append(r.calls, &partialCall{index: piece.Index})
	return r.calls[len(r.calls)-1]
}

// addDetail joins the streamed pieces of one entry, which share its type and index.
func (r *reader) addDetail(piece reasoningDetail) {
	var last reasoningDetail
	if len(r.details) > 0 {
		last = r.details[len(r.details)-1]
	}
	if last == nil || piece["data"] != nil || !bytes.Equal(last["type"], piece["type"]) || !bytes.Equal(last["index"], piece["index"]) {
		r.details = append(r.details, piece)
		return
	}
	for key, value := range piece {
		var before, more string
		switch {
		case string(value) == "null" || string(value) == `""`:
		case (key == "text" || key == "summary") && json.Unmarshal(last[key], &before) == nil && json.Unmarshal(value, &more) == nil:
			last[key] = llm.JSON(before + more)
		default:
			last[key] = value
		}
	}
}

func (r *reader) reply(req *llm.Request, c *Client) (*llm.Reply, error) {
	r.tags.flush(r.say)
	stop, known := stops[strings.ToLower(r.finish)]
	if !known {
		return nil, llm.UnknownStop(r.finish)
	}
	m := &llm.Message{Role: llm.Assistant}
	m.AddText(r.text.String())
	for _, call := range r.calls {
		req.AddCall(m, call.id, call.name, call.arguments.String())
	}
	switch {
	case r.refusal != "":
		stop = llm.StopRefusal
	case stop == llm.StopMaxTokens && len(m.Parts)+len(m.Calls)+r.reasoning.Len()+r.usage.Output == 0 && !r.tags.seen:
		stop = llm.StopOverflow // no room for a single token
	}
	m.Native = &llm.Native{Origin: c.origin, Items: []json.RawMessage{llm.JSON(r.native(c.assistant(m, llm.Form{Native: true})))}}
	return &llm.Reply{Message: m, Stop: stop, Detail: r.refusal, Usage: r.usage}, nil
}

// native puts the reasoning back into said, under the names that it came with.
func (r *reader) native(said message) message {
	switch thought := r.reasoning.String(); {
	case len(r.details) > 0:
		for _, detail := range r.details {
			said.ReasoningDetails = append(said.ReasoningDetails, llm.JSON(detail))
		}
	case r.shortName:
		said.Reasoning = thought
	case thought != "":
		said.ReasoningContent = &thought
	}
	for i, call := range r.calls {
		said.Calls[i].Extra = call.extra
	}
	return said
}

var stops = map[string]llm.Stop{
	"":                              llm.StopEnd,
	"stop":                          llm.StopEnd,
	"eos":                           llm.StopEnd,
	"end_turn":                      llm.StopEnd,
	"tool_calls":                    llm.StopEnd,
	"function_call":                 llm.StopEnd,
	"length":                        llm.StopMaxTokens,
	"model_context_window_exceeded": llm.StopOverflow,
	"content_filter":                llm.StopRefusal,
}
