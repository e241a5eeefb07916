// Package rows reads the rows of a batch from JSON Lines, CSV or a workbook, as spreadsheets, trackers and editors
// really save them. Rows of text are read as they are needed, and a bad one fails alone.
package rows

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/bamboo/bamboo/internal/flow/rows/workbook"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
)

// Cell is one value of a row, as a spreadsheet shows it.
type Cell = workbook.Cell

// Row is one row of a file, or the reason why it cannot be read.
type Row struct {
	// Line is the number of the line on which the row starts, or of the row in its sheet.
	Line int
	// Fields holds JSON. Each cell of a CSV file or a sheet is a string.
	Fields map[string]json.RawMessage
	// Cells are in the order of the columns, and are all that could be read of a bad row. A row of JSON Lines has
	// them only in a [Table].
	Cells []Cell
	Err   error

	object  string // the line, if it is a JSON object
	aliases []alias
}

// Field returns the field with that name, or else the first that [nameMatches], or else nil.
func (r Row) Field(name string) json.RawMessage {
	if value, ok := r.Fields[name]; ok {
		return value
	}
	for _, column := range slices.Sorted(maps.Keys(r.Fields)) {
		if nameMatches(column, name) {
			return r.Fields[column]
		}
	}
	for _, alias := range r.aliases {
		if nameMatches(alias.name, name) {
			return r.Fields[alias.column]
		}
	}
	return nil
}

// Source gives rows one at a time.
type Source interface {
	// Next returns the next row, or [io.EOF]. After any other error, no more can be read.
	Next() (Row, error)
}

// Reader is the [Source] of a file. [NewReader] gives one.
type Reader struct {
	options Options

	lines *lineReader // nil for a workbook
	// records is nil for JSON Lines, and then so are the cells of the header and the columns.
	records recordSource
	header  record
	columns []string // the names by which fields are known
	aliases []alias
}

// Next implements [Source].
func (r *Reader) Next() (Row, error) {
	if r.records == nil {
		return r.nextObject()
	}
	next, err := r.records.next()
	if err != nil {
		return Row{}, err
	}
	row := Row{Line: next.line, Cells: next.cells, Err: next.err, aliases: r.aliases}
	if row.Err == nil {
		row.Fields, row.Err = r.nameCells(next.cells)
	}
	return row, nil
}

// Survey counts the rows up to the end or the first error, which reading them will report, and gives now the warning
// that one of them would bring. Again is the same file from its start.
func (r *Reader) Survey(again io.Reader) int {
	if sheet, ok := r.records.(*sheetSource); ok {
		return sheet.countLeft()
	}

	quiet := r.options
	quiet.Warn = nil
	quiet.Note = nil
	scout, err := NewReader(again, quiet)
	if err != nil {
		return 0
	}
	scout.lines.warn = r.lines.warn
	count := 0
	for {
		if _, err := scout.Next(); err != nil {
			r.lines.warn = scout.lines.warn
			return count
		}
		count++
	}
}

func (r *Reader) nextObject() (Row, error) {
	line, err := r.lines.nextNonBlank()
	row := Row{Line: r.lines.number}
	if errors.Is(err, errLongLine) {
		row.Err = err
		return row, nil
	}
	if err != nil {
		return Row{}, err
	}

	row.Fields, row.Err = parseObject(line)
	if row.Err == nil {
		row.object = line
	}
	return row, nil
}

func parseObject(line string) (map[string]json.RawMessage, error) {
	if text.TooDeep([]byte(line)) {
		return nil, text.ErrTooDeep
	}
	var fields map[string]json.RawMessage
	err := json.Unmarshal([]byte(line), &fields)
	if err != nil || fields == nil {
		return nil, fmt.Errorf("it is not a JSON object: %s", text.Clip(line, 80))
	}
	return fields, nil
}

// nameCells pairs cells with columns. A column with no name may lack its cell, and blank cells may follow the last.
func (r *Reader) nameCells(cells []Cell) (map[string]json.RawMessage, error) {
	paired := min(len(cells), len(r.columns))
	lacksCells := slices.ContainsFunc(r.columns[paired:], func(name string) bool { return name != "" })
	if lacksCells || slices.ContainsFunc(cells[paired:], isFilled) {
		return nil, fmt.Errorf("it has %s and the heading has %d; quote a field that holds %q",
			text.Count(len(cells), "field"), len(r.columns), r.header.separator)
	}

	fields := map[string]json.RawMessage{}
	for i, column := range r.columns[:paired] {
		if column != "" {
			fields[column] = llm.JSON(cells[i].Text)
		}
	}
	return fields, nil
}
