package repl

import (
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
)

// minWidth is the narrowest that text is wrapped to, however little room there is.
const minWidth = 10

// wrap breaks styled text between words.
func wrap(content string, width int) []string {
	return strings.Split(lipgloss.Wrap(expandTabs(content), width, ""), "\n")
}

// hardWrap breaks text at the edge, keeping every space.
func hardWrap(content string, width int) []string {
	return strings.Split(ansi.Hardwrap(expandTabs(content), width, true), "\n")
}

// expandTabs gives tabs a width that can be measured.
func expandTabs(content string) string {
	return strings.ReplaceAll(content, "\t", "    ")
}

// indent puts one prefix before the first line and another before the rest, in place.
func indent(lines []string, first, rest string) []string {
	prefix := first
	for i, line := range lines {
		lines[i] = prefix + line
		prefix = rest
	}
	return lines
}
