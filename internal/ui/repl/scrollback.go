package repl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
)

const (
	tabWidth = 8
	// maxEnteredShown bounds, in bytes, what is shown of a line that the user has entered.
	maxEnteredShown = 4000
)

// renderEntered returns a line that the user has entered, as it goes into the scrollback.
func renderEntered(out ui.Stream, line string) []string {
	shown := out.Paint(ui.Bold, text.Abridge(text.Printable(line), maxEnteredShown))
	lines := ui.Indent(ui.Wrap(shown, out.Width()-len(promptIndent)-1), out.Paint(ui.Green, ui.Prompt), promptIndent)
	return append([]string{""}, lines...)
}

// print puts lines above the live part of the screen. None is broken, so that a long one copies whole.
//
// Bubble Tea makes room for lines by counting their rows, and miscounts those of a line that wraps and has tabs or wide
// characters. So the live part is taken away while lines that may wrap are printed.
func (s *terminalScreen) print(lines []string) {
	if len(lines) == 0 {
		return
	}
	s.printing.Lock()
	defer s.printing.Unlock()

	lines = strings.Split(strings.Join(lines, "\n"), "\n")
	width := s.out.Width()
	mayWrap := func(line string) bool { return ansi.StringWidth(line)+tabWidth*strings.Count(line, "\t") >= width }

	if slices.ContainsFunc(lines, mayWrap) {
		s.program.Send(hideMsg(true))
		for _, line := range lines {
			s.println(line)
		}
		s.program.Send(hideMsg(false))
		return
	}

	// It can insert no more at once than fit on the screen above the live part.
	height := s.out.Height()
	for chunk := range slices.Chunk(lines, max(height-maxLiveHeight(height), 1)) {
		s.println(strings.Join(chunk, "\n"))
	}
}

// println keeps an empty line, which Bubble Tea would drop.
func (s *terminalScreen) println(content string) {
	s.program.Println(cmp.Or(content, ansi.EraseLineRight))
}
