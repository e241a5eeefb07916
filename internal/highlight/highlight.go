// Package highlight finds the keywords, strings, comments and numbers in source code.
//
// The grammars in lexers/ are chroma's, unchanged, under the licence beside them. They are embedded here because
// chroma's own lexers package would add over 20 ms to every start. None is read until some code is shown.
package highlight

import (
	"embed"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"

	"github.com/alecthomas/chroma/v2"
)

// maxLineSize is the longest line that is looked into. A grammar can take quadratic time over a minified one.
const maxLineSize = 1000

// Kind is what a piece of code is.
type Kind int

// The kinds.
const (
	Other Kind = iota
	Keyword
	String
	Comment
	Number
)

// Span is a piece of code, which may have several lines.
type Span struct {
	Kind Kind
	Text string
}

// Language is one that can be highlighted. A nil Language stands for any other.
type Language struct {
	split func(code string) []Span
}

//go:embed lexers/*.xml
var grammars embed.FS

var lexers = sync.OnceValue(func() *chroma.LexerRegistry {
	registry := chroma.NewLexerRegistry()
	files, _ := fs.Glob(grammars, "lexers/*.xml") // The pattern is valid.
	for _, file := range files {
		registry.Register(chroma.MustNewXMLLexer(grammars, file))
	}
	return registry
})

// ForName returns the language that a Markdown fence names.
func ForName(name string) *Language {
	switch strings.ToLower(name) {
	case "":
		return nil
	case "go", "golang":
		return &Language{split: splitGo}
	default:
		return fromLexer(lexers().Get(name))
	}
}

// ForFile returns the language of a file, going by its name.
func ForFile(path string) *Language {
	if filepath.Ext(path) == ".go" {
		return ForName("go")
	}
	return fromLexer(lexers().Match(path))
}

func fromLexer(lexer chroma.Lexer) *Language {
	if lexer == nil {
		return nil
	}
	return &Language{split: func(code string) []Span { return splitByLexer(lexer, code) }}
}

// Split cuts code into spans. Joined, they are always exactly the code, since a person may approve what they show.
func (l *Language) Split(code string) []Span {
	whole := []Span{{Text: code}}
	if l == nil || hasLongLine(code) {
		return whole
	}

	spans := l.split(code)
	var joined strings.Builder
	for _, span := range spans {
		joined.WriteString(span.Text)
	}
	if joined.String() != code {
		return whole
	}
	return spans
}

func hasLongLine(code string) bool {
	for line := range strings.Lines(code) {
		if len(line) > maxLineSize {
			return true
		}
	}
	return false
}

func splitByLexer(lexer chroma.Lexer, code string) []Span {
	// Many grammars know a comment only by the end of its line.
	tokens, err := chroma.Tokenise(lexer, &chroma.TokeniseOptions{State: "root"}, code+"\n")
	if err != nil || len(tokens) == 0 {
		return nil
	}

	var spans []Span
	for _, token := range tokens {
		if token.Value != "" {
			spans = append(spans, Span{Kind: kindOf(token.Type), Text: token.Value})
		}
	}
	if last := len(spans) - 1; last >= 0 {
		spans[last].Text = strings.TrimSuffix(spans[last].Text, "\n")
	}
	return spans
}

func kindOf(token chroma.TokenType) Kind {
	switch {
	case token.InCategory(chroma.Keyword), token == chroma.NameTag, token == chroma.OperatorWord:
		return Keyword
	case token.InSubCategory(chroma.CommentPreproc):
		return Keyword
	case token.InCategory(chroma.Comment):
		return Comment
	case token.InSubCategory(chroma.LiteralString):
		return String
	case token.InSubCategory(chroma.LiteralNumber):
		return Number
	default:
		return Other
	}
}
