package repl

import (
	"fmt"
	"strings"

	"charm.land/lipgloss/v2"
	"charm.land/lipgloss/v2/table"
	"github.com/charmbracelet/x/ansi"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	source "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
)

// markdown renders a model's text for a terminal.
type markdown struct {
	ui.Stream
	source []byte
}

// render returns lines no wider than width. Nothing in the text can reach the terminal as a control.
func render(out ui.Stream, content string, width int) []string {
	m := markdown{out, []byte(text.Printable(content))}
	// Link definitions stay as text, since the blocks that use them may have been printed already.
	plain := parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...), parser.WithInlineParsers(parser.DefaultInlineParsers()...))
	doc := goldmark.New(goldmark.WithParser(plain), goldmark.WithExtensions(extension.Table)).Parser().Parse(source.NewReader(m.source))
	return m.blocks(doc, width, true)
}

func (m markdown) blocks(parent ast.Node, width int, spaced bool) (lines []string) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		if spaced && len(lines) > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, m.block(n, max(width, 10))...)
	}
	return lines
}

func (m markdown) block(node ast.Node, width int) (lines []string) {
	switch n := node.(type) {
	case *ast.Heading:
		return wrap(m.inline(n, ui.Bold+";"+ui.Underline), width)
	case *ast.FencedCodeBlock, *ast.CodeBlock, *ast.HTMLBlock:
		code := string(n.Lines().Value(m.source))
		if html, ok := n.(*ast.HTMLBlock); ok && html.HasClosure() {
			code += string(html.ClosureLine.Value(m.source))
		}
		for line := range strings.Lines(code) {
			lines = append(lines, indent(hardWrap(strings.TrimSuffix(line, "\n"), width-2), "  ", "  ")...)
		}
		return lines
	case *ast.Blockquote:
		return indent(m.blocks(n, width-2, true), m.Paint(ui.Dim, "│ "), m.Paint(ui.Dim, "│ "))
	case *ast.List:
		for item, number := n.FirstChild(), n.Start; item != nil; item, number = item.NextSibling(), number+1 {
			mark := "• "
			if n.IsOrdered() {
				mark = fmt.Sprint(number, ". ")
			}
			hang := lipgloss.Width(mark)
			lines = append(lines, indent(m.blocks(item, width-hang, !n.IsTight), mark, strings.Repeat(" ", hang))...)
		}
		return lines
	case *ast.ThematicBreak:
		return []string{m.Paint(ui.Dim, strings.Repeat("─", min(width, 40)))}
	case *gfm.Table:
		return m.table(n, width)
	}
	return wrap(m.inline(node, ""), width)
}

func (m markdown) table(n *gfm.Table, width int) []string {
	t := table.New().BorderLeft(false).BorderRight(false).BorderTop(false).BorderBottom(false).
		StyleFunc(func(int, int) lipgloss.Style { return lipgloss.NewStyle().Padding(0, 1) })
	for row := n.FirstChild(); row != nil; row = row.NextSibling() {
		var cells []string
		style, add := ui.Style(""), t.Row
		if row == n.FirstChild() {
			style, add = ui.Bold, t.Headers
		}
		for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
			cells = append(cells, m.inline(cell, style))
		}
		add(cells...)
	}
	if lipgloss.Width(t.String()) > width {
		t.Width(width)
	}
	return strings.Split(t.String(), "\n")
}

// inline paints each run of text with all the styles around it, since styles do not nest.
func (m markdown) inline(parent ast.Node, style ui.Style) string {
	var b strings.Builder
	with := func(more ui.Style) ui.Style { return ui.Style(strings.TrimPrefix(string(style+";"+more), ";")) }
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch n := node.(type) {
		case *ast.Text:
			content := string(n.Value(m.source))
			if !n.IsRaw() { // an entity can spell a control character
				content = text.Printable(string(util.ResolveEntityNames(util.ResolveNumericReferences(util.UnescapePunctuations(n.Value(m.source))))))
			}
			if b.WriteString(m.Paint(style, content)); n.SoftLineBreak() || n.HardLineBreak() {
				b.WriteString("\n")
			}
		case *ast.CodeSpan:
			if m.Color {
				b.WriteString(m.inline(n, with(ui.Accent)))
			} else {
				b.WriteString("`" + m.inline(n, "") + "`")
			}
		case *ast.Emphasis:
			b.WriteString(m.inline(n, with([]ui.Style{ui.Italic, ui.Bold}[min(n.Level, 2)-1])))
		case *ast.Link:
			b.WriteString(m.inline(n, style) + m.Paint(ui.Dim, " ("+string(n.Destination)+")"))
		case *ast.Image:
			b.WriteString(m.inline(n, style) + m.Paint(ui.Dim, " ("+string(n.Destination)+")"))
		case *ast.AutoLink:
			b.Write(n.URL(m.source))
		case *ast.RawHTML:
			b.WriteString(m.Paint(style, string(n.Segments.Value(m.source))))
		default:
			b.WriteString(m.inline(n, style))
		}
	}
	return b.String()
}

// wrap breaks styled text between words.
func wrap(content string, width int) []string {
	return strings.Split(lipgloss.Wrap(strings.ReplaceAll(content, "\t", "    "), width, ""), "\n")
}

// hardWrap breaks text at the edge, keeping every space.
func hardWrap(content string, width int) []string {
	return strings.Split(ansi.Hardwrap(strings.ReplaceAll(content, "\t", "    "), width, true), "\n")
}

func indent(lines []string, first, rest string) []string {
	for i := range lines {
		lines[i], first = first+lines[i], rest
	}
	return lines
}

// settled returns how much of a reply, which is still streaming, can be rendered for good: the
// blocks before the last blank line that is outside a code fence and followed by a new block.
func settled(reply string) (n int) {
	fence, blank, at := "", false, 0
	for line := range strings.Lines(reply) {
		bare := strings.TrimSpace(line)
		if blank && fence == "" && bare != "" && line[0] != ' ' && line[0] != '\t' {
			n = at
		}
		switch marks := bare[:len(bare)-len(strings.TrimLeft(bare, "`~"))]; {
		case fence == "" && len(marks) >= 3:
			fence = marks
		case fence != "" && marks == bare && strings.HasPrefix(marks, fence):
			fence = ""
		}
		blank, at = bare == "", at+len(line)
	}
	return n
}
