package repl

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"

	"charm.land/bubbles/v2/textarea"
	tea "charm.land/bubbletea/v2"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
)

const prompt = "› "

// editor is the draft, with history, search and completion.
type editor struct {
	textarea.Model
	workspace string
	commands  []agent.Command
	history   []string // oldest first
	at        int      // the entry shown, or len(history) for the draft
	draft     string   // set aside while an entry is shown
	searching bool
	query     string
	held      []string // pairs of a stand-in in the draft and the text that it stands for
	notice    string   // shown until the next key
}

// edited carries a draft back from the user's own editor.
type edited struct {
	content string
	err     error
}

func newEditor(workspace string, out ui.Stream) *editor {
	e := &editor{Model: textarea.New(), workspace: workspace, history: loadHistory()}
	e.at = len(e.history)
	e.ShowLineNumbers, e.CharLimit, e.MaxWidth = false, 0, 0
	e.DynamicHeight, e.MinHeight, e.MaxHeight, e.MaxContentHeight = true, 1, 8, 1<<20
	e.KeyMap.InsertNewline.SetKeys("ctrl+j", "alt+enter", "shift+enter")
	e.SetStyles(textarea.Styles{Cursor: textarea.CursorStyle{Blink: true}}) // the terminal's own colours and cursor
	e.SetVirtualCursor(false)
	e.SetPromptFunc(2, func(line textarea.PromptInfo) string {
		if line.LineNumber == 0 {
			return out.Paint(ui.Green, prompt)
		}
		return "  "
	})
	e.SetHeight(1)
	e.Focus()
	return e
}

func (e *editor) update(msg tea.Msg) (cmd tea.Cmd) {
	switch m := msg.(type) {
	case edited:
		if m.err != nil {
			e.notice = "the editor failed: " + m.err.Error()
		} else {
			e.replace(strings.TrimSuffix(m.content, "\n"))
		}
		return nil
	case tea.PasteMsg: // terminals send line ends as CR
		e.insert(strings.ReplaceAll(text.LF(m.Content), "\r", "\n"))
		return nil
	case tea.KeyPressMsg:
		switch e.notice = ""; {
		case e.searching || m.String() == "ctrl+r":
			e.search(m)
			return nil
		case m.String() == "ctrl+g":
			return e.openOutside()
		case m.String() == "tab":
			e.complete()
			return nil
		case m.String() == "up" && e.Line() == 0 && e.LineInfo().RowOffset == 0:
			e.recall(max(e.at-1, 0))
			return nil
		case m.String() == "down" && e.Line() == e.LineCount()-1 && e.at < len(e.history):
			e.recall(e.at + 1)
			return nil
		}
	}
	e.Model, cmd = e.Update(msg)
	return cmd
}

// insert adds text at the caret. The text area would change tabs and drop lines past its limit, so
// such text is shown as a stand-in and sent as it came.
func (e *editor) insert(s string) {
	const maxLines, maxBytes = 100, 20_000
	if lines := strings.Count(s, "\n") + 1; lines > maxLines || len(s) > maxBytes || strings.Contains(s, "\t") || text.Printable(s) != s {
		standIn := fmt.Sprintf("[text %d: %s]", len(e.held)/2+1, text.Count(lines, "line"))
		e.held, s = append(e.held, standIn, text.Valid(s)), standIn
	}
	e.Model, _ = e.Update(tea.PasteMsg{Content: s})
}

func (e *editor) replace(s string) {
	e.Reset()
	e.insert(s)
}

// content is the draft as it is to be sent.
func (e *editor) content() string { return strings.NewReplacer(e.held...).Replace(e.Value()) }

// accept clears the draft and remembers the line.
func (e *editor) accept(line string) {
	if len(e.history) == 0 || e.history[len(e.history)-1] != line {
		e.history = append(e.history, line)
		saveHistory(line)
	}
	e.at, e.held = len(e.history), nil
	e.Reset()
}

func (e *editor) recall(at int) {
	if e.at == len(e.history) {
		e.draft = e.Value()
	}
	if e.at = at; at == len(e.history) {
		e.SetValue(e.draft)
	} else {
		e.replace(e.history[at])
	}
}

// search finds the newest entry that holds what has been typed. Ctrl-R again finds the one before.
func (e *editor) search(key tea.KeyPressMsg) {
	before := len(e.history)
	switch name := key.String(); {
	case !e.searching:
		e.searching, e.query = true, ""
		return
	case name == "ctrl+r":
		before = e.at
	case name == "backspace":
		e.query = text.Head(e.query, max(len(e.query)-1, 0))
	case key.Text != "":
		e.query += key.Text
	default:
		if e.searching = false; name == "esc" || name == "ctrl+c" {
			e.recall(len(e.history))
		}
		return
	}
	for i, entry := range slices.Backward(e.history[:before]) {
		if strings.Contains(strings.ToLower(entry), strings.ToLower(e.query)) {
			e.recall(i)
			return
		}
	}
}

// candidates returns the word before the caret, and what it could be completed to.
func (e *editor) candidates() (word string, all []string) {
	line := []rune(strings.Split(e.Value(), "\n")[e.Line()])
	word = string(line[:min(e.Column(), len(line))])
	word = word[strings.LastIndexAny(word, " \t")+1:]
	if word == e.Value() && strings.HasPrefix(word, "/") {
		for _, name := range commandNames(e.commands) {
			all = append(all, name+" ")
		}
	} else if typed, ok := strings.CutPrefix(word, "@"); ok {
		dir, name := path.Split(typed)
		entries, _ := os.ReadDir(paths.Abs(e.workspace, dir)) // no folder, no candidates
		for _, entry := range entries {
			if name != "" || !strings.HasPrefix(entry.Name(), ".") {
				all = append(all, "@"+dir+entry.Name()+map[bool]string{true: "/", false: " "}[entry.IsDir()])
			}
		}
	}
	return word, slices.DeleteFunc(all, func(c string) bool { return !strings.HasPrefix(c, word) })
}

// complete extends the word as far as all its candidates agree.
func (e *editor) complete() {
	word, all := e.candidates()
	if len(all) == 0 {
		return
	}
	shared := all[0]
	for _, c := range all {
		for !strings.HasPrefix(c, shared) {
			shared = text.Head(shared, len(shared)-1)
		}
	}
	e.InsertString(strings.TrimPrefix(shared, word))
}

// hint is what to show in place of the status line, if anything.
func (e *editor) hint() string {
	if e.searching {
		return text.OneLine("search: " + e.query)
	}
	_, all := e.candidates()
	return text.OneLine(cmp.Or(e.notice, strings.Join(all[:min(len(all), 40)], " ")))
}

func (e *editor) openOutside() tea.Cmd {
	f, err := os.CreateTemp("", "bamboo-*.md")
	if err == nil {
		_, err = f.WriteString(e.content())
		err = errors.Join(err, f.Close())
	}
	if err != nil {
		return func() tea.Msg { return edited{err: err} }
	}
	argv := append(proc.Shell(cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi")+` "$1"`), "editor", f.Name())
	return tea.ExecProcess(exec.Command(argv[0], argv[1:]...), func(failure error) tea.Msg {
		defer os.Remove(f.Name())
		content, err := paths.ReadText(f.Name(), agent.MaxInput)
		return edited{content, cmp.Or(failure, err)}
	})
}
