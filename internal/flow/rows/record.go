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
}

// recordSource gives the records that are not blank.
type recordSource interface {
	// next returns [io.EOF] after the last.
	next() (record, error)
	// startAt goes back or on to the header's line, and returns the first record from there. It is called once.
	startAt(line int) (record, error)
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
