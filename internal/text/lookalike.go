package text

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// AsTyped returns a name as someone who has only seen it would type it: with ASCII's spaces, quotes and dashes,
// with accents composed, and without what is invisible. Names look the same if this makes them equal.
func AsTyped(name string) string {
	if !strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf }) || !utf8.ValidString(name) {
		return name
	}
	return norm.NFC.String(strings.Map(typedCharacter, name))
}

func typedCharacter(r rune) rune {
	switch {
	case unicode.Is(unicode.Zs, r):
		return ' '
	case unicode.Is(unicode.Pd, r), r == '−':
		return '-'
	case strings.ContainsRune("‘’‚‛ʼ′", r):
		return '\''
	case strings.ContainsRune("“”„‟″", r):
		return '"'
	case unicode.In(r, unicode.Cf, unicode.Variation_Selector):
		return -1
	default:
		return r
	}
}

// SpellOut shows what sets a name apart from those that look the same, as JSON's \uXXXX.
func SpellOut(name string) string {
	var out strings.Builder
	for _, r := range name {
		if r <= 0xffff && (typedCharacter(r) != r || unicode.Is(unicode.Mn, r)) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
