package rows

import (
	"slices"
	"strings"
)

// record is a row of a CSV file or a sheet, whose cells have no names yet.
type record struct {
	line      int
	cells     []Cell
	separator string // at which a CSV file's line was split
	err       error  // why it could not be split
	// followsBlank is true if a blank line or row is directly above it.
	followsBlank bool
}

// recordSource gives the records that are not blank.
type recordSource interface {
	// next returns [io.EOF] after the last.
	next() (record, error)
	// startAt goes back or on to the header's line, and returns the first record from there. It is called once.
	startAt(line int) (record, error)
	// hasMoreAtHand reports whether the start of another record has arrived.
	hasMoreAtHand() bool
}

// filled counts the cells that are not blank.
func (r record) filled() int {
	count := 0
	for _, cell := range r.cells {
		if isFilled(cell) {
			count++
		}
	}
	return count
}

// isLone reports whether the record has one cell. Those that start with a space are taken for the rest of a sentence.
func (r record) isLone() bool {
	first := slices.IndexFunc(r.cells, isFilled)
	startsAnew := func(cell Cell) bool { return isFilled(cell) && !strings.HasPrefix(cell.Text, " ") }
	return !slices.ContainsFunc(r.cells[first+1:], startsAnew)
}

// isAsWideAs reports whether the record could be of the same table as a header.
func (r record) isAsWideAs(header record) bool {
	if r.isLone() {
		return header.filled() == 1
	}
	return r.filled() >= header.filled()
}

// overflows reports whether the record has a value in a column that a header does not name. The first column of CSV
// needs no name, since programs put the numbers of the rows there.
func (r record) overflows(header record) bool {
	for i, cell := range r.cells {
		isNamed := i < len(header.cells) && isFilled(header.cells[i])
		mayBeRowNumber := i == 0 && header.separator != ""
		if isFilled(cell) && !isNamed && !mayBeRowNumber {
			return true
		}
	}
	return false
}

// hasRoomFor reports whether the record is a line of CSV with as many cells, blank or not, as a row fills.
func (r record) hasRoomFor(row record) bool {
	return r.separator != "" && len(r.cells) >= row.filled()
}

// isSplitUnlike reports whether two lines of CSV were split, and at different separators.
func (r record) isSplitUnlike(other record) bool {
	return len(r.cells) > 1 && len(other.cells) > 1 && r.separator != other.separator
}

func isNumeric(cell Cell) bool {
	return strings.ContainsAny(cell.Text, "0123456789") && strings.Trim(cell.Text, "0123456789.,-/: ") == ""
}

func isFilled(cell Cell) bool { return strings.TrimSpace(cell.Text) != "" }

func textCells(texts ...string) []Cell {
	cells := make([]Cell, len(texts))
	for i, content := range texts {
		cells[i].Text = content
	}
	return cells
}

// padded returns at least so many cells.
func padded(cells []Cell, width int) []Cell {
	if len(cells) >= width {
		return cells
	}
	return slices.Concat(cells, make([]Cell, width-len(cells)))
}
