package repl

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"unicode/utf8"

	"charm.land/bubbles/v2/textarea"
	tea "charm.land/bubbletea/v2"

	"github.com/bamboo/bamboo/internal/compose"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/slash"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
)

const (
	prompt       = "› "
	promptIndent = "  " // as wide as the prompt, for the lines after the first

	// Longer text is shown as a placeholder.
	maxInsertedLines = 100
	maxInsertedBytes = 20_000

	maxCompletionsShown = 40
)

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

	placeholders []placeholder
	notice       string // shown until the next key
}

// placeholder is a label in the draft that stands for text which the text area cannot hold.
type placeholder struct {
	label   string
	content string
}

// externalEditMsg carries a draft back from the user's own editor.
type externalEditMsg struct {
	content string
	err     error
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
			return out.Paint(ui.Green, prompt)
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
			e.notice = "the editor failed: " + msg.err.Error()
			return nil
		}
		e.replace(strings.TrimSuffix(msg.content, "\n"))
		return nil
	case tea.PasteMsg:
		e.insert(strings.ReplaceAll(text.LF(msg.Content), "\r", "\n")) // terminals send line ends as CR
		return nil
	case tea.KeyPressMsg:
		return e.press(msg)
	default:
		return e.updateTextArea(msg)
	}
}

func (e *editor) press(key tea.KeyPressMsg) tea.Cmd {
	e.notice = ""
	switch name := key.String(); {
	case e.searching:
		e.pressInSearch(key)
	case name == "ctrl+r":
		e.searching = true
		e.query = ""
	case name == "ctrl+g":
		return e.openExternalEditor()
	case name == "tab":
		e.complete()
	case name == "up" && e.onFirstRow():
		e.recall(max(e.historyIndex-1, 0))
	case name == "down" && e.onLastLine() && !e.showsDraft():
		e.recall(e.historyIndex + 1)
	default:
		return e.updateTextArea(key)
	}
	return nil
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

// insert adds text at the caret. The text area would change tabs and controls and drop lines past its limit, so
// such text is shown as a placeholder and sent as it came.
func (e *editor) insert(content string) {
	lineCount := strings.Count(content, "\n") + 1
	tooLong := lineCount > maxInsertedLines || len(content) > maxInsertedBytes
	wouldChange := strings.Contains(content, "\t") || text.Printable(content) != content

	shown := content
	if tooLong || wouldChange {
		shown = fmt.Sprintf("[text %d: %s]", len(e.placeholders)+1, text.Count(lineCount, "line"))
		e.placeholders = append(e.placeholders, placeholder{label: shown, content: text.Valid(content)})
	}
	e.updateTextArea(tea.PasteMsg{Content: shown})
}

func (e *editor) replace(content string) {
	e.Reset()
	e.insert(content)
}

// content is the draft as it is to be sent.
func (e *editor) content() string {
	var replacements []string
	for _, p := range e.placeholders {
		replacements = append(replacements, p.label, p.content)
	}
	return strings.NewReplacer(replacements...).Replace(e.Value())
}

// accept clears the draft and remembers the line.
func (e *editor) accept(line string) {
	isRepeat := len(e.history) > 0 && e.history[len(e.history)-1] == line
	if !isRepeat {
		e.history = append(e.history, line)
		saveHistory(line)
	}
	e.historyIndex = len(e.history)
	e.placeholders = nil
	e.Reset()
}

// recall shows an entry of the history, or the draft again for the index after the last.
func (e *editor) recall(index int) {
	if e.showsDraft() {
		e.draft = e.Value()
	}
	e.historyIndex = index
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
	if e.notice != "" {
		return text.OneLine(e.notice)
	}
	completions := e.completions(e.wordBeforeCaret())
	shown := completions[:min(len(completions), maxCompletionsShown)]
	return text.OneLine(strings.Join(shown, " "))
}

// openExternalEditor hands the terminal to the user's own editor. The result comes as an [externalEditMsg].
func (e *editor) openExternalEditor() tea.Cmd {
	path, err := writeDraftFile(e.content())
	if err != nil {
		return func() tea.Msg { return externalEditMsg{err: err} }
	}

	// The variable may hold arguments too, so a shell reads it. The shell's $0 is "editor", and its $1 is the path.
	command := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi")
	argv := append(proc.Shell(command+` "$1"`), "editor", path)
	return tea.ExecProcess(exec.Command(argv[0], argv[1:]...), func(err error) tea.Msg {
		defer os.Remove(path)
		if err != nil {
			return externalEditMsg{err: err}
		}
		content, err := paths.ReadText(path, compose.MaxInput)
		return externalEditMsg{content: content, err: err}
	})
}

func writeDraftFile(content string) (path string, err error) {
	file, err := os.CreateTemp("", "bamboo-*.md")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(content)
	return file.Name(), errors.Join(err, file.Close())
}
