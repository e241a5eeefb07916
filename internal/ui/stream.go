// Package ui turns a run's events into text or JSON.
package ui

import (
	"cmp"
	"encoding/json"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/mattn/go-isatty"
	"golang.org/x/term"

	"github.com/bamboo/bamboo/internal/text"
)

// This is the size of a stream that has none of its own.
const (
	logWidth     = 160
	commonHeight = 24
)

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
	// OpenKey names the key that shows the whole of a call, where there is one.
	OpenKey string

	terminal *os.File // nil unless the output is one
	columns  int      // if set, the width of an output that is none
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

// Through returns the stream with w as the way to its file. On a terminal, a character that could steer it is
// written as a JSON escape. Text has lost those to [Stream.Safe] by then, so this is for JSON, which keeps its value.
func (s Stream) Through(w io.Writer) Stream {
	s.Writer = w
	if s.Terminal {
		s.Writer = &escapingWriter{out: w}
	}
	return s
}

// escapingWriter applies [text.EscapeControls] to all that is written.
type escapingWriter struct {
	out io.Writer

	mu sync.Mutex
	// unfinished is the start of a character whose end has yet to be written.
	unfinished []byte
}

func (w *escapingWriter) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()

	all := slices.Concat(w.unfinished, data)
	end := len(all)
	for start := max(end-utf8.UTFMax+1, 0); start < end; start++ {
		if !utf8.FullRune(all[start:]) {
			end = start
		}
	}
	w.unfinished = slices.Clone(all[end:])

	if _, err := io.WriteString(w.out, text.EscapeControls(string(all[:end]))); err != nil {
		return 0, err
	}
	return len(data), nil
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
	width, _ := s.size()
	return cmp.Or(width, logWidth)
}

// Height is the terminal's present number of rows, or else a common one.
func (s Stream) Height() int {
	_, height := s.size()
	return cmp.Or(height, commonHeight)
}

// size is zero if it is not known.
func (s Stream) size() (width, height int) {
	if s.terminal == nil {
		return s.columns, 0
	}
	width, height, _ = term.GetSize(int(s.terminal.Fd()))
	return width, height
}

// Safe returns untrusted text as it is for a pipe, and made printable for a terminal. JSON keeps its value.
func (s Stream) Safe(content string) string {
	if !s.Terminal {
		return content
	}
	if isJSON(content) {
		content = text.EscapeControls(content)
	}
	return text.Printable(content)
}

// isJSON reports whether content is one JSON value, or one on each line.
func isJSON(content string) bool {
	if json.Valid([]byte(content)) {
		return true
	}
	for line := range strings.Lines(content) {
		if !json.Valid([]byte(line)) {
			return false
		}
	}
	return true
}
