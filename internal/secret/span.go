package secret

import (
	"cmp"
	"slices"
	"strings"
)

// span is a stretch of a text, in bytes.
type span struct {
	start, end int
}

// occurrences returns the places of value, which is not empty, in content.
func occurrences(content, value string) []span {
	var spans []span
	from := 0
	for {
		i := strings.Index(content[from:], value)
		if i < 0 {
			return spans
		}
		at := span{start: from + i, end: from + i + len(value)}
		spans = append(spans, at)
		from = at.end
	}
}

// runsOf returns the longest stretches of content whose bytes all belong, if they have at least the given length.
func runsOf(content string, belongs func(byte) bool, shortest int) []span {
	var runs []span
	start := 0
	for i := 0; i <= len(content); i++ {
		if i < len(content) && belongs(content[i]) {
			continue
		}
		if i-start >= shortest {
			runs = append(runs, span{start: start, end: i})
		}
		start = i + 1
	}
	return runs
}

// mask replaces the spans with [Mask]. Those that overlap get one between them.
func mask(content string, spans []span) string {
	if len(spans) == 0 {
		return content
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })

	var out strings.Builder
	done := 0
	for _, at := range spans {
		if at.start >= done {
			out.WriteString(content[done:at.start])
			out.WriteString(Mask)
		}
		done = max(done, at.end)
	}
	out.WriteString(content[done:])
	return out.String()
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }

func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }

func isLetter(c byte) bool { return isLower(c) || isUpper(c) }

func isWordByte(c byte) bool { return isLetter(c) || isDigit(c) || c == '_' }
