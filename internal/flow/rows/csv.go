package rows

import (
	"cmp"
	"errors"
	"regexp"
	"strings"
)

var errStrayQuote = errors.New(`a quoted field does not end where it should; write a quote inside one as ""`)

// csvSource is the [recordSource] of a CSV file.
type csvSource struct {
	lines *lineReader
	// separator is empty until it is known. Till then, each line is split at the one that suits it.
	separator string
}

// newCSVSource is given the first line that is not blank, which may be the sep= line that Excel reads.
func newCSVSource(lines *lineReader, first string) *csvSource {
	if declared, ok := strings.CutPrefix(strings.ToLower(first), "sep="); ok && len(declared) == 1 {
		return &csvSource{lines: lines, separator: declared}
	}
	lines.putBack(first)
	return &csvSource{lines: lines}
}

func (s *csvSource) next() (record, error) {
	lastLine := s.lines.number
	found, err := s.nextFilled()
	found.followsBlank = found.line > lastLine+1
	return found, err
}

func (s *csvSource) hasMoreAtHand() bool { return s.lines.hasMoreAtHand() }

func (s *csvSource) nextFilled() (record, error) {
	for {
		line, err := s.lines.nextNonBlank()
		number := s.lines.number
		if errors.Is(err, errLongLine) {
			return record{line: number, err: err}, nil
		}
		if err != nil {
			return record{}, err
		}
		if s.separator == "" && strings.Trim(line, ",;\t ") == "" {
			continue
		}

		separator := s.separator
		if separator == "" {
			separator = guessSeparator(line)
		}
		cells, err := s.split(line, separator)
		if err != nil {
			return record{line: number, cells: textCells(line), separator: separator, err: err}, nil
		}
		found := record{line: number, cells: textCells(cells...), separator: separator}
		if found.filled() > 0 {
			return found, nil
		}
	}
}

func (s *csvSource) startAt(line int) (record, error) {
	s.lines.rewind()
	for s.lines.number < line-1 {
		if _, err := s.lines.next(); err != nil && !errors.Is(err, errLongLine) {
			return record{}, err
		}
	}
	header, err := s.next()
	s.separator = cmp.Or(s.separator, header.separator)
	return header, err
}

// guessSeparator returns the commonest of comma, semicolon and tab, or the comma if there is none. What is quoted
// does not count, and nor does a comma before a space, which is likely to be prose.
func guessSeparator(line string) string {
	counted := regexp.MustCompile(`"[^"]*"|, `).ReplaceAllString(line, "")
	best := ","
	for _, candidate := range []string{";", "\t"} {
		if strings.Count(counted, candidate) > strings.Count(counted, best) {
			best = candidate
		}
	}
	return best
}

// split splits the record that starts with line into cells, and reads on while a quoted one is open.
//
// Package encoding/csv is not used because a stray quote makes it swallow the rows that follow. Here they are put
// back, so that only one row fails.
func (s *csvSource) split(line, separator string) ([]string, error) {
	scanner := recordScanner{
		lines:     s.lines,
		separator: separator,
		rest:      line,
		size:      len(line),
	}
	var cells []string
	for !scanner.ended {
		cell, err := scanner.nextCell()
		if err != nil {
			s.lines.putBack(scanner.laterLines...)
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
