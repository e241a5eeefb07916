package chat

import (
	"strings"

	"github.com/bamboo/bamboo/internal/llm"
)

const (
	openTag  = "<think>"
	closeTag = "</think>"
	blank    = " \t\r\n"
)

// thinkTags separates a <think> block at the very start of a reply from the answer, wherever the
// chunks happen to break. Later tags are ordinary text.
type thinkTags struct {
	state tagState
	held  string // text that may yet turn out to be part of a tag
	seen  bool
}

type tagState int

const (
	atStart tagState = iota
	inThought
	afterThought
	inAnswer
)

func (t *thinkTags) split(piece string, say func(llm.Delta)) {
	t.held += piece
	if t.state == atStart {
		start := strings.TrimLeft(t.held, blank)
		if thought, ok := strings.CutPrefix(start, openTag); ok {
			t.state, t.held, t.seen = inThought, thought, true
		} else if !strings.HasPrefix(openTag, start) {
			t.state = inAnswer
		}
	}
	if t.state == inThought {
		if end := strings.Index(t.held, closeTag); end >= 0 {
			t.release(end, say)
			t.state, t.held = afterThought, t.held[len(closeTag):]
		} else if i := strings.LastIndexByte(t.held, '<'); i >= 0 && strings.HasPrefix(closeTag, t.held[i:]) {
			t.release(i, say)
		} else {
			t.flush(say)
		}
	}
	if t.state == afterThought {
		if t.held = strings.TrimLeft(t.held, blank); t.held != "" {
			t.state = inAnswer
		}
	}
	if t.state == inAnswer {
		t.flush(say)
	}
}

func (t *thinkTags) flush(say func(llm.Delta)) { t.release(len(t.held), say) }

func (t *thinkTags) release(n int, say func(llm.Delta)) {
	if n > 0 {
		say(llm.Delta{Text: t.held[:n], Thinking: t.state == inThought})
		t.held = t.held[n:]
	}
}
