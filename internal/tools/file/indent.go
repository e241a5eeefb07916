package file

import (
	"iter"
	"slices"
	"strings"
)

const blanks = " \t"

// tabWidths are the numbers of spaces that a tab may have been written as, likeliest first.
var tabWidths = [...]int{4, 2, 8, 3, 1}

// findReindented finds old where it differs from the file only in writing tabs as spaces (or the reverse) and in
// blanks at the ends of lines. Only a sole match has its replacement, which is indented the file's way.
func findReindented(view, old, replacement string) []match {
	if strings.TrimSpace(old) == "" {
		return nil
	}
	lines := strings.Split(view, "\n")
	var wanted []indentedLine
	for line := range strings.SplitSeq(old, "\n") {
		wanted = append(wanted, parseLine(line))
	}
	if len(wanted) > len(lines) {
		return nil
	}

	offsets := make([]int, len(lines))
	for i := 1; i < len(lines); i++ {
		offsets[i] = offsets[i-1] + len(lines[i-1]) + 1
	}

	var matches []match
	var firstLine, tabWidth int // of the latest match
	matched := make([]bool, len(lines))
	for _, width := range tabWidths {
		for first := range runsWithSameMiddle(lines, wanted, width) {
			last := first + len(wanted) - 1
			start, end, ok := fitEnds(lines[first], lines[last], wanted, width)
			if ok && !matched[first] {
				matched[first] = true
				matches = append(matches, match{start: offsets[first] + start, end: offsets[last] + end})
				firstLine = first
				tabWidth = width
			}
		}
	}
	slices.SortFunc(matches, func(a, b match) int { return a.start - b.start })

	if len(matches) == 1 {
		startsWithTab := func(line string) bool { return strings.HasPrefix(line, "\t") }
		run := lines[firstLine : firstLine+len(wanted)]
		style := indentStyle{tabWidth: tabWidth, useTabs: slices.ContainsFunc(run, startsWithTab)}
		startsMidLine := matches[0].start > offsets[firstLine]
		matches[0].replacement = style.reindent(replacement, startsMidLine)
	}
	return matches
}

// runsWithSameMiddle yields the index of each run of lines that is like wanted in all but its first and last. It is
// the search of Knuth, Morris and Pratt, which stays linear however much the lines repeat.
func runsWithSameMiddle(lines []string, wanted []indentedLine, tabWidth int) iter.Seq[int] {
	var middle []lineShape
	for i := 1; i < len(wanted)-1; i++ {
		middle = append(middle, wanted[i].shape(tabWidth))
	}
	if len(middle) == 0 {
		return func(yield func(int) bool) {
			for first := range len(lines) - len(wanted) + 1 {
				if !yield(first) {
					return
				}
			}
		}
	}

	// When n lines have matched and the next does not, fallback[n] of them still do.
	fallback := make([]int, len(middle)+1)
	extend := func(matched int, next lineShape) int {
		for matched == len(middle) || (matched > 0 && middle[matched] != next) {
			matched = fallback[matched]
		}
		if middle[matched] == next {
			matched++
		}
		return matched
	}
	for i := 1; i < len(middle); i++ {
		fallback[i+1] = extend(fallback[i], middle[i])
	}

	return func(yield func(int) bool) {
		matched := 0
		for i := 1; i < len(lines)-1; i++ {
			matched = extend(matched, parseLine(lines[i]).shape(tabWidth))
			if matched == len(middle) && !yield(i-len(middle)) {
				return
			}
		}
	}
}

// fitEnds compares the first and last lines of a run with those wanted, and returns where in the first the match
// starts and where in the last it ends. Either may be in the middle of the line.
func fitEnds(firstLine, lastLine string, wanted []indentedLine, tabWidth int) (start, end int, ok bool) {
	if len(wanted) > 1 {
		got := parseLine(firstLine)
		want := wanted[0]
		switch {
		case want.indent == "" && strings.HasSuffix(got.text, want.text):
			start = len(got.indent) + len(got.text) - len(want.text)
		case got.shape(tabWidth) != want.shape(tabWidth):
			return 0, 0, false
		}
	}

	got := parseLine(lastLine)
	want := wanted[len(wanted)-1]
	if want.text == "" {
		return start, 0, true
	}
	if got.columns(tabWidth) != want.columns(tabWidth) || !strings.HasPrefix(got.text, want.text) {
		return 0, 0, false
	}
	return start, len(got.indent) + len(want.text), true
}

// indentedLine is a line's indentation, and the rest of it without the blanks at its end.
type indentedLine struct {
	indent string
	// tabs counts those in the indentation.
	tabs int
	text string
}

func parseLine(line string) indentedLine {
	indent, rest := splitIndent(line)
	return indentedLine{indent: indent, tabs: strings.Count(indent, "\t"), text: strings.TrimRight(rest, blanks)}
}

// columns returns the width of the indentation.
func (l indentedLine) columns(tabWidth int) int {
	spaces := len(l.indent) - l.tabs
	return l.tabs*tabWidth + spaces
}

// lineShape is equal for lines that are alike. A blank line has no depth.
type lineShape struct {
	columns int
	text    string
}

func (l indentedLine) shape(tabWidth int) lineShape {
	if l.text == "" {
		return lineShape{}
	}
	return lineShape{columns: l.columns(tabWidth), text: l.text}
}

// indentStyle is how a file is indented.
type indentStyle struct {
	tabWidth int
	useTabs  bool
}

// reindent writes the indentation of each line of s in this style. A first line that starts in the
// middle of one of the file's has none.
func (style indentStyle) reindent(s string, startsMidLine bool) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		if i == 0 && startsMidLine {
			continue
		}
		parsed := parseLine(line)
		lines[i] = style.indentation(parsed.columns(style.tabWidth)) + line[len(parsed.indent):]
	}
	return strings.Join(lines, "\n")
}

func (style indentStyle) indentation(width int) string {
	if !style.useTabs {
		return strings.Repeat(" ", width)
	}
	return strings.Repeat("\t", width/style.tabWidth) + strings.Repeat(" ", width%style.tabWidth)
}

func splitIndent(line string) (indent, rest string) {
	rest = strings.TrimLeft(line, blanks)
	return line[:len(line)-len(rest)], rest
}
