// Package ui turns a run's events into text or JSON.
package ui

import (
	"io"
	"os"

	"github.com/mattn/go-isatty"
	"golang.org/x/term"

	"github.com/bamboo/bamboo/internal/text"
)

// logWidth is the width of a stream that has none of its own.
const logWidth = 160

// IsTerminal reports whether f is a terminal. Those of Cygwin and MSYS2 count, though Windows sees them as pipes.
func IsTerminal(f *os.File) bool {
	return isatty.IsTerminal(f.Fd()) || isatty.IsCygwinTerminal(f.Fd())
}

// Stream is an output and what it can show.
type Stream struct {
	io.Writer
	Terminal bool
	// Live is true of a terminal on which a line can be redrawn.
	Live  bool
	Color bool

	terminal *os.File // nil unless the output is one
}

// NewStream finds out what f can show, without writing to it or reading from it. Color is "always", "never", or
// anything else to follow NO_COLOR, CLICOLOR_FORCE and CLICOLOR.
func NewStream(f *os.File, color string) Stream {
	s := Stream{Writer: f}
	if IsTerminal(f) {
		s.Terminal = true
		s.Live = os.Getenv("TERM") != "dumb"
		s.terminal = f
	}
	s.Color = wantsColor(color, s.Live)
	return s
}

func wantsColor(setting string, live bool) bool {
	switch setting {
	case "always":
		return true
	case "never":
		return false
	}

	if os.Getenv("NO_COLOR") != "" {
		return false
	}
	if forced := os.Getenv("CLICOLOR_FORCE"); forced != "" && forced != "0" {
		return true
	}
	return live && os.Getenv("CLICOLOR") != "0"
}

// Width is the terminal's present number of columns, or else a length that suits a log.
func (s Stream) Width() int {
	if s.terminal == nil {
		return logWidth
	}
	width, _, err := term.GetSize(int(s.terminal.Fd()))
	if err != nil || width == 0 {
		return logWidth
	}
	return width
}

// Safe returns untrusted text as it is for a pipe, and made printable for a terminal.
func (s Stream) Safe(content string) string {
	if s.Terminal {
		return text.Printable(content)
	}
	return content
}
