package repl

import (
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
)

const maxWaitingShown = 3

// frame is the live part of the screen.
type frame struct {
	lines []string
	caret tea.Position
}

// maxLiveHeight leaves part of a screen free, through which finished lines pass into the scrollback.
func maxLiveHeight(height int) int {
	return max(height*3/4, 1)
}

// thirdOfHeight is the most rows that the editor may take, and also the most that the work in progress may.
func (m *terminalModel) thirdOfHeight() int {
	return max(m.height/3, 1)
}

// View implements [tea.Model].
func (m *terminalModel) View() tea.View {
	m.drawn = frame{}
	if m.quitting {
		return tea.NewView("")
	}
	view := tea.View{WindowTitle: m.windowTitle()}
	if m.hidden {
		return view
	}

	m.drawn = m.layOut().fitted(m.width-1, maxLiveHeight(m.height))
	view.SetContent(strings.Join(m.drawn.lines, "\n"))
	// The terminal's real cursor is put at the caret, since that is where an input method draws.
	view.Cursor = tea.NewCursor(m.drawn.caret.X, m.drawn.caret.Y)
	return view
}

func (m *terminalModel) layOut() frame {
	if shown := m.shownDialog(); shown != nil {
		lines, caret := shown.view(m.out, m.width-1, maxLiveHeight(m.height)-1)
		return frame{lines: lines, caret: caret}.below(append([]string{""}, m.waitingLines()...))
	}

	editor := frame{lines: strings.Split(m.editor.View(), "\n"), caret: m.editor.Cursor().Position}
	editor.lines = append(editor.lines, m.linesBelowEditor()...)
	return editor.below(slices.Concat(m.progressLines(), m.waitingLines()))
}

// below returns the frame with some lines above it.
func (f frame) below(above []string) frame {
	return frame{lines: slices.Concat(above, f.lines), caret: tea.Position{X: f.caret.X, Y: f.caret.Y + len(above)}}
}

// fitted gives up rows from the top first, but never that of the caret.
func (f frame) fitted(width, height int) frame {
	first := min(max(len(f.lines)-height, 0), f.caret.Y)
	var lines []string
	for _, line := range f.lines[first:min(first+height, len(f.lines))] {
		lines = append(lines, ansi.Truncate(ui.ExpandTabs(line), width, "…"))
	}
	return frame{lines: lines, caret: tea.Position{X: f.caret.X, Y: f.caret.Y - first}}
}

// progressLines shows the text that is still streaming and the calls under way, above a line that always moves.
func (m *terminalModel) progressLines() []string {
	if !m.status.busy {
		return []string{""}
	}
	age := time.Since(m.busySince)
	doing := m.progress.Doing()
	if m.asked != nil {
		doing = "a question waits until you stop typing"
	}
	moving := fmt.Sprintf(" %s · %s · Esc stops", doing, age.Truncate(time.Second))

	return slices.Concat(
		ui.LastLines(m.progress.preview, max(m.height/4, 1)),
		m.progress.Lines(m.out, m.width-1, m.thirdOfHeight()),
		[]string{"", m.out.Paint(ui.Accent, ui.SpinnerFrame(age)) + m.out.Paint(ui.Dim, moving)},
	)
}

func (m *terminalModel) waitingLines() []string {
	waiting := m.conversation.waiting()
	if len(waiting) == 0 || !m.status.busy {
		return nil
	}

	var lines []string
	for _, line := range ui.LastLines(waiting, maxWaitingShown) {
		lines = append(lines, m.out.Paint(ui.Dim, "waiting "+ui.Prompt)+text.OneLine(text.Clip(line, maxLabelSize)))
	}
	if m.shownDialog() != nil {
		return lines
	}
	advice := "Up takes the last back"
	if more := len(waiting) - len(lines); more > 0 {
		advice = fmt.Sprintf("and %d before · %s", more, advice)
	}
	return append(lines, m.out.Paint(ui.Dim, promptIndent+advice))
}

func (m *terminalModel) linesBelowEditor() []string {
	if suggestions := m.editor.suggestions(); len(suggestions.items) > 0 {
		return suggestions.view(m.out, m.width-1, m.height/2)
	}
	if hint := m.editor.hint(); hint != "" {
		return []string{m.out.Paint(ui.Dim, hint)}
	}
	return []string{m.statusLine()}
}

// statusLine gives up the start of the model's name before anything else, if there is too little room.
func (m *terminalModel) statusLine() string {
	if m.status.model == "" {
		return m.out.Paint(ui.Dim, "no model")
	}
	modeStyle := ui.Dim
	if m.status.planning {
		modeStyle = ui.Accent | ui.Bold
	}
	figures := fmt.Sprintf(" · %d%% context · %s",
		percent(m.status.tokens, m.status.window), ui.Cost(m.status.spent.CostUSD()))
	if m.status.jobs > 0 {
		figures += " · " + text.Count(m.status.jobs, "job")
	}
	details := m.out.Paint(modeStyle, m.status.modeName()) + m.out.Paint(ui.Dim, figures)

	name := text.OneLine(m.status.model) + " · "
	if excess := ansi.StringWidth(name+details) - (m.width - 1); excess > 0 {
		name = ansi.TruncateLeft(name, excess+1, "…")
	}
	return m.out.Paint(ui.Dim, name) + details
}
