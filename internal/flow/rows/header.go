package rows

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/text"
)

// maxHeaderSearch is how many records are looked at for the header.
const maxHeaderSearch = 30

var errNoHeader = errors.New("the file ends before its heading; add a line that names the columns")

// readHeader leaves the source at the first row.
func (r *Reader) readHeader(source recordSource) error {
	line := r.options.HeaderRow
	if line == 0 {
		search := headerSearch{source: source, options: &r.options}
		found, err := search.find()
		if err != nil {
			return err
		}
		line = found.line
	}

	header, err := source.startAt(line)
	switch {
	case errors.Is(err, io.EOF):
		return fmt.Errorf("it ends before line %d; give --header-row the line that names the columns", line)
	case err != nil:
		return err
	case header.line != line:
		return fmt.Errorf("line %d is empty; give --header-row the line that names the columns, which may be %d",
			line, header.line)
	case header.err != nil:
		return fmt.Errorf("line %d: %w", line, header.err)
	}
	if missing := header.missing(r.options.Needed); len(missing) > 0 {
		return noSuchColumn(missing[0], header)
	}

	r.records = source
	r.header = header
	r.columns = header.names()
	return nil
}

func noSuchColumn(name string, header record) error {
	named := slices.DeleteFunc(header.names(), func(name string) bool { return name == "" })
	return fmt.Errorf("no column is named %q; the heading on line %d has: %s. Use those in --prompt, "+
		"like '{{.title}}', or give --header-row N if the heading is on another line",
		name, header.line, text.Clip(text.OneLine(strings.Join(named, ", ")), 300))
}

// names returns the names that a header gives its columns.
func (r record) names() []string {
	var headings []string
	for _, cell := range r.cells {
		headings = append(headings, strings.TrimSpace(cell.Text))
	}
	return Numbered(headings)
}

// Numbered tells repeated names apart, as Labels, Labels_2 and so on. It passes over a number that would give the
// name of another column. Empty names stay empty.
func Numbered(headings []string) []string {
	taken := map[string]bool{}
	for _, heading := range headings {
		taken[folded(heading)] = true
	}

	names := slices.Clone(headings)
	lastNumber := map[string]int{}
	for i, heading := range headings {
		lastNumber[heading]++
		if heading == "" || lastNumber[heading] == 1 {
			continue
		}
		numbered := func() string { return fmt.Sprintf("%s_%d", heading, lastNumber[heading]) }
		for taken[folded(numbered())] {
			lastNumber[heading]++
		}
		names[i] = numbered()
	}
	return names
}

// folded is the same for columns that one name would stand for.
func folded(column string) string { return strings.ToLower(underscored(column)) }

// missing returns the needed columns that the record would lack as a header.
func (r record) missing(needed []string) []string {
	names := r.names()
	return slices.DeleteFunc(slices.Clone(needed), func(name string) bool {
		return slices.ContainsFunc(names, func(column string) bool { return NameMatches(column, name) })
	})
}

// breadth counts the cells that are not blank. One that starts with a space is taken for the rest of a sentence.
func (r record) breadth() int {
	count := 0
	for _, cell := range r.cells {
		if isFilled(cell) && (count == 0 || !strings.HasPrefix(cell.Text, " ")) {
			count++
		}
	}
	return count
}

// headerSearch tells the header from the title and the notes that may stand above it. It reads no further than it
// must, since a pipe may keep it waiting.
type headerSearch struct {
	source  recordSource
	options *Options

	seen []record
	err  error // why there are no more to see
}

// at returns the record at a place, unless the file or the search ends before that.
func (s *headerSearch) at(place int) (found record, ok bool) {
	for s.err == nil && len(s.seen) <= place && place < maxHeaderSearch {
		found, s.err = s.source.next()
		if s.err == nil {
			s.seen = append(s.seen, found)
		}
	}
	if place >= len(s.seen) {
		return record{}, false
	}
	return s.seen[place], true
}

func (s *headerSearch) find() (record, error) {
	var place int
	var err error
	if _, ok := s.at(0); !ok {
		err = errNoHeader
	} else if len(s.options.Needed) > 0 {
		place, err = s.findByNames()
	} else {
		place, err = s.findByShape()
	}

	if s.err != nil && !errors.Is(s.err, io.EOF) {
		return record{}, s.err
	}
	if err != nil {
		return record{}, err
	}
	header := s.seen[place]
	if place > 0 {
		s.options.note("the heading of %s is on line %d, and what is above it is left out", s.options.Name, header.line)
	}
	return header, nil
}

func (s *headerSearch) hasNeeded(candidate record) bool {
	return candidate.err == nil && len(candidate.missing(s.options.Needed)) == 0
}

// findByNames takes the first record that has the needed columns.
func (s *headerSearch) findByNames() (int, error) {
	for place := 0; ; place++ {
		candidate, ok := s.at(place)
		if !ok {
			return 0, s.describeNearestMiss()
		}
		if s.hasNeeded(candidate) && !s.isTitleOfNext(place) {
			return place, s.checkAbove(place)
		}
	}
}

// isTitleOfNext tells a title that happens to have the name of a column, as "Summary" over Key,Summary has.
func (s *headerSearch) isTitleOfNext(place int) bool {
	const widestTitle = 2 // a label and its value
	title := s.seen[place]
	if title.filled() > widestTitle {
		return false
	}
	next, ok := s.at(place + 1)
	return ok && s.hasNeeded(next) && next.breadth() > title.filled() && !isUnnamedColumns(title, next)
}

// isUnnamedColumns reports whether a record looks like a header whose first column, of row numbers, has no name.
func isUnnamedColumns(header, next record) bool {
	return header.separator != "" && !isFilled(header.cells[0]) && len(next.cells) <= len(header.cells)
}

// checkAbove makes sure that what is above the header does not look like a table. The header could otherwise be a row
// that happens to hold the needed words, and the rows above it would be lost.
func (s *headerSearch) checkAbove(place int) error {
	header := s.seen[place]
	for _, above := range s.seen[:place] {
		isSetApart := above.breadth() == 1 && s.seen[place-1].line < header.line-1
		if above.breadth() >= header.filled() && !isSetApart {
			return fmt.Errorf("the heading cannot be told: line %d has the names that are needed, but line %d "+
				"has as many cells. Give --header-row %d, or correct the names in --prompt",
				header.line, above.line, header.line)
		}
	}
	return nil
}

// describeNearestMiss says what is wrong with the record that is likeliest to be the header.
func (s *headerSearch) describeNearestMiss() error {
	needed := s.options.Needed
	best := s.seen[0]
	if best.err != nil {
		return fmt.Errorf("line %d: %w. If that is not the heading, give --header-row N", best.line, best.err)
	}
	for _, candidate := range s.seen[1:] {
		hasMore := len(candidate.missing(needed)) < len(best.missing(needed))
		followsTitle := len(best.missing(needed)) == len(needed) && best.breadth() == 1 && candidate.breadth() > 1
		if candidate.err == nil && (hasMore || followsTitle) {
			best = candidate
		}
	}
	return noSuchColumn(best.missing(needed)[0], best)
}

// findByShape is for a prompt that names no column. It passes over lone cells, if a wider record follows them.
func (s *headerSearch) findByShape() (int, error) {
	first := s.seen[0]
	if first.err != nil || first.breadth() > 1 {
		return 0, nil
	}
	place, ok := s.firstWideRecord()
	if !ok || isUnnamedColumns(first, s.seen[place]) {
		return 0, nil
	}
	wide := s.seen[place]

	// A line of CSV that has room for the rows is a header that works, though it names one column.
	if first.separator != "" && len(first.cells) >= wide.filled() {
		if first.filled() == 1 {
			s.options.warn("line %d of %s names only one column; if it is a title, give --header-row %d",
				first.line, s.options.Name, wide.line)
		}
		return 0, nil
	}
	if below, ok := s.at(place + 1); ok && below.breadth() > wide.filled() {
		return 0, fmt.Errorf("the heading cannot be told: it may be on line %d or %d. Give --header-row N",
			wide.line, below.line)
	}
	return place, nil
}

// firstWideRecord finds the first with several cells, below a title and two lines of notes at most. If there are more
// lone cells than that, they are the rows of a file with one column.
func (s *headerSearch) firstWideRecord() (place int, ok bool) {
	const mostLoneCells = 3
	for place := 1; place <= mostLoneCells; place++ {
		if candidate, ok := s.at(place); ok && candidate.breadth() > 1 {
			return place, true
		}
	}
	return 0, false
}
