package database

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
)

const (
	// footerBytes is kept free for what follows the rows.
	footerBytes = 150
	// clipOverhead is allowed for the object around a clipped cell.
	clipOverhead = 40
	rowSeparator = ",\n"
)

// cell is a value in JSON.
type cell = json.RawMessage

var nullCell = cell("null")

// textCell returns a string, or a binary cell if the value is not UTF-8.
func textCell(value []byte) cell {
	if !utf8.Valid(value) {
		return binaryCell(value)
	}
	return llm.JSON(string(value))
}

func binaryCell(value []byte) cell {
	return cell(`{"hex":"` + hex.EncodeToString(value) + `"}`)
}

// numberCell keeps the database's own digits. NaN and its like become strings.
func numberCell(digits []byte) cell {
	if json.Valid(digits) {
		return cell(string(digits))
	}
	return textCell(digits)
}

// table gathers a result as JSON, up to its limits.
type table struct {
	maxRows  int
	maxBytes int

	columns  []string
	rows     []string
	rowBytes int
	// limitReached names the limit that cut the result short, if one did.
	limitReached string
	// affected is the number of rows that a write changed. It is nil if there is no such count.
	affected *int64
}

func (t *table) truncated() bool {
	return t.limitReached != ""
}

// add reports whether there was room for the whole row, and so whether to read on.
func (t *table) add(cells []cell) bool {
	if t.truncated() {
		return false
	}
	if len(t.rows) == t.maxRows {
		t.limitReached = text.Count(t.maxRows, "row")
		return false
	}

	room := t.maxBytes - footerBytes - len(llm.JSON(t.columns)) - t.rowBytes
	row := llm.JSON(cells)
	if len(row) <= room {
		t.appendRow(row)
		return true
	}

	t.limitReached = text.Size(t.maxBytes)
	if len(t.rows) == 0 { // Some of the first row is better than nothing.
		clipCells(cells, room)
		t.appendRow(llm.JSON(cells))
	}
	return false
}

func (t *table) appendRow(row json.RawMessage) {
	t.rows = append(t.rows, string(row))
	t.rowBytes += len(row) + len(rowSeparator)
}

// clipCells replaces each cell that is longer than its share of room with its beginning. The share is halved,
// because quoting a cell again can double its size.
func clipCells(cells []cell, room int) {
	for i, value := range cells {
		share := max(room/len(cells)/2-clipOverhead, 0)
		if len(value) > share+clipOverhead {
			cells[i] = llm.JSON(map[string]string{"clipped": text.Head(string(value), share)})
		}
	}
}

// String returns the result as a JSON object, with a line for each row.
func (t *table) String() string {
	var fields []string
	if len(t.columns) > 0 {
		fields = append(fields,
			fmt.Sprintf(`"columns":%s`, llm.JSON(t.columns)),
			fmt.Sprintf("\"rows\":[\n%s\n]", strings.Join(t.rows, rowSeparator)),
			fmt.Sprintf(`"row_count":%d`, len(t.rows)),
			fmt.Sprintf(`"truncated":%t`, t.truncated()),
		)
	}
	if t.truncated() {
		fields = append(fields, `"note":"truncated at the limit of `+t.limitReached+`; filter or aggregate"`)
	}
	if t.affected != nil {
		fields = append(fields, fmt.Sprintf(`"rows_affected":%d`, *t.affected))
	}
	return "{" + strings.Join(fields, ",") + "}"
}
