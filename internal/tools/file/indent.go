package file

import (
	"slices"
	"strings"
)

const blanks = " \t"

// tabWidths are the numbers of spaces that a tab may have been written as, likeliest first.
var tabWidths = [...]int{4, 2, 8, 3, 1}

// findReindented finds old where it differs from the file only in writing tabs as spaces (or the
// reverse) and in blanks at the ends of lines. Each replacement is indented the file's way.
func findReindented(view, old, replacement string) []match {
	if strings.TrimSpace(old) == "" {
		return nil
	}
	lines := strings.Split(view, "\n")
	wanted := strings.Split(old, "\n")

	var matches []match
	offset := 0 // of lines[i] in the view
	for i := 0; i+len(wanted) <= len(lines); i++ {
		if found, ok := matchLines(lines[i:i+len(wanted)], wanted, replacement); ok {
			found.start += offset
			found.end += offset
			matches = append(matches, found)
		}
		offset += len(lines[i]) + 1
	}
	return matches
}

// matchLines tries each width of tab on one run of lines. The match counts from the start of that run.
func matchLines(lines, wanted []string, replacement string) (match, bool) {
	for _, tabWidth := range tabWidths {
		start, end, ok := fit(lines, wanted, tabWidth)
		if !ok {
			continue
		}
		style := indentStyle{
			tabWidth: tabWidth,
			useTabs:  slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, "\t") }),
		}
		startsMidLine := start > 0
		return match{start: start, end: end, replacement: style.reindent(replacement, startsMidLine)}, true
	}
	return match{}, false
}

// fit compares lines with the same number of wanted lines, and returns the stretch that they
// cover. The first wanted line may start, and the last may end, in the middle of a line.
func fit(lines, wanted []string, tabWidth int) (start, end int, ok bool) {
	last := len(wanted) - 1
	for i := range last {
		got := parseLine(lines[i])
		want := parseLine(wanted[i])

		startsAnywhere := i == 0 && want.indent == ""
		switch {
		case startsAnywhere && strings.HasSuffix(got.text, want.text):
			start = len(got.indent) + len(got.text) - len(want.text)
		case got.text != want.text:
			return 0, 0, false
		case want.text != "" && !sameDepth(got, want, tabWidth):
			return 0, 0, false
		}
		end += len(lines[i]) + 1
	}

	got := parseLine(lines[last])
	want := parseLine(wanted[last])
	if want.text == "" {
		return start, end, true
	}
	if !sameDepth(got, want, tabWidth) || !strings.HasPrefix(got.text, want.text) {
		return 0, 0, false
	}
	return start, end + len(got.indent) + len(want.text), true
}

// indentedLine is a line's indentation, and the rest of it without the blanks at its end.
type indentedLine struct {
	indent string
	text   string
}

func parseLine(line string) indentedLine {
	indent, rest := splitIndent(line)
	return indentedLine{indent: indent, text: strings.TrimRight(rest, blanks)}
}

func sameDepth(a, b indentedLine, tabWidth int) bool {
	return columns(a.indent, tabWidth) == columns(b.indent, tabWidth)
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
		indent, rest := splitIndent(line)
		lines[i] = style.indentation(columns(indent, style.tabWidth)) + rest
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

// columns returns the width of an indentation.
func columns(indent string, tabWidth int) int {
	tabs := strings.Count(indent, "\t")
	spaces := len(indent) - tabs
	return tabs*tabWidth + spaces
}
