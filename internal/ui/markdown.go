package ui

import (
	"bytes"
	"fmt"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	goldtext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/bamboo/bamboo/internal/text"
)

// maxRuleWidth is the longest that a horizontal rule is drawn.
const maxRuleWidth = 40

// markdown renders a model's text for a terminal.
type markdown struct {
	out    Stream
	source []byte
}

// renderMarkdown takes whole blocks of printable text. Only lines of code can be wider than width.
func renderMarkdown(out Stream, content string, width int) []string {
	m := markdown{out: out, source: []byte(content)}
	return m.blocks(markdownParser().Parse(goldtext.NewReader(m.source)), width, true)
}

// blocks renders the children of a node, with a blank line between them if they are to be spaced.
func (m markdown) blocks(parent ast.Node, width int, spaced bool) []string {
	var lines []string
	for child := parent.FirstChild(); child != nil; child = child.NextSibling() {
		if spaced && len(lines) > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, m.block(child, max(width, minWidth))...)
	}
	return lines
}

func (m markdown) block(node ast.Node, width int) []string {
	switch n := node.(type) {
	case *ast.Heading:
		return Wrap(m.spans(n, Bold|Underline), width)
	case *ast.FencedCodeBlock, *ast.CodeBlock, *ast.HTMLBlock:
		return m.verbatim(n)
	case *ast.Blockquote:
		bar := m.out.Paint(Dim, "│ ")
		return Indent(m.blocks(n, width-lipgloss.Width(bar), true), bar, bar)
	case *ast.List:
		return m.list(n, width)
	case *ast.ThematicBreak:
		return []string{m.out.Paint(Dim, strings.Repeat("─", min(width, maxRuleWidth)))}
	case *gfm.Table:
		return m.table(n, width)
	default:
		return Wrap(m.spans(n, Plain), width)
	}
}

func (m markdown) verbatim(node ast.Node) []string {
	code := string(node.Lines().Value(m.source))
	if html, ok := node.(*ast.HTMLBlock); ok && html.HasClosure() {
		code += string(html.ClosureLine.Value(m.source))
	}
	return splitLines(code)
}

func (m markdown) list(list *ast.List, width int) []string {
	var lines []string
	number := list.Start
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		marker := "• "
		if list.IsOrdered() {
			marker = fmt.Sprintf("%d. ", number)
			number++
		}
		markerWidth := lipgloss.Width(marker)
		content := m.blocks(item, width-markerWidth, !list.IsTight)
		if len(content) == 0 {
			content = []string{""}
		}
		lines = append(lines, Indent(content, marker, strings.Repeat(" ", markerWidth))...)
	}
	return lines
}

// spans renders the inline children of a node. Escapes do not nest, so the style of what is around them is passed
// down, and each run of text is painted once with all that applies to it.
func (m markdown) spans(parent ast.Node, style Style) string {
	var rendered strings.Builder
	for child := parent.FirstChild(); child != nil; child = child.NextSibling() {
		rendered.WriteString(m.span(child, style))
	}
	return rendered.String()
}

func (m markdown) span(node ast.Node, style Style) string {
	switch n := node.(type) {
	case *ast.Text:
		painted := m.out.Paint(style, m.text(n))
		if n.SoftLineBreak() || n.HardLineBreak() {
			return painted + "\n"
		}
		return painted
	case *ast.CodeSpan:
		if m.out.Color {
			return m.spans(n, style|Accent)
		}
		return "`" + m.spans(n, Plain) + "`"
	case *ast.Emphasis:
		if marks := m.literalMarks(n); marks != "" {
			return m.out.Paint(style, marks) + m.spans(n, style) + m.out.Paint(style, marks)
		}
		if n.Level == 1 {
			return m.spans(n, style|Italic)
		}
		return m.spans(n, style|Bold)
	case *gfm.Strikethrough:
		if m.out.Color {
			return m.spans(n, style|Struck)
		}
		return "~~" + m.spans(n, Plain) + "~~"
	case *ast.Link:
		return m.spans(n, style) + m.destination(n.Destination)
	case *ast.Image:
		return m.spans(n, style) + m.destination(n.Destination)
	case *ast.AutoLink:
		return string(n.URL(m.source))
	case *ast.RawHTML:
		return m.out.Paint(style, string(n.Segments.Value(m.source)))
	default:
		return m.spans(n, style)
	}
}

// literalMarks returns the marks around what Markdown takes for emphasis and a programmer does not, as in __init__ or
// 2*3*4. For true emphasis it returns "".
func (m markdown) literalMarks(node *ast.Emphasis) string {
	content, isText := node.FirstChild().(*ast.Text)
	if !isText || content.Segment.Start < node.Level {
		return ""
	}
	start := content.Segment.Start - node.Level
	marks := string(m.source[start:content.Segment.Start])

	isSpecialName := marks == "__" && !bytes.ContainsRune(content.Value(m.source), ' ')
	isProduct := marks == "*" && start > 0 && util.IsAlphaNumeric(m.source[start-1])
	if isSpecialName || isProduct {
		return marks
	}
	return ""
}

// text returns a run of text with its backslash escapes and entities resolved.
func (m markdown) text(node *ast.Text) string {
	content := node.Value(m.source)
	if node.IsRaw() && isInTable(node) {
		return strings.ReplaceAll(string(content), `\|`, "|") // The backslash has only kept the cell whole.
	}
	if node.IsRaw() {
		return string(content)
	}
	content = bytes.ReplaceAll(content, []byte(`\.`), []byte(`\\.`)) // It is a path or a pattern, and no escape.
	content = util.UnescapePunctuations(content)
	content = util.ResolveNumericReferences(content)
	content = util.ResolveEntityNames(content)
	return text.Printable(string(content)) // an entity can spell a control character
}

func (m markdown) destination(url []byte) string {
	return m.out.Paint(Dim, " ("+string(url)+")")
}
