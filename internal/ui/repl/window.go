package repl

import (
	"io"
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
	eraseFrame := "\r" + strings.Repeat(ansi.CursorUp(1), m.drawn.caret.Y) + ansi.EraseScreenBelow
	_, _ = io.WriteString(m.out, eraseFrame+ansi.EraseEntireScreen+toCaret)
	return tea.ClearScreen
}

// followReflow moves the cursor up by the rows that the terminal has added above it, in wrapping the live part to a
// narrower window. Bubble Tea does not know of those, and would leave them behind when it draws again.
func (m *terminalModel) followReflow(width int) {
	if width <= 0 || width >= m.width {
		return
	}
	upToCaret := strings.Repeat("x", m.drawn.caret.X+1)
	added := ui.RowsAdded(append(slices.Clone(m.drawn.lines[:m.drawn.caret.Y]), upToCaret), width)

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
		if ui.UsedWidth(line) < ui.UsedWidth(before.lines[i]) {
			return tea.ClearScreen
		}
	}
	return nil
}
