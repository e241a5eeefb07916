package repl

import (
	"context"
	"strings"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/gate"
	"github.com/bamboo/bamboo/internal/ui"
)

const (
	// maxQueued is the most lines that can be entered while something else is under way.
	maxQueued = 64
	// typingPause is how long the keys must have been still for one to answer a question, so that a sentence which
	// is being typed as the question appears cannot.
	typingPause = 600 * time.Millisecond

	assumedHeight   = 24 // until the terminal's own is known
	maxEditorHeight = 10
)

// terminalModel is the Bubble Tea model of the live part of the screen: work under way, the editor and the status
// line. It never waits for the conversation, which runs beside it.
type terminalModel struct {
	conversation *conversation
	out          ui.Stream
	queue        chan string // of lines that the conversation has yet to take
	editor       *editor

	work   workInProgress
	status status

	question   *question // nil unless one is waiting for its answer
	refusing   bool      // the editor holds the reason for a refusal
	savedDraft string    // what it held before that
	lastTyped  time.Time

	width    int
	height   int
	ticking  bool // a tickMsg is on its way
	quitting bool
}

type (
	tickMsg struct{}
	quitMsg struct{}
)

func runTerminal(ctx context.Context, c *conversation) error {
	m := &terminalModel{
		conversation: c,
		out:          c.out,
		queue:        make(chan string, maxQueued),
		editor:       newEditor(c.workspace, c.out),
		width:        c.out.Width(),
		height:       assumedHeight,
	}
	m.editor.SetWidth(m.width - 1)
	program := tea.NewProgram(m, tea.WithoutSignalHandler())
	c.screen = &terminalScreen{program: program, out: c.out}

	ctx, cancel := context.WithCancelCause(ctx)
	var conversing sync.WaitGroup
	conversing.Go(func() {
		defer program.Send(quitMsg{})
		enterQueuedLines(ctx, c, m.queue)
	})

	_, err := program.Run()
	cancel(event.ErrInterrupted)
	conversing.Wait()
	return err
}

// enterQueuedLines holds the conversation until the user leaves or ctx ends.
func enterQueuedLines(ctx context.Context, c *conversation, queue <-chan string) {
	c.tell(ui.Dim, "bamboo in "+c.workspace+" · /help")
	c.do(ctx, c.connect)
	for !c.leave {
		line, ok := receiveLine(ctx, queue)
		if !ok {
			return
		}
		c.screen.say(renderEntered(c.out, line)...)
		c.enter(ctx, line)
	}
}

// Init implements [tea.Model].
func (*terminalModel) Init() tea.Cmd {
	return nil
}

// Update implements [tea.Model].
func (m *terminalModel) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.resize(msg)
	case workInProgress:
		m.work = msg
	case status:
		m.status = msg
		m.editor.commands = msg.commands
	case *question:
		m.setQuestion(msg)
	case questionOverMsg:
		m.setQuestion(nil)
	case tickMsg:
		m.ticking = false
	case quitMsg:
		m.quitting = true
		return m, tea.Quit
	case tea.KeyPressMsg:
		cmd = m.press(msg)
	default:
		cmd = m.editor.update(msg)
	}

	// Only the spinner needs ticks, so an idle REPL does not wake at all.
	if m.status.busy && !m.ticking {
		m.ticking = true
		tick := tea.Tick(ui.FrameTime, func(time.Time) tea.Msg { return tickMsg{} })
		cmd = tea.Batch(cmd, tick)
	}
	return m, cmd
}

func (m *terminalModel) resize(size tea.WindowSizeMsg) {
	if size.Width <= 0 {
		return
	}
	m.width = size.Width
	m.height = size.Height
	m.editor.MaxHeight = min(m.thirdOfHeight(), maxEditorHeight)
	m.editor.SetWidth(m.width - 1)
}

// thirdOfHeight is the most rows that the editor may take, and also the most that the work in progress may.
func (m *terminalModel) thirdOfHeight() int {
	return max(m.height/3, 1)
}

func (m *terminalModel) setQuestion(next *question) {
	if m.refusing {
		m.editor.SetValue(m.savedDraft)
		m.refusing = false
	}
	m.question = next
}

func (m *terminalModel) press(key tea.KeyPressMsg) tea.Cmd {
	switch name := key.String(); {
	case m.editor.searching:
		return m.typeKey(key)
	case name == "esc":
		m.interrupt()
	case name == "ctrl+c":
		if wasBusy := m.interrupt(); !wasBusy {
			m.editor.Reset()
		}
	case name == "ctrl+d" && m.editor.Value() == "":
		return func() tea.Msg { return quitMsg{} }
	case name == "enter" && m.refusing:
		m.answer(gate.Approval{Reason: strings.TrimSpace(m.editor.content())})
	case name == "enter":
		return m.submit()
	case name == "y" && m.keyMayAnswer():
		m.answer(gate.Approval{Allow: true})
	case name == "a" && m.keyMayAnswer() && len(m.question.request.Always) > 0:
		m.answer(gate.Approval{Allow: true, Always: true})
	case name == "n" && m.keyMayAnswer():
		m.startRefusal()
	default:
		return m.typeKey(key)
	}
	return nil
}

func (m *terminalModel) typeKey(key tea.KeyPressMsg) tea.Cmd {
	m.lastTyped = time.Now()
	return m.editor.update(key)
}

// interrupt stops what is under way, and reports whether anything was. The queued lines go back to the draft, since
// they were meant to follow it.
func (m *terminalModel) interrupt() bool {
	for {
		select {
		case line := <-m.queue:
			m.editor.insert(line + "\n")
		default:
			return m.conversation.interrupt()
		}
	}
}

func (m *terminalModel) keyMayAnswer() bool {
	return m.question != nil && !m.refusing && time.Since(m.lastTyped) > typingPause
}

// startRefusal sets the draft aside, so that the editor can take a reason.
func (m *terminalModel) startRefusal() {
	m.refusing = true
	m.savedDraft = m.editor.Value()
	m.editor.Reset()
}

func (m *terminalModel) answer(approval gate.Approval) {
	if m.question == nil {
		return
	}
	m.question.answer <- approval
	m.question = nil
}

// submit gives the draft to the turn under way, or else puts it in the queue.
func (m *terminalModel) submit() tea.Cmd {
	line := strings.TrimSpace(m.editor.content())
	if line == "" || len(m.queue) == cap(m.queue) {
		return nil
	}
	m.editor.accept(line)
	m.lastTyped = time.Now()

	mayJoinTurn := len(m.queue) == 0 // it may not overtake a line that is queued
	if mayJoinTurn && m.conversation.steer(line) {
		return func() tea.Msg {
			m.conversation.screen.say(renderEntered(m.out, line)...)
			return nil
		}
	}

	if !m.status.busy {
		m.lastTyped = time.Time{} // whoever starts a turn has finished typing
	}
	m.queue <- line
	return nil
}
