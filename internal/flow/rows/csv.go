package rows

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
)

var errStrayQuote = errors.New(`a quoted field does not end where it should; write a quote inside one as ""`)

// readHeading sets the separator and the columns, given the first line that is not blank.
func (r *Reader) readHeading(first string) error {
	heading, separator, err := r.findHeading(first)
	if errors.Is(err, io.EOF) {
		return errors.New("the file ends before its heading; add a line that names the columns")
	}
	if err != nil {
		return err
	}
	r.separator = separator

	cells, err := r.readRecord(heading)
	if err != nil {
		return err
	}
	for _, cell := range cells {
		name := strings.TrimSpace(cell)
		if name != "" && slices.Contains(r.Columns, name) {
			return fmt.Errorf("two columns are named %q; rename one", cell)
		}
		r.Columns = append(r.Columns, name)
	}
	return nil
}

// findHeading skips what a spreadsheet may put before the heading: Excel's sep= line, or empty rows.
func (r *Reader) findHeading(line string) (heading, separator string, err error) {
	if declared, ok := strings.CutPrefix(strings.ToLower(line), "sep="); ok && len(declared) == 1 {
		heading, err = r.lines.nextNonBlank()
		return heading, declared, err
	}

	for strings.Trim(line, ",;\t ") == "" {
		line, err = r.lines.nextNonBlank()
		if err != nil {
			return "", "", err
		}
	}
	return line, guessSeparator(line), nil
}

// guessSeparator returns the commonest of comma, semicolon and tab, or the comma if there is none. What is quoted
// does not count, and nor does a comma before a space, which is likely to be prose.
func guessSeparator(heading string) string {
	counted := regexp.MustCompile(`"[^"]*"|, `).ReplaceAllString(heading, "")
	best := ","
	for _, candidate := range []string{";", "\t"} {
		if strings.Count(counted, candidate) > strings.Count(counted, best) {
			best = candidate
		}
	}
	return best
}

// readRecord splits the record that starts with line into cells, and reads on while a quoted one is open.
//
// Package encoding/csv is not used because a stray quote makes it swallow the rows that follow. Here they are put
// back, so that only one row fails.
func (r *Reader) readRecord(line string) ([]string, error) {
	record := recordScanner{
		lines:     r.lines,
		separator: r.separator,
		rest:      line,
		size:      len(line),
	}
	var cells []string
	for !record.ended {
		cell, err := record.nextCell()
		if err != nil {
			r.lines.putBack(record.laterLines...)
			return nil, err
		}
		cells = append(cells, cell)
	}
	return cells, nil
}

// recordScanner takes the cells off one record.
type recordScanner struct {
	lines     *lineReader
	separator string

	rest       string   // what is left of the current line
	laterLines []string // those that have been read after the first
	size       int      // of all its lines together
	ended      bool
}

func (s *recordScanner) nextCell() (string, error) {
	afterQuote, isQuoted := strings.CutPrefix(strings.TrimLeft(s.rest, " "), `"`)
	if !isQuoted {
		return s.readToSeparator(), nil
	}

	s.rest = afterQuote
	cell, err := s.readToClosingQuote()
	if err != nil {
		return "", err
	}
	s.rest = strings.TrimLeft(s.rest, " ")
	if trailing := s.readToSeparator(); trailing != "" {
		return "", errStrayQuote
	}
	return cell, nil
}

func (s *recordScanner) readToSeparator() string {
	before, after, found := strings.Cut(s.rest, s.separator)
	s.rest = after
	s.ended = !found
	return before
}

func (s *recordScanner) readToClosingQuote() (string, error) {
	var cell strings.Builder
	for {
		before, after, found := strings.Cut(s.rest, `"`)
		cell.WriteString(before)
		switch {
		case !found:
			cell.WriteByte('\n')
			if !s.continueOnNextLine() {
				return "", errStrayQuote
			}
		case strings.HasPrefix(after, `"`): // two quotes stand for one
			cell.WriteByte('"')
			s.rest = after[1:]
		default:
			s.rest = after
			return cell.String(), nil
		}
	}
}

// continueOnNextLine reports false if there is no next line, or if it makes the record too long.
func (s *recordScanner) continueOnNextLine() bool {
	line, err := s.lines.next()
	if err != nil {
		return false
	}
	s.rest = line
	s.laterLines = append(s.laterLines, line)
	s.size += len(line)
	return s.size <= maxRowSize
}

// nameCells pairs cells with columns. A column with no name may lack its cell, and blank cells may follow the last.
func (r *Reader) nameCells(cells []string) (map[string]json.RawMessage, error) {
	paired := min(len(cells), len(r.Columns))
	if !allBlank(r.Columns[paired:]) || !allBlank(cells[paired:]) {
		return nil, fmt.Errorf("it has %s and the heading has %d; quote a field that holds %q",
			text.Count(len(cells), "field"), len(r.Columns), r.separator)
	}

	fields := map[string]json.RawMessage{}
	for i, column := range r.Columns[:paired] {
		if column != "" {
			fields[column] = llm.JSON(cells[i])
		}
	}
	return fields, nil
}

func allBlank(cells []string) bool {
	for _, cell := range cells {
		if strings.TrimSpace(cell) != "" {
			return false
		}
	}
	return true
}
