package ui

import (
	"strings"

	"charm.land/lipgloss/v2"
)

// Style is a set of weights and at most one colour, joined with |. The colours are from the terminal's own palette,
// so they suit dark and light themes, and the terminal need not be asked which it has.
type Style uint16

// Plain leaves text as it is.
const Plain Style = 0

// The styles.
const (
	Bold Style = 1 << iota
	Dim
	Italic
	Underline
	Struck
	Red
	Green
	Blue
	Accent // magenta, since yellow and cyan are hard to read on white
)

func (s Style) has(part Style) bool {
	return s&part != 0
}

func (s Style) toLipgloss() lipgloss.Style {
	style := lipgloss.NewStyle().
		TabWidth(lipgloss.NoTabConversion).
		Bold(s.has(Bold)).
		Faint(s.has(Dim)).
		Italic(s.has(Italic)).
		Underline(s.has(Underline)).
		Strikethrough(s.has(Struck))

	switch {
	case s.has(Red):
		return style.Foreground(lipgloss.Red)
	case s.has(Green):
		return style.Foreground(lipgloss.Green)
	case s.has(Blue):
		return style.Foreground(lipgloss.BrightBlue)
	case s.has(Accent):
		return style.Foreground(lipgloss.Magenta)
	default:
		return style
	}
}

// Paint styles text that is already printable, if the stream has colour. It adds escapes and changes nothing else.
func (s Stream) Paint(style Style, content string) string {
	if !s.Color || style == Plain {
		return content
	}

	// Lipgloss is given one line at a time, since it pads the lines of a block to the same width.
	renderer := style.toLipgloss()
	lines := strings.Split(content, "\n")
	for i, line := range lines {
		if line != "" {
			lines[i] = renderer.Render(line)
		}
	}
	return strings.Join(lines, "\n")
}
