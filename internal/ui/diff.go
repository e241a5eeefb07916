package ui

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/bamboo/bamboo/internal/highlight"
	"github.com/bamboo/bamboo/internal/text"
)

// Diff colours a unified diff. On a terminal its lines are numbered, and what it adds has the colours of its language.
func (s Stream) Diff(diff string) []string {
	lines := strings.Split(strings.TrimSuffix(text.Printable(diff), "\n"), "\n")
	if s.Terminal {
		return s.numberedDiff(lines)
	}
	for i, line := range lines {
		lines[i] = s.Paint(diffLineStyle(line), line)
	}
	return lines
}

func diffLineStyle(line string) Style {
	switch {
	case strings.HasPrefix(line, "+"):
		return Green
	case strings.HasPrefix(line, "-"):
		return Red
	case strings.HasPrefix(line, "@@"):
		return Accent
	default:
		return Plain
	}
}

func (s Stream) numberedDiff(lines []string) []string {
	d := diffPainter{out: s}
	for _, line := range lines {
		if d.before.left > 0 || d.after.left > 0 {
			d.addLineOfHunk(line)
		} else {
			d.addHeader(line)
		}
	}
	d.paintAdded()
	return d.painted
}

// diffPainter follows the counts in each hunk's header, since a changed line can look like a header itself.
type diffPainter struct {
	out     Stream
	painted []string

	language *highlight.Language
	hunks    int // of the present file
	before   lineRange
	after    lineRange
	// added are the latest new lines. They are coloured together, as a comment or a string may have several.
	added []string
}

// lineRange is the rest of a hunk, in one version of its file.
type lineRange struct {
	next int
	left int
}

// parseRange reads "-12,3" or "+12".
func parseRange(written string) lineRange {
	first, count, hasCount := strings.Cut(written[1:], ",")
	parsed := lineRange{left: 1}
	parsed.next, _ = strconv.Atoi(first)
	if hasCount {
		parsed.left, _ = strconv.Atoi(count)
	}
	return parsed
}

// take returns the number of the next line.
func (r *lineRange) take() int {
	r.next++
	r.left--
	return r.next - 1
}

func (d *diffPainter) addHeader(line string) {
	d.paintAdded()

	var before, after string
	if _, err := fmt.Sscanf(line, "@@ %s %s @@", &before, &after); err == nil && strings.HasPrefix(before, "-") {
		d.before = parseRange(before)
		d.after = parseRange(after)
		if d.hunks > 0 {
			d.painted = append(d.painted, d.out.Paint(Dim, "   ⋮"))
		}
		d.hunks++
		return
	}

	if name, namesFile := strings.CutPrefix(line, "+++ "); namesFile {
		d.language = d.out.language(highlight.ForFile, name)
		d.hunks = 0
	}
	d.painted = append(d.painted, d.out.Paint(diffLineStyle(line), line))
}

func (d *diffPainter) addLineOfHunk(line string) {
	if source, isAdded := strings.CutPrefix(line, "+"); isAdded {
		d.added = append(d.added, source)
		d.after.take()
		return
	}

	d.paintAdded()
	switch {
	case strings.HasPrefix(line, "-"):
		d.painted = append(d.painted, d.out.Paint(Red, gutter(d.before.take())+line))
	case strings.HasPrefix(line, " "):
		d.before.take()
		d.painted = append(d.painted, d.out.Paint(Dim, gutter(d.after.take())+line))
	default:
		d.painted = append(d.painted, d.out.Paint(Dim, line))
	}
}

func (d *diffPainter) paintAdded() {
	if len(d.added) == 0 {
		return
	}
	first := d.after.next - len(d.added)
	for i, line := range d.out.code(d.language, strings.Join(d.added, "\n"), Green) {
		d.painted = append(d.painted, d.out.Paint(Green, gutter(first+i)+"+")+line)
	}
	d.added = nil
}

func gutter(number int) string {
	return fmt.Sprintf("%4d ", number)
}
