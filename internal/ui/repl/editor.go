package repl

import (
	"slices"
	"strings"
	"unicode/utf8"

	"charm.land/bubbles/v2/textarea"
	tea "charm.land/bubbletea/v2"

	"github.com/bamboo/bamboo/internal/slash"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
)

// promptIndent is as wide as the prompt, for the lines after the first.
const promptIndent = "  "

// editor is the draft, with history, search and completion.
type editor struct {
	textarea.Model
	workspace string
	commands  []slash.Command

	history      []string // oldest first
	historyIndex int      // of the entry that is shown, or len(history) for the draft
	draft        string   // set aside while an entry is shown
	searching    bool
	query        string

	completion completion
	menuClosed bool       // until the draft is next changed
	index      *fileIndex // nil until the draft has a mention

	standIns []standIn
	cut      string // what Ctrl-Y brings back
	notice   string // shown until the next key
}

func newEditor(workspace string, out ui.Stream) *editor {
	history := loadHistory()
	return &editor{
		Model:        newTextArea(out),
		workspace:    workspace,
		history:      history,
		historyIndex: len(history),
	}
}

func newTextArea(out ui.Stream) textarea.Model {
	area := textarea.New()
	area.ShowLineNumbers = false
	area.CharLimit = 0
	area.MaxWidth = 0
	area.DynamicHeight = true
	area.MinHeight = 1
	area.MaxHeight = 8
	area.MaxContentHeight = 1 << 20
	area.KeyMap.InsertNewline.SetKeys("ctrl+j", "alt+enter", "shift+enter")

	// It uses the terminal's own colours and cursor.
	area.SetStyles(textarea.Styles{Cursor: textarea.CursorStyle{Blink: true}})
	area.SetVirtualCursor(false)

	area.SetPromptFunc(len(promptIndent), func(line textarea.PromptInfo) string {
		if line.LineNumber == 0 {
			return out.Paint(ui.Green, ui.Prompt)
		}
		return promptIndent
	})
	area.SetHeight(1)
	area.Focus()
	return area
}

func (e *editor) update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case externalEditMsg:
		if msg.err != nil {
			e.notice = "the editor failed (" + msg.err.Error() + "); Ctrl-Y inserts what it has saved"
			e.cut = msg.content
			return nil
		}
		e.replace(strings.TrimSuffix(msg.content, "\n"))
		return nil
	case tea.PasteMsg:
		e.paste(msg.Content)
		return e.indexIfMentioning()
	case tea.KeyPressMsg:
		cmd := e.press(msg)
		return tea.Batch(cmd, e.indexIfMentioning())
	default:
		return e.updateTextArea(msg)
	}
}

// wants reports whether a key that would otherwise act on the conversation is the editor's for now.
func (e *editor) wants(key tea.KeyPressMsg) bool {
	return e.searching || e.menuWants(key.String())
}

func (e *editor) press(key tea.KeyPressMsg) tea.Cmd {
	switch name := key.String(); {
	case e.searching:
		e.pressInSearch(key)
	case name == "tab" || name == "enter":
		e.menuClosed = false
		e.complete()
	case name == "esc":
		e.menuClosed = true
	case key.Text == "" && e.suggestions().move(name):
	case name == "ctrl+r":
		e.searching = true
		e.query = ""
	case name == "ctrl+g":
		return e.openExternalEditor()
	case name == "ctrl+y":
		e.insert(e.cut)
	case name == "up" && e.onFirstRow():
		e.recall(max(e.historyIndex-1, 0))
	case name == "down" && e.onLastLine() && !e.showsDraft():
		e.recall(e.historyIndex + 1)
	default:
		return e.edit(key)
	}
	return nil
}

// edit gives a key to the text area. What it cuts is kept, unless that is a single character.
func (e *editor) edit(key tea.KeyPressMsg) tea.Cmd {
	before, after := e.splitAtCaret()
	cmd := e.updateTextArea(key)

	deleted := e.keepStandInsWhole(before+after, len(before))
	if utf8.RuneCountInString(deleted) > 1 {
		e.cut = deleted
	}
	e.menuClosed = e.menuClosed && e.Value() == before+after
	return cmd
}

// insertAsItIs adds text that the text area can hold, and scrolls to the caret.
func (e *editor) insertAsItIs(content string) {
	e.updateTextArea(tea.PasteMsg{Content: content})
}

func (e *editor) updateTextArea(msg tea.Msg) tea.Cmd {
	var cmd tea.Cmd
	e.Model, cmd = e.Update(msg)
	return cmd
}

func (e *editor) onFirstRow() bool {
	return e.Line() == 0 && e.LineInfo().RowOffset == 0
}

func (e *editor) onLastLine() bool {
	return e.Line() == e.LineCount()-1
}

func (e *editor) showsDraft() bool {
	return e.historyIndex == len(e.history)
}

func (e *editor) replace(content string) {
	e.Reset()
	e.insert(content)
}

// prepend puts text on a line of its own before the draft, and the caret at the end of all.
func (e *editor) prepend(content string) {
	rest := e.Value()
	e.replace(content)
	if rest != "" {
		e.insertAsItIs("\n" + rest)
	}
	e.menuClosed = true
}

// content is the draft as it is to be sent.
func (e *editor) content() string {
	return e.expand(e.Value())
}

// accept clears the draft, and saves a line in the history.
func (e *editor) accept(line string) {
	e.rememberSetAside()
	if e.remember(line) {
		saveHistory(line)
	}
	e.clear()
}

// discard clears the draft. Until the REPL is left, both Ctrl-Y and the history have it.
func (e *editor) discard() {
	if e.Value() == "" {
		e.notice = "Ctrl-D leaves"
		return
	}
	e.rememberSetAside()
	e.cut = e.Value()
	e.remember(e.content())
	e.clear()
	e.notice = "Ctrl-Y or Up brings the draft back"
}

// rememberSetAside keeps the draft that an entry of the history has taken the place of.
func (e *editor) rememberSetAside() {
	if !e.showsDraft() && e.draft != "" {
		e.remember(e.expand(e.draft))
	}
}

// remember reports false for a line that is the latest of the history already.
func (e *editor) remember(line string) bool {
	if len(e.history) > 0 && e.history[len(e.history)-1] == line {
		return false
	}
	if e.showsDraft() {
		e.historyIndex++
	}
	e.history = append(e.history, line)
	return true
}

func (e *editor) clear() {
	e.cut = e.expand(e.cut)
	e.historyIndex = len(e.history)
	e.standIns = nil
	e.index = nil // The files may have changed by the next mention.
	e.completion = completion{}
	e.menuClosed = false
	e.Reset()
}

// recall shows an entry of the history, or the draft again for the index after the last.
func (e *editor) recall(index int) {
	if e.showsDraft() {
		e.draft = e.Value()
	}
	e.historyIndex = index
	e.menuClosed = true // The arrows go on through the history.
	if e.showsDraft() {
		e.SetValue(e.draft)
		return
	}
	e.replace(e.history[index])
}

// pressInSearch shows the newest entry that holds what has been typed. Ctrl-R again finds the one before it.
func (e *editor) pressInSearch(key tea.KeyPressMsg) {
	switch name := key.String(); {
	case name == "ctrl+r":
		e.recallMatchBefore(e.historyIndex)
	case name == "backspace":
		e.query = withoutLastRune(e.query)
		e.recallMatchBefore(len(e.history))
	case key.Text != "":
		e.query += key.Text
		e.recallMatchBefore(len(e.history))
	case name == "esc" || name == "ctrl+c":
		e.searching = false
		e.recall(len(e.history))
	default:
		e.searching = false
	}
}

func (e *editor) recallMatchBefore(index int) {
	query := strings.ToLower(e.query)
	for i, entry := range slices.Backward(e.history[:index]) {
		if strings.Contains(strings.ToLower(entry), query) {
			e.recall(i)
			return
		}
	}
}

func withoutLastRune(s string) string {
	_, size := utf8.DecodeLastRuneInString(s)
	return s[:len(s)-size]
}

// hint is what to show in place of the status line, if anything.
func (e *editor) hint() string {
	if e.searching {
		return text.OneLine("search: " + e.query)
	}
	return text.OneLine(e.notice)
}
