package screen

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

const (
	// reach is how many rows the cursor can go back over, at least.
	reach   = 1000
	tabStop = 8

	// A short sequence can ask for many cells to be filled or moved. These bound that work for a whole output.
	baseAllowance    = 100_000
	allowancePerByte = 2
)

// cell is one column of a row. It holds a character as its place in the output. The zero value is a blank.
type cell struct{ start, end int32 }

// covered is a column that the wide character or the tab before it takes up.
var covered = cell{start: -1, end: -1}

type row struct {
	cells []cell
	// wrapped is true if the line goes on in the next row.
	wrapped bool
	// endsInCRLF is kept in the text unless the row has been redrawn, since it may be a file's own.
	endsInCRLF bool
	redrawn    bool
	// ended is true once a newline has left the row.
	ended bool
}

func (r row) isUntouched() bool { return len(r.cells) == 0 && !r.ended }

type screen struct {
	output       string
	fromTerminal bool

	// scrolled is the text of the rows that are out of reach.
	scrolled []byte
	// rows always has the cursor's.
	rows        []row
	row, column int

	savedRow, savedColumn int
	// mainLength is the length of scrolled when a full-screen program took over, or -1.
	mainLength int
	allowance  int
}

func newScreen(output string, fromTerminal bool) *screen {
	return &screen{
		output:       output,
		fromTerminal: fromTerminal,
		rows:         []row{{}},
		mainLength:   -1,
		allowance:    baseAllowance + allowancePerByte*len(output),
	}
}

// spend reports whether so many cells or rows may still be filled or moved.
func (s *screen) spend(work int) bool {
	if work > s.allowance {
		return false
	}
	s.allowance -= work
	return true
}

// print draws the character at a place in the output, and returns its length.
func (s *screen) print(at int) int {
	character, length := utf8.DecodeRuneInString(s.output[at:])
	width := 1
	if character >= utf8.RuneSelf && length > 1 {
		width = ansi.StringWidth(s.output[at : at+length])
	}
	if width == 0 && s.extendPrevious(at, length) {
		return length
	}
	if s.fromTerminal && s.column+width > Width {
		s.newLine(false)
		s.rows[s.row-1].wrapped = true
	}
	s.put(cell{start: int32(at), end: int32(at + length)}, width)
	return length
}

// extendPrevious joins an accent or its like to the character that it follows.
func (s *screen) extendPrevious(at, length int) bool {
	cells := s.rows[s.row].cells
	for column := min(s.column, len(cells)) - 1; column >= max(s.column-2, 0); column-- {
		if at > 0 && int(cells[column].end) == at {
			cells[column].end += int32(length)
			return true
		}
	}
	return false
}

// tab stays in the text where it is at the end of its row. Elsewhere it only moves the cursor.
func (s *screen) tab(at int) {
	width := tabStop - s.column%tabStop
	if s.column < len(s.rows[s.row].cells) {
		s.column += width
		return
	}
	if !s.spend(width) {
		width = 1
	}
	s.put(cell{start: int32(at), end: int32(at + 1)}, width)
}

func (s *screen) put(character cell, width int) {
	current := &s.rows[s.row]
	if gap := s.column - len(current.cells); gap > 0 && !s.spend(gap) {
		s.column = len(current.cells)
	}
	end := s.column + max(width, 1)
	s.clear(s.column, end)
	for len(current.cells) < end {
		current.cells = append(current.cells, cell{})
	}
	current.cells[s.column] = character
	for column := s.column + 1; column < end; column++ {
		current.cells[column] = covered
	}
	s.column = end
}

// clear blanks some columns of the cursor's row, and the rest of any character that lies partly in them.
func (s *screen) clear(from, to int) {
	current := &s.rows[s.row]
	if from >= len(current.cells) {
		return
	}
	to = min(to, len(current.cells))
	for from > 0 && current.cells[from] == covered {
		from--
	}
	for to < len(current.cells) && current.cells[to] == covered {
		to++
	}
	clear(current.cells[from:to])
	current.redrawn = true
}

func (s *screen) newLine(afterCR bool) {
	s.rows[s.row].endsInCRLF = afterCR && !s.fromTerminal
	s.rows[s.row].ended = true
	s.row++
	s.column = 0
	if s.row == len(s.rows) {
		s.rows = append(s.rows, row{})
	}
	s.scrollFarRows()
}

func (s *screen) moveToRow(target int) {
	if missing := target + 1 - len(s.rows); missing > 0 && s.spend(missing) {
		s.rows = append(s.rows, make([]row, missing)...)
	}
	s.row = max(min(target, len(s.rows)-1), 0)
	s.scrollFarRows()
}

func (s *screen) moveToColumn(target int) {
	s.column = max(target, 0)
	if s.fromTerminal {
		s.column = min(s.column, Width-1)
	}
}

// top is the first row that is in view.
func (s *screen) top() int { return max(len(s.rows)-Height, 0) }

func (s *screen) saveCursor() {
	s.savedRow = s.row
	s.savedColumn = s.column
}

func (s *screen) restoreCursor() {
	s.moveToRow(s.savedRow)
	s.column = s.savedColumn
}

// scrollFarRows turns the rows that the cursor can no longer reach into text, which takes far less memory.
func (s *screen) scrollFarRows() {
	if s.row >= 2*reach {
		s.scroll(s.row - reach)
	}
}

// scroll turns the first rows into text.
func (s *screen) scroll(count int) {
	for _, gone := range s.rows[:count] {
		s.appendText(gone)
		switch {
		case gone.wrapped:
		case gone.endsInCRLF && !gone.redrawn:
			s.scrolled = append(s.scrolled, "\r\n"...)
		default:
			s.scrolled = append(s.scrolled, '\n')
		}
	}
	s.rows = slices.Delete(s.rows, 0, count)
	s.row = max(s.row-count, 0)
	s.savedRow = max(s.savedRow-count, 0)
}

// appendText leaves out the spaces at the end of a row that has been redrawn, since they were there to rub out.
func (s *screen) appendText(r row) {
	cells := r.cells
	for r.redrawn && !r.wrapped && len(cells) > 0 && s.isBlank(cells[len(cells)-1]) {
		cells = cells[:len(cells)-1]
	}
	for _, c := range cells {
		switch c {
		case covered:
		case cell{}:
			s.scrolled = append(s.scrolled, ' ')
		default:
			s.scrolled = append(s.scrolled, s.output[c.start:c.end]...)
		}
	}
}

func (s *screen) isBlank(c cell) bool {
	return c != covered && strings.Trim(s.output[c.start:c.end], " ") == ""
}

// text ends the drawing. Empty rows below the cursor are no part of the text.
func (s *screen) text() string {
	last := len(s.rows) - 1
	for last > s.row && len(s.rows[last].cells) == 0 {
		last--
	}
	// So are those that the cursor has only jumped over to get there, which a full-screen program does as it leaves.
	for last > 0 && len(s.rows[last].cells) == 0 && s.rows[last-1].isUntouched() {
		last--
	}
	endsItsLine := last > s.row
	s.scroll(last)
	s.appendText(s.rows[0])
	if endsItsLine {
		s.scrolled = append(s.scrolled, '\n')
	}
	return string(s.scrolled)
}
