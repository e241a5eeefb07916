// Package rows reads the rows of a batch from JSON Lines or CSV, as spreadsheets and editors really save them.
// Rows are read as they are needed, and a bad one fails alone.
package rows

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/text"
)

// Row is one row of a file, or the reason why it cannot be read.
type Row struct {
	// Line is the number of the line on which the row starts.
	Line int
	// Fields holds JSON. Each cell of a CSV file is a string.
	Fields map[string]json.RawMessage
	Err    error
}

// Field returns the field with that name, or else the first that [NameMatches], or else nil.
func (r Row) Field(name string) json.RawMessage {
	if value, ok := r.Fields[name]; ok {
		return value
	}
	for _, column := range slices.Sorted(maps.Keys(r.Fields)) {
		if NameMatches(column, name) {
			return r.Fields[column]
		}
	}
	return nil
}

// NameMatches reports whether a name can stand for a column, as a template's first_name does for "First Name".
func NameMatches(column, name string) bool {
	if strings.EqualFold(column, name) {
		return true
	}
	underscored := strings.NewReplacer(" ", "_", "-", "_").Replace(column)
	return strings.EqualFold(underscored, name)
}

// Reader reads rows one at a time.
type Reader struct {
	// Columns are the names in a CSV file's heading. They are nil for JSON Lines.
	Columns []string

	lines     *lineReader
	separator string // between the cells of a CSV file
}

// NewReader reads as far as the first row, to see what kind of file the source is. The name is for errors, and its
// extension is a hint. Warn, which may be nil, is called once if a line is not UTF-8.
func NewReader(source io.Reader, name string, charset text.Charset, warn func(string)) (*Reader, error) {
	lines, err := newLineReader(source, charset, warn)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; save it as CSV or JSON Lines", name, err)
	}
	r := &Reader{lines: lines}

	first, err := lines.nextNonBlank()
	if errors.Is(err, io.EOF) {
		return r, nil
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}

	if startsJSONDocument(first) {
		return nil, fmt.Errorf(
			"%s is one JSON document, and a batch has an object on each line; convert it with jq -c", name)
	}
	if isJSONLines(name, first) {
		lines.putBack(first)
		return r, nil
	}
	if err := r.readHeading(first); err != nil {
		return nil, fmt.Errorf("%s:%d: %w", name, lines.number, err)
	}
	return r, nil
}

// startsJSONDocument reports whether a first line opens an array, or an object that goes on over several lines.
func startsJSONDocument(line string) bool {
	line = strings.TrimSpace(line)
	return line == "[" || line == "{" || strings.HasPrefix(line, "[{")
}

func isJSONLines(fileName, firstLine string) bool {
	switch strings.ToLower(filepath.Ext(fileName)) {
	case ".jsonl", ".ndjson":
		return true
	case ".csv":
		return false
	default:
		return strings.HasPrefix(strings.TrimSpace(firstLine), "{")
	}
}

// Next returns the next row, or [io.EOF]. Any other error is the source's, and no more can be read.
func (r *Reader) Next() (Row, error) {
	for {
		line, err := r.lines.nextNonBlank()
		number := r.lines.number
		if errors.Is(err, errLongLine) {
			return Row{Line: number, Err: err}, nil
		}
		if err != nil {
			return Row{Line: number}, err
		}

		if r.Columns == nil {
			fields, err := parseObject(line)
			return Row{Line: number, Fields: fields, Err: err}, nil
		}

		cells, err := r.readRecord(line)
		if err != nil {
			return Row{Line: number, Err: err}, nil
		}
		if allBlank(cells) {
			continue // a spreadsheet's empty row
		}
		fields, err := r.nameCells(cells)
		return Row{Line: number, Fields: fields, Err: err}, nil
	}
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
