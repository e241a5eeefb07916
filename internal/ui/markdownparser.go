package ui

import (
	"sync"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	goldtext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// markdownParser leaves link definitions as text, since the blocks that use them may have been printed already.
//
// goldmark's package of extensions would parse tables and struck text, but its init compiles patterns for links,
// which cost every start more than any other package does.
var markdownParser = sync.OnceValue(func() parser.Parser {
	const last = 1000 // a priority after those of goldmark's own parsers
	return parser.NewParser(
		parser.WithBlockParsers(parser.DefaultBlockParsers()...),
		parser.WithInlineParsers(parser.DefaultInlineParsers()...),
		parser.WithInlineParsers(util.Prioritized(strikeParser{}, last)),
		parser.WithParagraphTransformers(util.Prioritized(tableParser{}, last)),
	)
})

// strikeParser finds the marks around struck text, which are exactly two tildes. A single one is more often a home
// folder, or means "about". goldmark then pairs the marks as it does those of emphasis.
type strikeParser struct{}

// Trigger implements [parser.InlineParser].
func (strikeParser) Trigger() []byte { return []byte("~") }

// Parse implements [parser.InlineParser].
func (p strikeParser) Parse(_ ast.Node, block goldtext.Reader, context parser.Context) ast.Node {
	const markLength = len("~~")
	previous := block.PrecendingCharacter()
	if previous == '~' {
		return nil
	}
	rest, place := block.PeekLine()
	mark := parser.ScanDelimiter(rest, previous, markLength, p)
	if mark == nil || mark.OriginalLength != markLength {
		return nil
	}

	mark.Segment = place.WithStop(place.Start + markLength)
	block.Advance(markLength)
	context.PushDelimiter(mark)
	return mark
}

// IsDelimiter implements [parser.DelimiterProcessor].
func (strikeParser) IsDelimiter(char byte) bool { return char == '~' }

// CanOpenCloser implements [parser.DelimiterProcessor].
func (strikeParser) CanOpenCloser(opener, closer *parser.Delimiter) bool {
	return opener.Char == closer.Char
}

// OnMatch implements [parser.DelimiterProcessor].
func (strikeParser) OnMatch(int) ast.Node { return gfm.NewStrikethrough() }
