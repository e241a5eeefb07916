package rows

import (
	"fmt"
	"io"
	"strings"

	"github.com/bamboo/bamboo/internal/flow/rows/workbook"
	"github.com/bamboo/bamboo/internal/text"
)

func (r *Reader) openWorkbook(source io.Reader) error {
	sheet, err := workbook.Read(source, r.options.Sheet)
	if err != nil {
		return err
	}
	if r.options.Sheet == "" && len(sheet.Others) > 0 {
		r.options.warn("only the sheet %q of %s is read; --sheet names another: %s",
			sheet.Name, r.options.Name, text.Clip(strings.Join(sheet.Others, ", "), 300))
	}
	if sheet.Uncalculated != "" {
		r.options.warn("the formula in %s has no saved result, so it and others like it are read as empty; "+
			"open %s in a spreadsheet, and save it", sheet.Uncalculated, r.options.Name)
	}

	records := &sheetSource{rows: sheet.Rows}
	if records.countLeft() == 0 {
		r.records = records
		return nil
	}
	if err := r.readHeader(records); err != nil {
		return fmt.Errorf("in the sheet %q, %w", sheet.Name, err)
	}
	return nil
}

// sheetSource is the [recordSource] of a workbook's sheet.
type sheetSource struct {
	rows [][]Cell
	read int // how many rows are behind it
	// width is that of the widest row from the header on, and is zero until the header is known.
	width int
}

// next gives every record the same width, as a sheet has no row that is too short or too long.
func (s *sheetSource) next() (record, error) {
	for s.read < len(s.rows) {
		found := record{line: s.read + 1, cells: s.rows[s.read]}
		s.read++
		if found.filled() > 0 {
			found.cells = padded(found.cells, s.width)
			return found, nil
		}
	}
	return record{}, io.EOF
}

func (s *sheetSource) startAt(line int) (record, error) {
	s.read = min(line-1, len(s.rows))
	for _, cells := range s.rows[s.read:] {
		s.width = max(s.width, len(cells))
	}
	return s.next()
}

// countLeft counts the rows that are still to be read.
func (s *sheetSource) countLeft() int {
	count := 0
	for _, cells := range s.rows[s.read:] {
		if (record{cells: cells}).filled() > 0 {
			count++
		}
	}
	return count
}
