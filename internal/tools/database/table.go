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

// closingRoom is kept free for what follows the rows.
const closingRoom = 150

// table gathers a result as JSON, up to its limits.
type table struct {
	maxRows, maxBytes int

	columns   []string
	rows      []string
	size      int
	truncated string // why, if so
	affected  *int64
}

// cell is a value in JSON.
type cell = json.RawMessage

var null = cell("null")

func textCell(value []byte) cell {
	if !utf8.Valid(value) {
		return binaryCell(value)
	}
	return llm.JSON(string(value))
}

func binaryCell(value []byte) cell { return cell(`{"hex":"` + hex.EncodeToString(value) + `"}`) }

// numberCell keeps the database's own digits. NaN and its like become strings.
func numberCell(digits []byte) cell {
	if json.Valid(digits) {
		return cell(string(digits))
	}
	return textCell(digits)
}

// add reports whether there was room for the row, and so whether to read on.
func (t *table) add(cells []cell) bool {
	if t.truncated != "" {
		return false
	} else if len(t.rows) == t.maxRows {
		t.truncated = "at the limit of " + text.Count(t.maxRows, "row")
		return false
	}
	room, row := t.maxBytes-closingRoom-len(llm.JSON(t.columns))-t.size, string(llm.JSON(cells))
	if len(row) > room {
		if t.truncated = "at the limit of " + text.Size(t.maxBytes); len(t.rows) > 0 {
			return false
		}
		for i, c := range cells { // some of the first row is better than nothing
			if share := max(room/len(cells)/2-40, 0); len(c) > share+40 {
				cells[i] = llm.JSON(map[string]string{"clipped": text.Head(string(c), share)})
			}
		}
		row = string(llm.JSON(cells))
	}
	t.rows, t.size = append(t.rows, row), t.size+len(row)+2
	return t.truncated == ""
}

func (t *table) String() string {
	var fields []string
	if len(t.columns) > 0 {
		fields = append(fields, fmt.Sprintf("\"columns\":%s,\"rows\":[\n%s\n],\"row_count\":%d,\"truncated\":%t", llm.JSON(t.columns), strings.Join(t.rows, ",\n"), len(t.rows), t.truncated != ""))
	}
	if t.truncated != "" {
		fields = append(fields, `"note":"truncated `+t.truncated+`; filter or aggregate"`)
	}
	if t.affected != nil {
		fields = append(fields, fmt.Sprintf(`"rows_affected":%d`, *t.affected))
	}
	return "{" + strings.Join(fields, ",") + "}"
}
