package text

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Printable makes s safe for a terminal. Control characters other than newline and tab, and the
// marks that reorder text, become visible stand-ins, so nothing can move the cursor or hide what
// is shown. It works rune by rune, so a stream may be cleaned in pieces.
func Printable(s string) string {
	return strings.Map(printableRune, LF(s))
}

func printableRune(r rune) rune {
	switch {
	case r == '\n' || r == '\t':
		return r
	case r < ' ':
		return '␀' + r // Unicode has a picture of each of these, in the same order.
	case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
		return unicode.ReplacementChar
	default:
		return r
	}
}

// EscapeControls writes as \uXXXX the characters that JSON may hold as they are, and that a terminal may act on: DEL,
// the C1 controls, the marks that reorder text, and the separators of lines and paragraphs.
func EscapeControls(s string) string {
	var out strings.Builder
	for {
		at := strings.IndexFunc(s, needsEscape)
		if at < 0 {
			return out.String() + s
		}
		r, size := utf8.DecodeRuneInString(s[at:])
		fmt.Fprintf(&out, `%s\u%04x`, s[:at], r)
		s = s[at+size:]
	}
}

func needsEscape(r rune) bool {
	return r > '~' && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// OneLine is [Printable] with every run of white space made a single space.
func OneLine(s string) string {
	return Printable(strings.Join(strings.Fields(s), " "))
}
