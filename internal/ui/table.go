package ui

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	gfm "github.com/yuin/goldmark/extension/ast"
)

// table wraps the cells of its widest columns, those of the head too, until it fits. No text is left out.
func (m markdown) table(node *gfm.Table, width int) []string {
	var rows [][]string
	for row := node.FirstChild(); row != nil; row = row.NextSibling() {
		style := Plain
		if row == node.FirstChild() {
			style = Bold
		}
		var cells []string
		for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
			cells = append(cells, ExpandTabs(m.spans(cell, style)))
		}
		rows = append(rows, cells)
	}

	widths := columnWidths(rows, width)
	var rule []string
	for _, columnWidth := range widths {
		rule = append(rule, strings.Repeat("─", columnWidth+2))
	}
	lines := append(tableRow(rows[0], widths, node.Alignments), strings.Join(rule, "┼"))
	for _, row := range rows[1:] {
		lines = append(lines, tableRow(row, widths, node.Alignments)...)
	}
	return lines
}

// columnWidths gives the narrow columns all that they need, and shares what is left evenly among the others.
func columnWidths(rows [][]string, width int) []int {
	const (
		border    = len(" | ")
		narrowest = 2 // a wide character
	)
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], ansi.StringWidth(cell))
		}
	}

	room := width - border*len(widths) + 1
	for i, needed := range slices.Sorted(slices.Values(widths)) {
		share := max(room/(len(widths)-i), narrowest)
		if needed > share {
			for column := range widths {
				widths[column] = min(widths[column], share)
			}
			break
		}
		room -= needed
	}
	return widths
}

func tableRow(cells []string, widths []int, alignments []gfm.Alignment) []string {
	wrapped := make([][]string, len(cells))
	height := 1
	for i, cell := range cells {
		wrapped[i] = wrapTo(cell, widths[i])
		height = max(height, len(wrapped[i]))
	}

	lines := make([]string, height)
	for y := range lines {
		parts := make([]string, len(cells))
		for i, cellLines := range wrapped {
			content := ""
			if y < len(cellLines) {
				content = cellLines[y]
			}
			padding := strings.Repeat(" ", max(widths[i]-ansi.StringWidth(content), 0))
			if alignments[i] == gfm.AlignRight {
				parts[i] = " " + padding + content + " "
			} else {
				parts[i] = " " + content + padding + " "
			}
		}
		lines[y] = strings.Join(parts, "│")
	}
	return lines
}

// isTableRule reports whether a line is the one under a table's head.
func isTableRule(line string) bool {
	return strings.Contains(line, "-") && strings.Contains(line, "|") && strings.Trim(line, "|-: \t") == ""
}

func isTable(block []string) bool {
	return len(block) > 1 && isTableRule(block[1])
}

// escapePipesInCode keeps a row's code whole. Markdown would end the cell at a pipe in it, and drop the last cell.
func escapePipesInCode(row string) string {
	pieces := strings.Split(row, "`")
	for i := 1; i < len(pieces)-1; i += 2 {
		pieces[i] = strings.ReplaceAll(strings.ReplaceAll(pieces[i], `\|`, "|"), "|", `\|`)
	}
	return strings.Join(pieces, "`")
}
