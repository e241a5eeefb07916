package ui

import (
	"context"
	"io"
	"os"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/gate"
)

// What tells a person in another window that they are needed. A terminal keeps a stack of titles.
const (
	Bell         = "\a"
	NeedsYou     = "? bamboo needs you"
	SaveTitle    = "\x1b[22;2t"
	RestoreTitle = "\x1b[23;2t"
)

// Ask shows a permission request in full, and waits for its answer on the terminal. Its error is
// [event.ErrInterrupted] if the person has asked to stop the run. Esc and the end of input refuse the call.
func (p *Printer) Ask(ctx context.Context, request event.PermissionRequest, terminal *os.File) (gate.Approval, error) {
	discardTyped(terminal) // what was typed before the question is no answer to it
	question := p.Log.Permission(request)
	p.holdLog(question.Details)
	defer p.releaseLog()

	ask := askByLine
	if p.Log.Live {
		ask = askByForm
	}
	answer, err := ask(ctx, question, terminal, p.Log)
	if err == nil && ctx.Err() == nil {
		_, _ = io.WriteString(p.Log, p.Log.DescribeAnswer(request, answer)+"\n")
	}
	return answer, err
}

// holdLog prints some lines, and then holds back the log, which would push them off the screen.
func (p *Printer) holdLog(lines []string) {
	p.mu.Lock()
	defer p.mu.Unlock()

	for _, line := range lines {
		p.line(line)
	}
	p.asking = true
}

func (p *Printer) releaseLog() {
	p.mu.Lock()
	defer p.mu.Unlock()

	p.asking = false
	p.write(&p.Log, p.held.String())
	p.held.Reset()
}

func askByLine(ctx context.Context, question Question, terminal *os.File, out Stream) (gate.Approval, error) {
	for {
		_, _ = io.WriteString(out, question.Line())
		line, err := ReadLine(ctx, terminal)
		if err != nil {
			_, _ = io.WriteString(out, "\n")
			return gate.Approval{}, nil //nolint:nilerr // The end of input refuses, and the gate knows of ctx.
		}
		if answer, isAnswer := question.Parse(line); isAnswer {
			return answer, nil
		}
	}
}

func askByForm(ctx context.Context, question Question, terminal *os.File, out Stream) (gate.Approval, error) {
	_, _ = io.WriteString(out, SaveTitle+Bell)
	defer func() { _, _ = io.WriteString(out, RestoreTitle) }()

	model := &askModel{out: out, form: NewAnswerForm(question)}
	program := tea.NewProgram(model, tea.WithInput(terminal), tea.WithOutput(out.terminal), tea.WithoutSignalHandler())
	stopWatching := context.AfterFunc(ctx, func() { program.Send(askOverMsg{}) })
	defer stopWatching()

	if _, err := program.Run(); err != nil {
		return gate.Approval{}, err
	}
	return model.answer, model.err
}

// askModel is a Bubble Tea program that is one form, and leaves nothing on the screen.
type askModel struct {
	out    Stream
	form   *AnswerForm
	answer gate.Approval
	err    error
	isOver bool
}

type askOverMsg struct{}

// Init implements [tea.Model].
func (*askModel) Init() tea.Cmd {
	return nil
}

// Update implements [tea.Model].
func (m *askModel) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if m.isOver {
		return m, nil // A key that follows the answer cannot change it.
	}

	key, isKey := msg.(tea.KeyPressMsg)
	switch {
	case msg == askOverMsg{}, isKey && (key.String() == "esc" || key.String() == "ctrl+d"):
		m.isOver = true
	case isKey && key.String() == "ctrl+c":
		m.isOver = true
		m.err = event.ErrInterrupted
	default:
		m.answer, m.isOver = m.form.Update(msg)
	}

	if m.isOver {
		return m, tea.Quit
	}
	return m, nil
}

// View implements [tea.Model].
func (m *askModel) View() tea.View {
	if m.isOver {
		return tea.NewView("")
	}
	lines, caret := m.form.View(m.out, m.out.Width()-1)
	view := tea.NewView(strings.Join(lines, "\n"))
	view.Cursor = tea.NewCursor(caret, len(lines)-1)
	view.WindowTitle = NeedsYou
	return view
}
