package repl

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
)

const (
	maxQueued = 64 // lines entered while something else is under way
	// typingPause is how long the keys must have been still for one to answer a question, so that a
	// sentence being typed as the question appears cannot.
	typingPause = 600 * time.Millisecond
)

// model is the live part of the screen: work under way, the editor and the status line. It never
// waits for the conversation, which runs beside it.
type model struct {
	conversation *conversation
	out          ui.Stream
	queue        chan string
	editor       *editor
	live
	state         status
	question      *question
	refusing      bool   // the editor holds the reason for a refusal
	draft         string // what it held before that
	lastTyped     time.Time
	width, height int
	ticking, done bool
}

type (
	tick struct{}
	quit struct{}
)

func runTerminal(ctx context.Context, c *conversation) error {
	m := &model{conversation: c, out: c.out, queue: make(chan string, maxQueued), editor: newEditor(c.workspace, c.out), width: c.out.Width(), height: 24}
	m.editor.SetWidth(m.width - 1)
	program := tea.NewProgram(m, tea.WithoutSignalHandler())
	c.screen = &feed{program: program, out: c.out}
	ctx, leave := context.WithCancelCause(ctx)
	var wg sync.WaitGroup
	wg.Go(func() {
		defer program.Send(quit{})
		c.tell(ui.Dim, "bamboo in "+c.workspace+" · /help")
		for c.do(ctx, c.connect); !c.leave; {
			select {
			case line := <-m.queue:
				c.screen.say(m.echo(line)...)
				c.enter(ctx, line)
			case <-ctx.Done():
				return
			}
		}
	})
	_, err := program.Run()
	leave(agent.ErrInterrupted)
	wg.Wait()
	return err
}

func (m *model) echo(line string) []string {
	lines := wrap(m.out.Paint(ui.Bold, text.Abridge(text.Printable(line), 4000)), max(m.out.Width()-3, 10))
	return append([]string{""}, indent(lines, m.out.Paint(ui.Green, prompt), "  ")...)
}

func (*model) Init() tea.Cmd { return nil }

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		if msg.Width > 0 {
			m.width, m.height = msg.Width, msg.Height
			m.editor.MaxHeight = min(max(m.height/3, 1), 10)
			m.editor.SetWidth(m.width - 1)
		}
	case live:
		m.live = msg
	case status:
		m.state, m.editor.commands = msg, msg.commands
	case *question:
		if m.refusing {
			m.editor.SetValue(m.draft)
		}
		m.question, m.refusing = msg, false
	case tick:
		m.ticking = false
	case quit:
		m.done = true
		return m, tea.Quit
	case tea.KeyPressMsg:
		cmd = m.press(msg)
	default:
		cmd = m.editor.update(msg)
	}
	if m.state.busy && !m.ticking { // an idle REPL does not wake at all
		m.ticking = true
		cmd = tea.Batch(cmd, tea.Tick(100*time.Millisecond, func(time.Time) tea.Msg { return tick{} }))
	}
	return m, cmd
}

func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	name := key.String()
	switch {
	case m.editor.searching:
	case name == "esc" || name == "ctrl+c":
		for _, line := range m.takeQueued() { // back to the draft, since they were meant to follow the turn
			m.editor.insert(line + "\n")
		}
		if !m.conversation.interrupt() && name == "ctrl+c" {
			m.editor.Reset()
		}
		return nil
	case name == "ctrl+d" && m.editor.Value() == "":
		return func() tea.Msg { return quit{} }
	case m.refusing && name == "enter":
		m.answer(loop.Approval{Reason: strings.TrimSpace(m.editor.content())})
		return nil
	case m.question != nil && !m.refusing && time.Since(m.lastTyped) > typingPause && m.choose(name):
		return nil
	case name == "enter":
		return m.submit()
	}
	m.lastTyped = time.Now()
	return m.editor.update(key)
}

// choose acts on a key that answers the question, and reports whether it was one.
func (m *model) choose(key string) bool {
	switch {
	case key == "y", key == "a" && len(m.question.request.Always) > 0:
		m.answer(loop.Approval{Allow: true, Always: key == "a"})
	case key == "n":
		m.refusing, m.draft = true, m.editor.Value()
		m.editor.Reset()
	default:
		return false
	}
	return true
}

func (m *model) takeQueued() (lines []string) {
	for {
		select {
		case line := <-m.queue:
			lines = append(lines, line)
		default:
			return lines
		}
	}
}

func (m *model) answer(approval loop.Approval) {
	if m.question != nil {
		m.question.answer <- approval
		m.question = nil
	}
}

func (m *model) submit() tea.Cmd {
	line := strings.TrimSpace(m.editor.content())
	if line == "" || len(m.queue) == cap(m.queue) {
		return nil
	}
	m.editor.accept(line)
	if m.lastTyped = time.Now(); len(m.queue) > 0 || !m.conversation.steer(line) { // it may not overtake a command
		if !m.state.busy { // whoever starts a turn has finished typing
			m.lastTyped = time.Time{}
		}
		m.queue <- line
		return nil
	}
	return func() tea.Msg {
		m.conversation.screen.say(m.echo(line)...)
		return nil
	}
}

func (m *model) View() tea.View {
	if m.done {
		return tea.NewView("")
	}
	above := m.progress()
	above = append(above[max(len(above)-max(m.height/3, 1), 0):], "")
	switch {
	case m.refusing:
		above = append(above, m.out.Paint(ui.Accent, "Tell the model why, or just press Enter."))
	case m.question != nil:
		above = append(above, wrap(m.out.Paint(ui.Accent, text.Clip(choices(m.question.request), 400)), m.width-1)...)
	}
	lines := append(append(above, strings.Split(m.editor.View(), "\n")...), m.out.Paint(ui.Dim, cmp.Or(m.editor.hint(), m.statusLine())))
	for i := range lines {
		lines[i] = ansi.Truncate(lines[i], m.width-1, "…")
	}
	view := tea.NewView(strings.Join(lines, "\n"))
	if view.Cursor = m.editor.Cursor(); view.Cursor != nil { // the real one, where an input method draws
		view.Cursor.Y += len(above)
	}
	return view
}

func (m *model) progress() (lines []string) {
	if m.question != nil || m.refusing {
		return nil
	}
	if strings.TrimSpace(m.pending) != "" {
		lines = prose(m.out, text.Tail(m.pending, 20_000), m.thinking, m.width-1)
	}
	frame := ui.Frame(time.Duration(time.Now().UnixNano()))
	for _, c := range m.running {
		took := " " + time.Since(c.started).Truncate(time.Second).String()
		lines = append(lines, ansi.Truncate(m.out.Paint(ui.Accent, frame)+" "+c.title, m.width-len(took)-1, "…")+m.out.Paint(ui.Dim, took))
	}
	if len(lines) == 0 && m.state.busy {
		lines = []string{m.out.Paint(ui.Dim, frame+" working · Esc stops")}
	}
	if waiting := len(m.queue); waiting > 0 && m.state.busy {
		lines = append(lines, m.out.Paint(ui.Dim, text.Count(waiting, "line")+" queued"))
	}
	return lines
}

// statusLine gives up the start of the model's name before anything else.
func (m *model) statusLine() string {
	s := m.state
	if s.model == "" {
		return "no model"
	}
	rest := fmt.Sprintf(" · %s · %d%% context · %s", s.mode, 100*s.tokens/max(s.window, 1), ui.Cost(s.cost))
	name := text.OneLine(s.model)
	if over := ansi.StringWidth(name+rest) - m.width + 1; over > 0 {
		name = ansi.TruncateLeft(name, over+1, "…")
	}
	return name + rest
}
