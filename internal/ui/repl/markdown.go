package repl

import (
	"fmt"
	"strings"

	"charm.land/lipgloss/v2"
	"charm.land/lipgloss/v2/table"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	goldtext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
)

// maxRuleWidth is the longest that a horizontal rule is drawn.
const maxRuleWidth = 40

// markdown renders a model's text for a terminal.
type markdown struct {
	out    ui.Stream
	source []byte
}

// renderMarkdown returns lines no wider than width. Nothing in the text can reach the terminal as a control.
func renderMarkdown(out ui.Stream, content string, width int) []string {
	m := markdown{out: out, source: []byte(text.Printable(content))}
	return m.blocks(parseMarkdown(m.source), width, true)
}

// parseMarkdown leaves link definitions as text, since the blocks that use them may have been printed already.
func parseMarkdown(source []byte) ast.Node {
	withoutDefinitions := parser.NewParser(
		parser.WithBlockParsers(parser.DefaultBlockParsers()...),
		parser.WithInlineParsers(parser.DefaultInlineParsers()...),
	)
	withTables := goldmark.New(goldmark.WithParser(withoutDefinitions), goldmark.WithExtensions(extension.Table))
	return withTables.Parser().Parse(goldtext.NewReader(source))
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
		return wrap(m.spans(n, ui.Bold|ui.Underline), width)
	case *ast.FencedCodeBlock, *ast.CodeBlock, *ast.HTMLBlock:
		return m.code(n, width)
	case *ast.Blockquote:
		bar := m.out.Paint(ui.Dim, "│ ")
		return indent(m.blocks(n, width-lipgloss.Width(bar), true), bar, bar)
	case *ast.List:
		return m.list(n, width)
	case *ast.ThematicBreak:
		return []string{m.out.Paint(ui.Dim, strings.Repeat("─", min(width, maxRuleWidth)))}
	case *gfm.Table:
		return m.table(n, width)
	default:
		return wrap(m.spans(n, ui.Plain), width)
	}
}

func (m markdown) code(node ast.Node, width int) []string {
	code := string(node.Lines().Value(m.source))
	if html, ok := node.(*ast.HTMLBlock); ok && html.HasClosure() {
		code += string(html.ClosureLine.Value(m.source))
	}

	const margin = "  "
	var lines []string
	for line := range strings.Lines(code) {
		lines = append(lines, hardWrap(strings.TrimSuffix(line, "\n"), width-len(margin))...)
	}
	return indent(lines, margin, margin)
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
		lines = append(lines, indent(content, marker, strings.Repeat(" ", markerWidth))...)
	}
	return lines
}

func (m markdown) table(node *gfm.Table, width int) []string {
	grid := table.New().
		BorderLeft(false).
		BorderRight(false).
		BorderTop(false).
		BorderBottom(false).
		StyleFunc(func(int, int) lipgloss.Style { return lipgloss.NewStyle().Padding(0, 1) })

	for row := node.FirstChild(); row != nil; row = row.NextSibling() {
		if row == node.FirstChild() {
			grid.Headers(m.cells(row, ui.Bold)...)
		} else {
			grid.Row(m.cells(row, ui.Plain)...)
		}
	}

	// A width would also stretch a table that is narrower.
	if lipgloss.Width(grid.String()) > width {
		grid.Width(width)
	}
	return strings.Split(grid.String(), "\n")
}

func (m markdown) cells(row ast.Node, style ui.Style) []string {
	var cells []string
	for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
		cells = append(cells, m.spans(cell, style))
	}
	return cells
}

// spans renders the inline children of a node. Escapes do not nest, so the style of what is around them is passed
// down, and each run of text is painted once with all that applies to it.
func (m markdown) spans(parent ast.Node, style ui.Style) string {
	var rendered strings.Builder
	for child := parent.FirstChild(); child != nil; child = child.NextSibling() {
		rendered.WriteString(m.span(child, style))
	}
	return rendered.String()
}

func (m markdown) span(node ast.Node, style ui.Style) string {
	switch n := node.(type) {
	case *ast.Text:
		painted := m.out.Paint(style, m.text(n))
		if n.SoftLineBreak() || n.HardLineBreak() {
			return painted + "\n"
		}
		return painted
	case *ast.CodeSpan:
		if m.out.Color {
			return m.spans(n, style|ui.Accent)
		}
		return "`" + m.spans(n, ui.Plain) + "`"
	case *ast.Emphasis:
		if n.Level == 1 {
			return m.spans(n, style|ui.Italic)
		}
		return m.spans(n, style|ui.Bold)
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

// text returns a run of text with its backslash escapes and entities resolved.
func (m markdown) text(node *ast.Text) string {
	content := node.Value(m.source)
	if node.IsRaw() {
		return string(content)
	}
	content = util.UnescapePunctuations(content)
	content = util.ResolveNumericReferences(content)
	content = util.ResolveEntityNames(content)
	return text.Printable(string(content)) // an entity can spell a control character
}

func (m markdown) destination(url []byte) string {
	return m.out.Paint(ui.Dim, " ("+string(url)+")")
}

// finishedLength returns how many bytes of a reply that is still streaming can be rendered for good. Those are the
// blocks before the last blank line that is outside a code fence and is followed by a new block.
func finishedLength(reply string) int {
	var (
		finished   int
		offset     int
		openFence  string
		afterBlank bool
	)
	for line := range strings.Lines(reply) {
		trimmed := strings.TrimSpace(line)
		isIndented := line[0] == ' ' || line[0] == '\t'
		if afterBlank && openFence == "" && trimmed != "" && !isIndented {
			finished = offset
		}
		openFence = fenceAfter(openFence, trimmed)
		afterBlank = trimmed == ""
		offset += len(line)
	}
	return finished
}

// fenceAfter returns the code fence that is open after a line, given the one that was open before it.
func fenceAfter(open, line string) string {
	afterMarks := strings.TrimLeft(line, "`~")
	marks := strings.TrimSuffix(line, afterMarks)
	switch {
	case open == "" && len(marks) >= len("```"):
		return marks
	case afterMarks == "" && strings.HasPrefix(marks, open):
		return ""
	default:
		return open
	}
}
