package rows

import (
	"bytes"
	"strings"

	"github.com/bamboo/bamboo/internal/flow/rows/workbook"
)

// EncodeCSV returns CSV that Excel opens correctly. The byte order mark tells it that the text is UTF-8.
//
// Package encoding/csv is not used because it quotes only for its own separator. Excel splits at the one of its region,
// and so could find the start of a formula in the middle of a cell.
func EncodeCSV(records [][]Cell, separator string) []byte {
	var file bytes.Buffer
	file.WriteString(byteOrderMark)
	for _, cells := range records {
		for i, cell := range cells {
			if i > 0 {
				file.WriteString(separator)
			}
			file.WriteString(csvField(cell))
		}
		file.WriteString("\r\n")
	}
	return file.Bytes()
}

// csvField puts an apostrophe before text that a spreadsheet would calculate.
func csvField(cell Cell) string {
	field := cell.Text
	if workbook.LooksLikeFormula(field) && !isNegativeNumber(field) {
		field = "'" + field
	}
	if strings.ContainsAny(field, ",;\t\"\r\n") || field != strings.TrimSpace(field) {
		return `"` + strings.ReplaceAll(field, `"`, `""`) + `"`
	}
	return field
}

// isNegativeNumber reports whether a field is one like -5 or -1,234.50, which is to stay a number.
func isNegativeNumber(field string) bool {
	digits, isNegative := strings.CutPrefix(field, "-")
	return isNegative && strings.ContainsAny(digits, "0123456789") && strings.Trim(digits, "0123456789.,") == ""
}
