package secret

import (
	"slices"
	"strings"
)

// maxFoundValues bounds the work of masking, which looks for each value in turn.
const maxFoundValues = 10_000

// found holds the found secrets. None is ever forgotten, since a value that has left its file may still be good.
type found struct {
	values map[foundValue]bool
	// keyLines are the lines of private keys, by their last minKeyLine bytes.
	keyLines map[string]string
}

// foundValue is a secret on one line, and where it is masked. With neither a name nor a user, that is everywhere.
type foundValue struct {
	text string
	// name limits it to where it is given to that name, as in NAME=text or "NAME": "text".
	name string
	// user limits it to an address, in which it comes between this text and an @.
	user string
}

func (s *Set) addFound(values []foundValue) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.found.values == nil {
		s.found.values = map[foundValue]bool{}
	}
	for _, value := range values {
		if len(s.found.values) < maxFoundValues {
			s.found.values[value] = true
		}
	}
}

// addKeys marks the lines of the private keys in content, so that they are known without their first line.
func (s *Set) addKeys(content string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.found.keyLines == nil {
		s.found.keyLines = map[string]string{}
	}
	for _, at := range keyBodies(content) {
		if at.end-at.start >= minKeyLine {
			s.found.keyLines[content[at.end-minKeyLine:at.end]] = strings.Clone(content[at.start:at.end])
		}
	}
}

func (f *found) spansIn(content string) []span {
	spans := slices.Concat(keyBodies(content), f.keyLinesIn(content))
	for value := range f.values {
		for _, at := range occurrences(content, value.text) {
			if value.isSecretBetween(content[:at.start], content[at.end:]) {
				spans = append(spans, at)
			}
		}
	}
	return spans
}

func (f *found) keyLinesIn(content string) []span {
	if len(f.keyLines) == 0 {
		return nil
	}
	var spans []span
	for _, run := range runsOf(content, isBase64, minKeyLine) {
		// A run may start before the line does, as with the + of a diff.
		line, known := f.keyLines[content[run.end-minKeyLine:run.end]]
		if known {
			spans = append(spans, span{start: max(run.start, run.end-len(line)), end: run.end})
		}
	}
	return spans
}

func (v foundValue) isSecretBetween(before, after string) bool {
	switch {
	case v.user != "":
		return strings.HasSuffix(before, v.user) && strings.HasPrefix(after, "@")
	case v.name != "":
		return endsInAssignment(before, v.name) && (after == "" || !isWordByte(after[0]))
	default:
		return true
	}
}

// endsInAssignment reports whether text ends with the name and then = or :, however they are spaced and quoted.
func endsInAssignment(text, name string) bool {
	const padding = " \t\"'`\\"
	text = strings.TrimRight(text, padding)
	withoutSign := strings.TrimRight(text, "=:>-")
	if !strings.ContainsAny(text[len(withoutSign):], "=:") {
		return false
	}
	return strings.HasSuffix(strings.TrimRight(withoutSign, padding), name)
}
