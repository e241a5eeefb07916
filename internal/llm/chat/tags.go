package chat

import (
	"strings"

	"github.com/bamboo/bamboo/internal/llm"
)

const (
	openTag    = "<think>"
	closeTag   = "</think>"
	whitespace = " \t\r\n"
)

// thinkTags separates a <think> block at the very start of a reply from the answer, wherever the
// chunks happen to break. The closing tag may come alone, if the prompt held the other. Later tags are ordinary text.
type thinkTags struct {
	state tagState
	held  string // text that may yet turn out to be part of a tag
	seen  bool   // the reply opened with a tag
}

type tagState int

const (
	atStart      tagState = iota // it is not yet known whether the reply opens with a tag
	inThought                    // between the tags
	afterThought                 // in the whitespace after the closing tag
	inAnswer
)

// split takes the next piece of a reply, and emits all that is now known to be thought or answer.
// One piece may pass through every state.
func (t *thinkTags) split(piece string, emit func(llm.Delta)) {
	t.held += piece
	if t.state == atStart {
		t.readStart()
	}
	if t.state == inThought {
		t.readThought(emit)
	}
	if t.state == afterThought {
		t.skipWhitespace()
	}
	if t.state == inAnswer {
		t.flush(emit)
	}
}

func (t *thinkTags) readStart() {
	start := strings.TrimLeft(t.held, whitespace)
	if thought, ok := strings.CutPrefix(start, openTag); ok {
		t.state = inThought
		t.held = thought
		t.seen = true
		return
	}

	if answer, ok := strings.CutPrefix(start, closeTag); ok {
		t.state = afterThought
		t.held = answer
		t.seen = true
		return
	}

	mayBecomeTag := strings.HasPrefix(openTag, start) || strings.HasPrefix(closeTag, start)
	if !mayBecomeTag {
		t.state = inAnswer
	}
}

func (t *thinkTags) readThought(emit func(llm.Delta)) {
	if end := strings.Index(t.held, closeTag); end >= 0 {
		t.release(end, emit)
		t.held = strings.TrimPrefix(t.held, closeTag)
		t.state = afterThought
		return
	}

	// Hold back an ending that the next piece may complete into the closing tag.
	if start := strings.LastIndexByte(t.held, '<'); start >= 0 && strings.HasPrefix(closeTag, t.held[start:]) {
		t.release(start, emit)
		return
	}
	t.flush(emit)
}

func (t *thinkTags) skipWhitespace() {
	t.held = strings.TrimLeft(t.held, whitespace)
	if t.held != "" {
		t.state = inAnswer
	}
}

// flush emits all the text that is held. It must be called when the reply ends.
func (t *thinkTags) flush(emit func(llm.Delta)) {
	t.release(len(t.held), emit)
}

// release emits the first n bytes of the text that is held.
func (t *thinkTags) release(n int, emit func(llm.Delta)) {
	if n == 0 {
		return
	}
	emit(llm.Delta{Text: t.held[:n], Thinking: t.state == inThought})
	t.held = t.held[n:]
}
