package ui

import (
	"context"
	"io"
	"os"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/gate"
	"github.com/bamboo/bamboo/internal/text"
)

// What tells a person in another window that they are needed. A terminal keeps a stack of titles.
const (
	Bell         = "\a"
	NeedsYou     = "? bamboo needs you"
	SaveTitle    = "\x1b[22;2t"
	RestoreTitle = "\x1b[23;2t"
)

// QuestionGap lies between an answer and the next question, so that keys pressed twice answer only one.
const QuestionGap = 400 * time.Millisecond

// Ask shows a permission request in full, and waits for its answer on the terminal. Its error is
// [event.ErrInterrupted] if the person has asked to stop the run. Esc and the end of input refuse the call.
func (p *Printer) Ask(ctx context.Context, request event.PermissionRequest, terminal *os.File) (gate.Approval, error) {
	time.Sleep(time.Until(p.lastAnswered.Add(QuestionGap)))
	defer func() { p.lastAnswered = time.Now() }()

	// What was typed before the question is no answer to it. But the start of a sentence is kept, or its last letter
	// could pass for one.
	question := p.Log.Permission(request)
	begun := text.Printable(text.Valid(takeTyped(terminal)))
	if early, _ := question.Parse(begun); early.Allow {
		begun = ""
	}
	p.holdLog(question.Details)
	defer p.releaseLog()

	asked := asking{question: question, begun: begun, terminal: terminal, out: p.Log}
	answer, err := asked.await(ctx)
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

// asking is a question on a terminal that nothing else is using.
type asking struct {
	question Question
	// begun is the start of the answer.
	begun    string
	terminal *os.File
	out      Stream
}

func (a asking) await(ctx context.Context) (gate.Approval, error) {
	if a.out.Live {
		return a.byForm(ctx)
	}
	return a.byLine(ctx), nil
}

func (a asking) byLine(ctx context.Context) gate.Approval {
	for begun := a.begun; ; begun = "" {
		_, _ = io.WriteString(a.out, a.question.Line()+begun)
		line, err := ReadLine(ctx, a.terminal)
		if err != nil {
			_, _ = io.WriteString(a.out, "\n")
			return gate.Approval{}
		}
		if answer, isAnswer := a.question.Parse(begun + line); isAnswer {
			return answer
		}
	}
}

func (a asking) byForm(ctx context.Context) (gate.Approval, error) {
	_, _ = io.WriteString(a.out, SaveTitle+Bell)
	defer func() { _, _ = io.WriteString(a.out, RestoreTitle) }()

	model := &askModel{out: a.out, form: NewAnswerForm(a.question)}
	model.form.field.SetText(a.begun)
	program := tea.NewProgram(model,
		tea.WithInput(a.terminal), tea.WithOutput(a.out.terminal), tea.WithoutSignalHandler())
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
	case msg == askOverMsg{}, isKey && key.String() == "esc":
		m.isOver = true
	case isKey && key.String() == "ctrl+d" && m.form.Text() == "":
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
