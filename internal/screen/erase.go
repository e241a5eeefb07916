package screen

import "slices"

// These are the parts of a row or of the screen that a sequence can erase.
const (
	fromCursor = 0
	toCursor   = 1
	whole      = 2
	scrollback = 3
)

func (s *screen) eraseInRow(part int) {
	switch part {
	case fromCursor:
		s.truncate(s.column)
	case toCursor:
		s.blank(0, s.column+1)
	case whole:
		s.truncate(0)
	}
}

func (s *screen) truncate(column int) {
	s.clear(column, column+1)
	current := &s.rows[s.row]
	current.cells = current.cells[:min(column, len(current.cells))]
	current.wrapped = false
}

func (s *screen) blank(from, to int) {
	switch {
	case from == 0 && to >= len(s.rows[s.row].cells):
		s.truncate(0)
	case s.spend(to - from):
		s.clear(from, to)
	}
}

func (s *screen) eraseInScreen(part int) {
	firstInView := min(s.top(), s.row)
	switch part {
	case fromCursor:
		s.truncate(s.column)
		s.rows = s.rows[:s.row+1]
	case toCursor:
		clear(s.rows[firstInView:s.row])
		s.eraseInRow(toCursor)
	case whole:
		// What has scrolled out of view stays, and what follows starts right below it.
		s.rows = s.rows[:firstInView+1]
		s.scroll(firstInView)
		s.dropRows()
	case scrollback:
		s.scrolled = s.scrolled[:max(s.mainLength, 0)]
		s.rows = s.rows[firstInView:]
		s.row -= firstInView
	}
}

func (s *screen) dropRows() {
	s.rows = append(s.rows[:0], row{})
	s.row = 0
	s.column = 0
}

func (s *screen) reset() {
	s.scrolled = s.scrolled[:0]
	s.mainLength = -1
	s.dropRows()
}

// enterAlternate gives a full-screen program a screen of its own, below what has been printed so far.
func (s *screen) enterAlternate() {
	if s.mainLength >= 0 {
		return
	}
	printed := len(s.rows)
	if len(s.rows[printed-1].cells) == 0 {
		printed--
	}
	s.scroll(printed)
	s.dropRows()
	s.mainLength = len(s.scrolled)
}

func (s *screen) leaveAlternate() {
	if s.mainLength < 0 {
		return
	}
	s.scrolled = s.scrolled[:s.mainLength]
	s.mainLength = -1
	s.dropRows()
}

func (s *screen) deleteCells(count int) {
	current := &s.rows[s.row]
	if s.column < len(current.cells) && s.spend(len(current.cells)-s.column) {
		end := min(s.column+count, len(current.cells))
		s.clear(s.column, end)
		current.cells = slices.Delete(current.cells, s.column, end)
	}
}

func (s *screen) insertCells(count int) {
	current := &s.rows[s.row]
	if s.column < len(current.cells) && s.spend(count+len(current.cells)-s.column) {
		s.clear(s.column, s.column)
		current.cells = slices.Insert(current.cells, s.column, make([]cell, count)...)
	}
}

func (s *screen) deleteRows(count int) {
	if s.spend(len(s.rows) - s.row) {
		s.rows = slices.Delete(s.rows, s.row, min(s.row+count, len(s.rows)))
		s.rows = append(s.rows, row{})
		s.column = 0
	}
}

func (s *screen) insertRows(count int) {
	count = min(count, Height)
	if s.spend(count + len(s.rows) - s.row) {
		s.rows = slices.Insert(s.rows, s.row, make([]row, count)...)
		s.rows = s.rows[:min(len(s.rows), s.row+reach)]
		s.column = 0
	}
}
