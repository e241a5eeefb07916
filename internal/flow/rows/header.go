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
	r.aliases = aliasesOf(header.headings())
	return nil
}

func noSuchColumn(name string, header record) error {
	named := slices.DeleteFunc(header.names(), func(name string) bool { return name == "" })
	return fmt.Errorf("no column is named %q; the heading on line %d has: %s. Use those in --prompt, "+
		"like '{{.title}}', or give --header-row N if the heading is on another line",
		name, header.line, text.Clip(text.OneLine(strings.Join(named, ", ")), 300))
}

// missing returns the needed columns that the record would lack as a header.
func (r record) missing(needed []string) []string {
	names := slices.Concat(r.names(), numbered(r.headings()))
	return slices.DeleteFunc(slices.Clone(needed), func(name string) bool {
		return slices.ContainsFunc(names, func(column string) bool { return nameMatches(column, name) })
	})
}

// headerSearch tells the header from the title and the notes that may stand above it.
//
// A candidate is a record that has the needed names, if any are needed. The header is the first candidate that no
// later one shows to be a title, and [headerSearch.checkAbove] refuses it if that would leave out what may be rows.
type headerSearch struct {
	source  recordSource
	options *Options

	seen []record
	err  error // why there are no more to see
}

// see reads the next record, unless the file or the search has ended.
func (s *headerSearch) see() bool {
	if s.err != nil || len(s.seen) == maxHeaderSearch {
		return false
	}
	var next record
	next, s.err = s.source.next()
	if s.err != nil {
		return false
	}
	s.seen = append(s.seen, next)
	return true
}

// readWindow returns the place of the first candidate, or -1, and reads the records to compare it with. It waits for
// only one of those from a pipe, whose writer may be waiting for that row's result.
func (s *headerSearch) readWindow() int {
	first := -1
	for s.see() {
		last := len(s.seen) - 1
		if first < 0 && s.isCandidate(s.seen[last]) {
			first = last
		} else if first >= 0 && s.options.IsPipe && !s.source.hasMoreAtHand() {
			break
		}
	}
	return first
}

func (s *headerSearch) find() (record, error) {
	place := s.readWindow()
	switch {
	case s.err != nil && !errors.Is(s.err, io.EOF):
		return record{}, s.err
	case len(s.seen) == 0:
		return record{}, errNoHeader
	case !s.hasNames() && s.seen[0].err != nil:
		return s.seen[0], nil // Nothing else could tell a broken header from a title.
	case place < 0:
		return record{}, s.describeNearestMiss()
	}

	place, doubt := s.passTitles(place)
	if err := s.checkAbove(place); err != nil {
		return record{}, err
	}
	header := s.seen[place]
	if place > 0 {
		s.options.note("the heading of %s is on line %d, and what is above it is left out", s.options.Name, header.line)
	}
	if doubt != 0 {
		s.options.warn("line %d of %s has cells in columns that line %d does not name; "+
			"if it is the heading, give --header-row %d", doubt, s.options.Name, header.line, doubt)
	}
	return header, nil
}

func (s *headerSearch) hasNames() bool { return len(s.options.Needed) > 0 }

func (s *headerSearch) isCandidate(r record) bool {
	return r.err == nil && len(r.missing(s.options.Needed)) == 0
}

// passTitles goes from the first candidate to the header. Doubt is the line of a wider candidate that was taken for a
// row, or zero.
func (s *headerSearch) passTitles(first int) (place, doubt int) {
	place = first
	for later := first + 1; later < len(s.seen); later++ {
		current, other := s.seen[place], s.seen[later]
		if !s.hasNames() && other.isSplitUnlike(current) {
			break // It is a row with another separator in its text, so its cells and those below mean nothing.
		}
		isWider := other.filled() > current.filled() && other.overflows(current)
		if !isWider || !s.isCandidate(other) || !s.hasNames() && other.isLone() {
			continue
		}
		if s.isTitleOf(place, later) {
			place = later
			doubt = 0
		} else if doubt == 0 {
			doubt = other.line
		}
	}
	return place, doubt
}

// isTitleOf reports whether a wider candidate starts a table of its own, and is not a row of the one above.
func (s *headerSearch) isTitleOf(place, later int) bool {
	title, wider := s.seen[place], s.seen[later]
	below := s.seen[later+1:]
	overflowing := 0
	for _, row := range below {
		if row.overflows(title) {
			overflowing++
		}
	}
	isWidest := !slices.ContainsFunc(s.seen[:later], func(r record) bool { return r.isAsWideAs(wider) })
	startsWiderRows := isWidest && overflowing > 0 && 2*overflowing >= len(below)

	switch {
	case s.hasNames():
		return title.isLone() || s.isSetApart(later) || startsWiderRows
	case s.isSetApart(later):
		return overflowing > 0
	case title.hasRoomFor(wider):
		// The title works as a header that leaves some columns unnamed.
		mayBeFirstRow := later == place+1 && !title.isLone()
		return startsWiderRows && !mayBeFirstRow && !slices.ContainsFunc(wider.cells, isNumeric)
	default:
		return startsWiderRows
	}
}

// isSetApart reports whether a blank line is above a record, in a file that does not have one above each.
func (s *headerSearch) isSetApart(place int) bool {
	isSingleSpaced := slices.ContainsFunc(s.seen[1:], func(r record) bool { return !r.followsBlank })
	return s.seen[place].followsBlank && isSingleSpaced
}

// checkAbove makes sure that what is above the header cannot be a table, whose rows would be lost.
func (s *headerSearch) checkAbove(place int) error {
	const mostTitleLines = 3 // More lone cells than that may be the rows of a file with one column.
	header := s.seen[place]
	for _, above := range s.seen[:place] {
		isPlainTitle := above.isLone() && !above.hasRoomFor(header) && place <= mostTitleLines
		switch {
		case above.isLone() && header.followsBlank:
		case s.hasNames() && above.isAsWideAs(header):
			return fmt.Errorf("the heading cannot be told: line %d has the names that are needed, but line %d "+
				"has as many cells. Give --header-row %d, or correct the names in --prompt",
				header.line, above.line, header.line)
		case !s.hasNames() && (above.isAsWideAs(header) || !isPlainTitle && !header.followsBlank):
			return fmt.Errorf("the heading cannot be told: it may be on line %d or %d. Give --header-row N",
				above.line, header.line)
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
		followsTitle := len(best.missing(needed)) == len(needed) && best.isLone() && !candidate.isLone()
		if candidate.err == nil && (hasMore || followsTitle) {
			best = candidate
		}
	}
	return noSuchColumn(best.missing(needed)[0], best)
}
