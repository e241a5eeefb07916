package rows

import (
	"bytes"
	"regexp"
	"strings"
	"sync"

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
	if workbook.LooksLikeFormula(field) && !negativeNumber().MatchString(field) {
		field = "'" + field
	}
	if strings.ContainsAny(field, ",;\t\"\r\n") || field != strings.TrimSpace(field) {
		return `"` + strings.ReplaceAll(field, `"`, `""`) + `"`
	}
	return field
}

// negativeNumber matches the likes of -5, -1e-07, -5%, -$3.00 and -1 234,50 €, which are to stay numbers. None has
// room for a name, a reference or a second operand.
var negativeNumber = sync.OnceValue(func() *regexp.Regexp {
	const (
		currency = `(\p{Sc}\p{Zs}?)?`
		digits   = `[.,]?\d[\d.,]*([\p{Zs}'’]\d{3}[\d.,]*)*`
		exponent = `([eE][+-]?\d+)?`
		unit     = `(\p{Zs}?[%\p{Sc}])?`
	)
	return regexp.MustCompile(`^-` + currency + digits + exponent + unit + `$`)
})
