package repl

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
)

// windowTitle says, to someone in another window, whether bamboo is at work, needs them, or is done.
func (m *terminalModel) windowTitle() string {
	folder := " · " + text.OneLine(filepath.Base(m.conversation.workspace))
	switch {
	case m.asked != nil && m.asked.isQuestion():
		return ui.NeedsYou + folder
	case m.status.busy && m.asked == nil:
		return "● bamboo is working" + folder
	default:
		return "bamboo" + folder
	}
}

func (m *terminalModel) suspend() tea.Cmd {
	if !canSuspend() {
		m.editor.notice = "there is no shell to return to"
		return nil
	}
	m.hidden = true
	return tea.Suspend
}

// clearScreen leaves the top row empty, since tmux copies the screen to its scrollback whenever that row is erased.
func (m *terminalModel) clearScreen() tea.Cmd {
	const secondRow = 2
	toCaret := ansi.CursorPosition(m.drawn.caret.X+1, secondRow+m.drawn.caret.Y)
	_, _ = io.WriteString(m.out, ansi.EraseEntireScreen+toCaret)
	return tea.ClearScreen
}

// followReflow moves the cursor up by the rows that the terminal has added above it, in wrapping the live part to a
// narrower window. Bubble Tea does not know of those, and would leave them behind when it draws again.
func (m *terminalModel) followReflow(width int) {
	if width <= 0 || width >= m.width || !terminalReflows() {
		return
	}
	added := m.drawn.caret.X / width
	for _, line := range m.drawn.lines[:m.drawn.caret.Y] {
		added += max(usedWidth(line)-1, 0) / width
	}

	// Going one row too far and back keeps the live part off the top row; see [terminalModel.clearScreen].
	aboveFrame := m.drawn.caret.Y + 1
	_, _ = io.WriteString(m.out, ansi.CursorUp(added+aboveFrame)+ansi.CursorDown(aboveFrame))
}

// redrawIfNarrower has the live part erased whole after a row above the caret has got shorter. To tmux, a row of which
// only the end was erased is as long as ever, so it would wrap in a way that followReflow cannot know.
func (m *terminalModel) redrawIfNarrower() tea.Cmd {
	before := m.drawnBefore
	m.drawnBefore = m.drawn
	if len(before.lines) != len(m.drawn.lines) {
		return nil // Bubble Tea has erased it.
	}
	for i, line := range m.drawn.lines[:m.drawn.caret.Y] {
		if usedWidth(line) < usedWidth(before.lines[i]) {
			return tea.ClearScreen
		}
	}
	return nil
}

func usedWidth(line string) int {
	return ansi.StringWidth(strings.TrimRight(ansi.Strip(line), " "))
}

// terminalReflows is true only of terminals that are known to wrap their lines anew. Others cut them off, and there
// the same move would erase lines of the conversation.
func terminalReflows() bool {
	isSet := func(name string) bool { return os.Getenv(name) != "" }
	marks := []string{
		"TMUX", "STY", "TERM_PROGRAM", "VTE_VERSION", "KONSOLE_VERSION", "KITTY_WINDOW_ID", "ALACRITTY_WINDOW_ID",
		"WT_SESSION",
	}
	family, _, _ := strings.Cut(os.Getenv("TERM"), "-")
	return slices.ContainsFunc(marks, isSet) || slices.Contains([]string{"tmux", "screen", "alacritty", "foot"}, family)
}
