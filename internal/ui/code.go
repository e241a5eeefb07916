package ui

import (
	"cmp"
	"strings"

	"github.com/bamboo/bamboo/internal/highlight"
)

// code colours source that is already printable. Each line stays as it was written, so that it can be copied. What has
// no colour of its own gets the base style.
func (s Stream) code(language *highlight.Language, source string, base Style) []string {
	var painted strings.Builder
	for _, span := range language.Split(source) {
		painted.WriteString(s.Paint(cmp.Or(styleOf(span.Kind), base), span.Text))
	}
	return strings.Split(painted.String(), "\n")
}

// language is nil if the stream has no colour, so that no grammar is read for nothing.
func (s Stream) language(find func(string) *highlight.Language, name string) *highlight.Language {
	if !s.Color {
		return nil
	}
	return find(name)
}

func styleOf(kind highlight.Kind) Style {
	switch kind {
	case highlight.Keyword:
		return Accent
	case highlight.String:
		return Green
	case highlight.Comment:
		return Dim
	case highlight.Number:
		return Blue
	default:
		return Plain
	}
}
