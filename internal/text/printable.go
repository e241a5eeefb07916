package text

import (
	"strings"
	"unicode"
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

// OneLine is [Printable] with every run of white space made a single space.
func OneLine(s string) string {
	return Printable(strings.Join(strings.Fields(s), " "))
}
