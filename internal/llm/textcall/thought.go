package textcall

import "strings"

const (
	thinkOpener = "<think>"
	thinkCloser = "</think>"
)

// DropStrayThought returns a reply without a closing </think> that nothing opened, and without the thought before
// it. Servers leave one when the prompt's template held the opening tag. It counts at the very start of a reply,
// or on a line of its own that is outside code and has more after it.
func DropStrayThought(reply string) string {
	before, after, found := strings.Cut(reply, thinkCloser)
	if !found {
		return reply
	}
	answer := strings.TrimLeft(after, whitespace)
	if strings.TrimSpace(before) == "" {
		return answer
	}

	ownLine := strings.HasSuffix(before, "\n") && strings.HasPrefix(strings.TrimPrefix(after, "\r"), "\n")
	inFence := strings.Count(before, "```")%2 == 1
	if !ownLine || inFence || answer == "" || strings.Contains(before, thinkOpener) || endsInsideCall(before) {
		return reply
	}
	return answer
}

// endsInsideCall reports whether s stops inside the tags of an argument, whose value may hold anything.
func endsInsideCall(s string) bool {
	opened := strings.Count(s, "parameter=") + strings.Count(s, "parameter name=") + strings.Count(s, "<arg_value>")
	closed := strings.Count(s, "parameter>") + strings.Count(s, "</arg_value>")
	return opened > closed || strings.Count(s, gemmaQuote)%2 == 1
}

// skipThought returns what follows a <think> block at the start of a reply, where a call is only a draft. If
// nothing follows, the call that the thought ends with is what the model had to say.
func skipThought(reply string) string {
	thought, opened := strings.CutPrefix(strings.TrimLeft(reply, whitespace), thinkOpener)
	if !opened {
		return reply
	}
	thought, said, _ := strings.Cut(thought, thinkCloser)
	if strings.TrimSpace(said) == "" {
		return CallsInThought(thought)
	}
	return said
}

// CallsInThought returns the markup with which a thought ends, or "". A model may begin its call before it has
// closed its thought, and the reply is then empty.
func CallsInThought(thought string) string {
	s := newScanner(thought, nil, Setting{})
	for s.findNext() {
		start := s.at
		switch {
		case s.text[start] == '`':
			s.readCode()
		case !startsWithMarker(s.rest()):
			s.at++
		default:
			earlier := len(s.calls)
			_, problem := s.markup()
			if problem == nil && len(s.calls) > earlier && s.atEnd() {
				return thought[start:]
			}
		}
	}
	return ""
}
