package repl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
)

// These bound, in bytes, what is shown of text that can be of any length.
const (
	maxEnteredShown   = 4000
	maxUnprintedShown = 20_000
	maxChoicesShown   = 400
)

// renderEntered returns a line that the user has entered, as it goes into the scrollback.
func renderEntered(out ui.Stream, line string) []string {
	shown := out.Paint(ui.Bold, text.Abridge(text.Printable(line), maxEnteredShown))
	width := max(out.Width()-len(promptIndent)-1, minWidth)
	lines := indent(wrap(shown, width), out.Paint(ui.Green, prompt), promptIndent)
	return append([]string{""}, lines...)
}

// View implements [tea.Model].
func (m *terminalModel) View() tea.View {
	if m.quitting {
		return tea.NewView("")
	}

	above := m.linesAboveEditor()
	editor := strings.Split(m.editor.View(), "\n")
	below := m.out.Paint(ui.Dim, cmp.Or(m.editor.hint(), m.statusLine()))

	lines := slices.Concat(above, editor, []string{below})
	for i, line := range lines {
		lines[i] = ansi.Truncate(line, m.width-1, "…")
	}
	view := tea.NewView(strings.Join(lines, "\n"))

	// The terminal's real cursor is put at the caret, since that is where an input method draws.
	view.Cursor = m.editor.Cursor()
	if view.Cursor != nil {
		view.Cursor.Y += len(above)
	}
	return view
}

func (m *terminalModel) linesAboveEditor() []string {
	switch {
	case m.refusing:
		return []string{"", m.out.Paint(ui.Accent, "Tell the model why, or just press Enter.")}
	case m.question != nil:
		choices := text.Clip(answerChoices(m.question.request), maxChoicesShown)
		return append([]string{""}, wrap(m.out.Paint(ui.Accent, choices), m.width-1)...)
	default:
		progress := m.progressLines()
		firstShown := max(len(progress)-m.thirdOfHeight(), 0)
		return append(progress[firstShown:], "")
	}
}

// progressLines shows the text that is still streaming, the calls under way and the lines that are queued.
func (m *terminalModel) progressLines() []string {
	var lines []string
	if strings.TrimSpace(m.work.unprinted) != "" {
		latest := text.Tail(m.work.unprinted, maxUnprintedShown)
		lines = renderReply(m.out, latest, m.work.isThinking, m.width-1)
	}

	spinner := ui.SpinnerFrame(time.Duration(time.Now().UnixNano()))
	for _, call := range m.work.calls {
		title := m.out.Paint(ui.Accent, spinner) + " " + call.title
		took := " " + time.Since(call.started).Truncate(time.Second).String()
		lines = append(lines, ansi.Truncate(title, m.width-len(took)-1, "…")+m.out.Paint(ui.Dim, took))
	}

	if !m.status.busy {
		return lines
	}
	if len(lines) == 0 {
		lines = append(lines, m.out.Paint(ui.Dim, spinner+" working · Esc stops"))
	}
	if queued := len(m.queue); queued > 0 {
		lines = append(lines, m.out.Paint(ui.Dim, text.Count(queued, "line")+" queued"))
	}
	return lines
}

// statusLine gives up the start of the model's name before anything else, if there is too little room.
func (m *terminalModel) statusLine() string {
	if m.status.model == "" {
		return "no model"
	}
	name := text.OneLine(m.status.model)
	percentUsed := 100 * m.status.tokens / max(m.status.window, 1)
	details := fmt.Sprintf(" · %s · %d%% context · %s", m.status.mode, percentUsed, ui.Cost(m.status.cost))

	if excess := ansi.StringWidth(name+details) - (m.width - 1); excess > 0 {
		name = ansi.TruncateLeft(name, excess+1, "…")
	}
	return name + details
}
