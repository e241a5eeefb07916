package workbook

import (
	"io"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tealeg/xlsx"
)

// These are Excel's own limits. It offers to repair a file that is over one.
const (
	MaxColumns    = 16_384
	MaxCellLength = 32_767
)

// A column is as wide as its longest cell, within these numbers of characters.
const (
	minColumnWidth = 8
	maxColumnWidth = 60
)

// Write writes a workbook of one sheet, whose first row is a header that stays in view. No cell is ever a formula.
// It returns how many cells were cut at [MaxCellLength].
func Write(w io.Writer, sheetName string, rows [][]Cell) (cut int, err error) {
	file := xlsx.NewFile()
	sheet, err := file.AddSheet(sheetName)
	if err != nil {
		return 0, err
	}
	frozen := &xlsx.Pane{YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft", State: "frozen"}
	sheet.SheetViews = []xlsx.SheetView{{Pane: frozen}}

	headerStyle, bodyStyle := newStyle(), newStyle()
	headerStyle.Font.Bold = true
	for y, cells := range rows {
		style := bodyStyle
		if y == 0 {
			style = headerStyle
		}
		row := sheet.AddRow()
		for x, cell := range cells {
			if fitted := fit(cell.Text); fitted != cell.Text {
				cell.Text = fitted
				cut++
			}
			target := row.AddCell()
			target.SetStyle(style)
			setValue(target, cell)
			widen(sheet.Col(x), cell.Text)
		}
	}
	return cut, file.Write(w)
}

func newStyle() *xlsx.Style {
	style := xlsx.NewStyle()
	style.Font = *xlsx.NewFont(11, "Calibri")
	style.ApplyFont = true
	style.Alignment.Vertical = "top"
	style.Alignment.WrapText = true
	style.ApplyAlignment = true
	return style
}

func setValue(target *xlsx.Cell, cell Cell) {
	number, err := strconv.ParseFloat(cell.Number, 64)
	isNumber := err == nil && !isLongInteger(cell.Text)
	switch {
	case isNumber:
		target.SetFloatWithFormat(number, cell.Format)
	case cell.IsBool:
		target.SetBool(strings.EqualFold(cell.Text, "true"))
	case cell.Text == "":
		target.SetFormula("") // This is the library's way to a cell with no value.
	default:
		target.SetString(escape(cell.Text))
		if LooksLikeFormula(cell.Text) {
			target.SetFormat(textFormat) // Otherwise it would become one as soon as it was edited.
		}
	}
}

// LooksLikeFormula reports whether a spreadsheet would calculate the text, if that were typed or came from CSV.
func LooksLikeFormula(value string) bool {
	return strings.IndexAny(strings.TrimSpace(value), "=+-@") == 0
}

// fit cuts text at the limit, which counts units of UTF-16.
func fit(value string) string {
	length := 0
	for i, c := range value {
		length += utf16.RuneLen(c)
		if length > MaxCellLength {
			return value[:i]
		}
	}
	return value
}

func widen(column *xlsx.Col, content string) {
	const margin = 2
	needed := min(max(utf8.RuneCountInString(content)+margin, minColumnWidth), maxColumnWidth)
	column.Width = max(column.Width, float64(needed))
}
