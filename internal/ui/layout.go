package ui

import (
	"strings"

	"charm.land/lipgloss/v2"
)

// minWidth is the narrowest that text is wrapped to, however little room there is.
const minWidth = 10

// Wrap breaks styled text between words.
func Wrap(content string, width int) []string {
	return wrapTo(ExpandTabs(content), max(width, minWidth))
}

func wrapTo(content string, width int) []string {
	if !strings.Contains(content, "\n") && lipgloss.Width(content) <= width {
		return []string{content}
	}
	return strings.Split(lipgloss.Wrap(content, width, ""), "\n")
}

// ExpandTabs gives tabs a width that can be measured.
func ExpandTabs(content string) string {
	return strings.ReplaceAll(content, "\t", "    ")
}

// Indent puts one prefix before the first line and another before the rest, in place.
func Indent(lines []string, first, rest string) []string {
	prefix := first
	for i, line := range lines {
		lines[i] = prefix + line
		prefix = rest
	}
	return lines
}

// LastLines returns up to count lines from the end.
func LastLines(lines []string, count int) []string {
	return lines[max(len(lines)-max(count, 0), 0):]
}

// splitLines returns the lines of a text, without any empty ones at its end.
func splitLines(content string) []string {
	return strings.Split(strings.TrimRight(content, "\n"), "\n")
}
