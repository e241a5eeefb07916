package ui

import (
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	goldtext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// tableParser makes a table of a paragraph that has a rule, such as |---|--:|. The line above the first rule is the
// head, and those above that stay a paragraph. Of alignments it knows only the right, since no other is drawn.
type tableParser struct{}

// Transform implements [parser.ParagraphTransformer].
func (tableParser) Transform(paragraph *ast.Paragraph, reader goldtext.Reader, _ parser.Context) {
	source := reader.Source()
	lines := paragraph.Lines().Sliced(0, paragraph.Lines().Len())
	if len(lines) < 2 {
		return
	}
	head := slices.IndexFunc(lines[1:], func(below goldtext.Segment) bool { return alignmentsIn(below, source) != nil })
	if head < 0 {
		return
	}

	table := gfm.NewTable()
	table.Alignments = alignmentsIn(lines[head+1], source)
	if len(cellsIn(lines[head], source)) > len(table.Alignments) {
		return
	}
	appendRow(table, cellsIn(lines[head], source))
	for _, line := range lines[head+2:] {
		appendRow(table, cellsIn(line, source))
	}

	parent := paragraph.Parent()
	parent.InsertAfter(parent, paragraph, table)
	if head == 0 {
		parent.RemoveChild(parent, paragraph)
		return
	}
	paragraph.Lines().SetSliced(0, head)
	last := lines[head-1]
	paragraph.Lines().Set(head-1, last.WithStop(last.Stop-len("\n")))
}

// alignmentsIn returns how each column is aligned, or nil if the line is no rule.
func alignmentsIn(line goldtext.Segment, source []byte) []gfm.Alignment {
	const codeIndent = 4
	written := line.Value(source)
	indent, _ := util.IndentWidth(written, 0)
	isOnlyDashes := strings.Trim(string(written), "-") == ""
	endsInEmptyCell := strings.HasSuffix(strings.TrimSpace(string(written)), "||")
	if indent >= codeIndent || isOnlyDashes || endsInEmptyCell {
		return nil
	}

	var alignments []gfm.Alignment
	for _, cell := range cellsIn(line, source) {
		dashes, hasLeftColon := strings.CutPrefix(string(cell.Value(source)), ":")
		dashes, hasRightColon := strings.CutSuffix(dashes, ":")
		if dashes == "" || strings.Trim(dashes, "-") != "" {
			return nil
		}
		alignment := gfm.AlignNone
		if hasRightColon && !hasLeftColon {
			alignment = gfm.AlignRight
		}
		alignments = append(alignments, alignment)
	}
	return alignments
}

// cellsIn splits a line at the pipes that have no backslash before them. A pipe at either end is only a border.
func cellsIn(line goldtext.Segment, source []byte) []goldtext.Segment {
	line = trimmed(line, source)
	if line.IsEmpty() {
		return nil
	}
	start := line.Start
	if source[start] == '|' {
		start++
	}
	stop := line.Stop
	if source[stop-1] == '|' {
		stop--
	}

	var cells []goldtext.Segment
	for i := start; i < stop; i++ {
		if source[i] == '|' && source[i-1] != '\\' {
			cells = append(cells, trimmed(goldtext.NewSegment(start, i), source))
			start = i + 1
		}
	}
	if start < stop {
		cells = append(cells, trimmed(goldtext.NewSegment(start, stop), source))
	}
	return cells
}

func trimmed(segment goldtext.Segment, source []byte) goldtext.Segment {
	segment = segment.TrimLeftSpace(source)
	return segment.TrimRightSpace(source)
}

// appendRow adds a row with one cell for each of the table's columns, however many were written.
func appendRow(table *gfm.Table, written []goldtext.Segment) {
	row := gfm.NewTableRow(table.Alignments)
	for column := range table.Alignments {
		cell := gfm.NewTableCell()
		if column < len(written) {
			cell.Lines().Append(written[column])
		}
		row.AppendChild(row, cell)
	}
	table.AppendChild(table, row)
}

func isInTable(node ast.Node) bool {
	for ; node != nil; node = node.Parent() {
		if node.Kind() == gfm.KindTable {
			return true
		}
	}
	return false
}
