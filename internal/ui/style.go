// Package ui turns a run's events into text or JSON.
package ui

import (
	"cmp"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/bamboo/bamboo/internal/text"
)

// Stream is an output and what it can show.
type Stream struct {
	io.Writer
	Terminal bool
	// Live is true of a terminal on which a line can be redrawn.
	Live  bool
	Color bool

	width func() int
}

// NewStream inspects f. Color is "always", "never", or anything else to follow NO_COLOR and CLICOLOR.
func NewStream(f *os.File, color string) Stream {
	s := Stream{Writer: f, Terminal: term.IsTerminal(int(f.Fd()))}
	s.Live = s.Terminal && os.Getenv("TERM") != "dumb"
	s.width = func() int {
		width, _, _ := term.GetSize(int(f.Fd()))
		return width
	}
	switch forced := os.Getenv("CLICOLOR_FORCE"); {
	case color == "always" || color == "never":
		s.Color = color == "always"
	case os.Getenv("NO_COLOR") != "":
	case forced != "" && forced != "0":
		s.Color = true
	default:
		s.Color = s.Live && os.Getenv("CLICOLOR") != "0"
	}
	return s
}

// Width is the number of columns, or a length that suits a log.
func (s Stream) Width() int { return cmp.Or(s.width(), 160) }

// Style is a colour or weight from the terminal's own palette, so it suits dark and light themes.
type Style string

// The styles.
const (
	Bold      Style = "1"
	Dim       Style = "2"
	Italic    Style = "3"
	Underline Style = "4"
	Red       Style = "31"
	Green     Style = "32"
	Accent    Style = "35" // magenta: yellow and cyan are hard to read on white
)

// Paint styles text that is already printable.
func (s Stream) Paint(style Style, content string) string {
	if !s.Color || content == "" || style == "" {
		return content
	}
	return "\x1b[" + string(style) + "m" + content + "\x1b[0m"
}

// Safe returns untrusted text as it is for a pipe, and made printable for a terminal.
func (s Stream) Safe(content string) string {
	if s.Terminal {
		return text.Printable(content)
	}
	return content
}

// Diff colours the lines of a unified diff.
func (s Stream) Diff(diff string) []string {
	lines := strings.Split(strings.TrimSuffix(text.Printable(diff), "\n"), "\n")
	for i, line := range lines {
		switch {
		case strings.HasPrefix(line, "+"):
			lines[i] = s.Paint(Green, line)
		case strings.HasPrefix(line, "-"):
			lines[i] = s.Paint(Red, line)
		case strings.HasPrefix(line, "@@"):
			lines[i] = s.Paint(Accent, line)
		}
	}
	return lines
}
