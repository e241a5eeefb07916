package textcall

import "strings"

// bareCallStart matches the first bytes of a reply that may be a call without markup.
var bareCallStart = pattern(`^[\[{\s]*"(name|tool|tool_name|function|arguments|parameters|type|id)"|^\[\s*[\w.-]+\(`)

// Stream decides how much of a reply can be shown while it arrives. It drops a </think> at the start, and holds
// back everything from the first sign of a call, until the whole reply can be read.
type Stream struct {
	// WatchForCalls is false if no tools are on offer.
	WatchForCalls bool

	state streamState
	held  []byte
	// afterThought is true once a </think> has been dropped, and so the white space after it is too.
	afterThought bool
}

type streamState int

const (
	atStart streamState = iota
	inProse
	holding
)

// Add takes the next piece of a reply, and returns the text that may now be shown.
func (s *Stream) Add(piece string) string {
	s.held = append(s.held, piece...)
	if s.state == atStart && strings.TrimSpace(piece) != "" {
		s.readStart()
	}
	if s.state != inProse {
		return ""
	}

	pending := string(s.held)
	shown := len(pending)
	if s.WatchForCalls {
		shown = s.findMarker(pending)
	}
	s.held = s.held[shown:]
	return pending[:shown]
}

// Held returns the text that has not been shown.
func (s *Stream) Held() string { return string(s.held) }

func (s *Stream) readStart() {
	start := strings.TrimLeft(string(s.held), whitespace)
	if after, stray := strings.CutPrefix(start, thinkCloser); stray && !s.afterThought {
		s.afterThought = true
		start = strings.TrimLeft(after, whitespace)
	}
	if s.afterThought {
		s.held = []byte(start)
	}

	// This many bytes hold the first key of an object, or a tool's name.
	const enough = 80
	mayBeBare := s.WatchForCalls && start != "" && (start[0] == '{' || start[0] == '[')
	switch {
	case mayBeBare && bareCallStart().MatchString(start):
		s.state = holding
	case mayBeBare && len(start) < enough, strings.HasPrefix(thinkCloser, start):
	default:
		s.state = inProse
	}
}

// findMarker returns where the text has a marker, or an ending that may become one, or else its length.
func (s *Stream) findMarker(text string) int {
	for at := range len(text) {
		if strings.IndexByte(markerStarts, text[at]) < 0 {
			continue
		}
		for marker := range markers {
			inText, inToken := commonPrefix(text[at:], marker)
			if inToken == len(marker) {
				s.state = holding
				return at
			}
			if at+inText == len(text) {
				return at
			}
		}
	}
	return len(text)
}
