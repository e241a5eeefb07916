package flow

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
)

// Row is one row of a batch, or why it cannot be read.
type Row struct {
	Line   int
	Fields map[string]json.RawMessage
	Err    error
}

// Rows reads JSON Lines or CSV as it comes.
type Rows struct {
	// Columns are those of a CSV file.
	Columns []string

	source    *bufio.Reader
	number    int      // of the last line given out
	ahead     []string // lines that have been read and put back
	afterCR   bool
	separator string
	warn      func(string)
}

// NewRows reads as far as the first row, to see what kind of file it is.
func NewRows(source io.Reader, name string, warn func(string)) (*Rows, error) {
	raw := bufio.NewReader(source)
	_, _ = raw.Peek(3)
	start, _ := raw.Peek(raw.Buffered()) // no more, since a pipe may be slow
	encoding, err := text.Sniff(start)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; save it as CSV or JSON Lines", name, err)
	}
	r := &Rows{source: bufio.NewReader(encoding.Reader(raw)), warn: warn}
	first, err := r.nextFilled()
	switch extension, trimmed := strings.ToLower(filepath.Ext(name)), strings.TrimSpace(first); {
	case errors.Is(err, io.EOF):
		return r, nil
	case err != nil:
		return nil, fmt.Errorf("%s: %w", name, err)
	case trimmed == "[" || strings.HasPrefix(trimmed, "[{") || trimmed == "{":
		return nil, fmt.Errorf("%s is one JSON document, and a batch has an object on each line; convert it with jq -c", name)
	case trimmed[0] == '{' && extension != ".csv" || extension == ".jsonl" || extension == ".ndjson":
		r.putBack(first)
		return r, nil
	}
	if err := r.readHeading(first); err != nil {
		return nil, fmt.Errorf("%s:%d: %w", name, r.number, err)
	}
	return r, nil
}

func (r *Rows) readHeading(line string) (err error) {
	if declared, ok := strings.CutPrefix(strings.ToLower(line), "sep="); ok && len(declared) == 1 { // as Excel may write
		r.separator = declared
		line, err = r.nextFilled()
	} else {
		for err == nil && strings.Trim(line, ",;\t ") == "" { // a spreadsheet's empty row
			line, err = r.nextFilled()
		}
		bare := regexp.MustCompile(`"[^"]*"|, `).ReplaceAllString(line, "") // a comma before a space is prose, unless there is nothing else
		r.separator = slices.MaxFunc([]string{",", ";", "\t"}, func(a, b string) int { return strings.Count(bare, a) - strings.Count(bare, b) })
	}
	if err == nil {
		r.Columns, err = r.record(line)
	}
	for i, name := range r.Columns {
		if r.Columns[i] = strings.TrimSpace(name); r.Columns[i] != "" && slices.Contains(r.Columns[:i], r.Columns[i]) {
			return fmt.Errorf("two columns are named %q; rename one", name)
		}
	}
	return err
}

var errLongLine = fmt.Errorf("the row is over the limit of %s", text.Size(agent.MaxInput))

// next returns a line without its ending, which may be LF, CRLF or CR.
func (r *Rows) next() (line string, err error) {
	if len(r.ahead) > 0 {
		line, r.ahead, r.number = r.ahead[0], r.ahead[1:], r.number+1
		return line, nil
	}
	var read []byte
	for {
		c, err := r.source.ReadByte()
		if err != nil && (len(read) == 0 || !errors.Is(err, io.EOF)) {
			return "", err
		}
		wasAfterCR := r.afterCR
		if r.afterCR = c == '\r'; c == '\n' && wasAfterCR {
			continue
		} else if err != nil || c == '\n' || c == '\r' {
			break
		} else if len(read) <= agent.MaxInput {
			read = append(read, c)
		}
	}
	if r.number++; len(read) > agent.MaxInput {
		return "", errLongLine
	}
	if read = bytes.TrimPrefix(read, []byte("\ufeff")); !utf8.Valid(read) {
		if read, _ = charmap.Windows1252.NewDecoder().Bytes(read); r.warn != nil {
			r.warn(fmt.Sprintf("line %d is not UTF-8, so it and others like it are read as Windows-1252", r.number))
			r.warn = nil
		}
	}
	return string(read), nil
}

func (r *Rows) nextFilled() (string, error) {
	for {
		if line, err := r.next(); err != nil || strings.TrimFunc(line, isBlank) != "" {
			return line, err
		}
	}
}

// isBlank includes the mark with which DOS ends a file.
func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\x1a' }

func (r *Rows) putBack(lines ...string) {
	r.ahead, r.number = slices.Concat(lines, r.ahead), r.number-len(lines)
}

// record splits a CSV record, reading on while a quoted field is open. Package csv is not used because
// a stray quote makes it swallow the rows that follow; here they are put back, and only the one fails.
func (r *Rows) record(line string) (fields []string, _ error) {
	var more []string
	size := len(line)
	for ended := false; !ended; {
		field, rest, found := strings.Cut(line, r.separator)
		if quoted, ok := strings.CutPrefix(strings.TrimLeft(line, " "), `"`); ok {
			var content strings.Builder
			for {
				before, after, closed := strings.Cut(quoted, `"`)
				if content.WriteString(before); closed && !strings.HasPrefix(after, `"`) {
					quoted = strings.TrimLeft(after, " ")
					break
				} else if closed {
					content.WriteByte('"')
					quoted = after[1:]
					continue
				}
				next, err := r.next()
				if size += len(next); err == nil {
					more = append(more, next)
				}
				if content.WriteByte('\n'); err != nil || size > agent.MaxInput {
					quoted = "never closed"
					break
				}
				quoted = next
			}
			if rest, found = strings.CutPrefix(quoted, r.separator); !found && quoted != "" {
				r.putBack(more...)
				return nil, errors.New(`a quoted field does not end where it should; write a quote inside one as ""`)
			}
			field = content.String()
		}
		fields, line, ended = append(fields, field), rest, !found
	}
	return fields, nil
}

// Next returns the next row, or [io.EOF]. Any other error is the source's, and no more can be read.
func (r *Rows) Next() (Row, error) {
	for {
		line, err := r.nextFilled()
		row := Row{Line: r.number}
		switch {
		case errors.Is(err, errLongLine):
			row.Err = err
		case err != nil:
			return row, err
		case r.Columns == nil:
			if row.Err = json.Unmarshal([]byte(line), &row.Fields); row.Err != nil || row.Fields == nil {
				row.Fields, row.Err = nil, fmt.Errorf("it is not a JSON object: %s", text.Clip(line, 80))
			}
		default:
			var cells []string
			if cells, row.Err = r.record(line); row.Err == nil && strings.TrimSpace(strings.Join(cells, "")) == "" {
				continue // a spreadsheet's empty row
			} else if row.Err == nil {
				row.Fields, row.Err = r.name(cells)
			}
		}
		return row, nil
	}
}

func (r *Rows) name(cells []string) (map[string]json.RawMessage, error) {
	fields := map[string]json.RawMessage{}
	for i := range max(len(cells), len(r.Columns)) {
		switch named := i < len(r.Columns) && r.Columns[i] != ""; {
		case named && i < len(cells):
			fields[r.Columns[i]] = llm.JSON(cells[i])
		case named, i >= len(r.Columns) && strings.TrimSpace(cells[i]) != "":
			return nil, fmt.Errorf("it has %s and the heading has %d; quote a field that holds %q", text.Count(len(cells), "field"), len(r.Columns), r.separator)
		}
	}
	return fields, nil
}
