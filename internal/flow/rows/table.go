package rows

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/text"
)

// A [Table] is held in memory, so its text and its cells are bounded.
const (
	maxTableSize  = 100_000_000
	maxTableCells = 5_000_000
)

var errTableTooLarge = fmt.Errorf("--table takes an input of up to %s and 5 million cells; split the file, "+
	"or use --out alone", text.Size(maxTableSize))

// Table is a whole input, in which each row has a cell for each heading.
type Table struct {
	// Headings are as they were written, and so may be repeated or empty.
	Headings []string
	Rows     []Row
	// Separator is that of a CSV file.
	Separator string
}

// ReadAll reads the rows that are left. The columns of JSON Lines are its keys, in the order in which they come.
func (r *Reader) ReadAll() (*Table, error) {
	table := &Table{Separator: r.header.separator}
	for _, cell := range r.header.cells {
		table.Headings = append(table.Headings, cell.Text)
	}

	places := map[string]int{}
	size := 0
	for {
		row, err := r.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read the rows: %w", err)
		}
		if r.records == nil {
			row.Cells = table.spread(row.object, places)
		}
		table.Rows = append(table.Rows, row)

		for _, cell := range row.Cells {
			size += len(cell.Text) + 1
		}
		if size > maxTableSize || len(table.Rows)*max(len(table.Headings), 1) > maxTableCells {
			return nil, errTableTooLarge
		}
	}

	for i := range table.Rows {
		table.Rows[i].Cells = table.fit(table.Rows[i].Cells)
	}
	return table, nil
}

// spread puts the values of a JSON object in their columns, and adds a column for each new key.
func (t *Table) spread(object string, places map[string]int) []Cell {
	var cells []Cell
	gjson.Parse(object).ForEach(func(key, value gjson.Result) bool {
		place, isKnown := places[key.Str]
		if !isKnown {
			place = len(t.Headings)
			places[key.Str] = place
			t.Headings = append(t.Headings, key.Str)
		}
		cells = padded(cells, len(t.Headings))
		cells[place] = CellOf(value)
		return true
	})
	return cells
}

// fit gives a row a cell for each heading. What a bad row has too many of is joined to its last cell.
func (t *Table) fit(cells []Cell) []Cell {
	width := len(t.Headings)
	if len(cells) <= width || !slices.ContainsFunc(cells[width:], isFilled) {
		return padded(cells, width)[:width]
	}
	var rest []string
	for _, cell := range cells[width-1:] {
		rest = append(rest, cell.Text)
	}
	return append(cells[:width-1], Cell{Text: strings.Join(rest, t.Separator)})
}

// CellOf returns the cell of a JSON value. A list or an object stays JSON, and null is blank.
func CellOf(value gjson.Result) Cell {
	switch value.Type {
	case gjson.Null:
		return Cell{}
	case gjson.String:
		return Cell{Text: value.Str}
	case gjson.Number:
		return Cell{Text: value.Raw, Number: value.Raw}
	case gjson.True, gjson.False:
		return Cell{Text: value.Raw, IsBool: true}
	default:
		return Cell{Text: value.Raw}
	}
}

// Source returns the table's rows from the first.
func (t *Table) Source() Source { return &tableSource{left: t.Rows} }

type tableSource struct {
	left []Row
}

func (s *tableSource) Next() (Row, error) {
	if len(s.left) == 0 {
		return Row{}, io.EOF
	}
	row := s.left[0]
	s.left = s.left[1:]
	return row, nil
}
