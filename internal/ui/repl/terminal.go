package repl

import (
	"context"
	"io"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/ui"
)

const (
	// typingPause is how long a draft must have been still before a question takes its place. Until then, the rest of
	// a sentence could land in the answer.
	typingPause = 1500 * time.Millisecond
	// awayAfter is how long the keys must have been still for the end of a turn to ring the bell.
	awayAfter = 5 * time.Second
)

// terminalModel is the Bubble Tea model of the live part of the screen: work under way, the editor and the status
// line. It never waits for the conversation, which runs beside it.
type terminalModel struct {
	conversation *conversation
	screen       *terminalScreen
	out          ui.Stream
	editor       *editor

	progress  progress
	status    status
	busySince time.Time

	// asked is the conversation's dialog, and browser the one that the user opens with Ctrl-O. Either may be nil.
	asked   *openDialog
	browser *callBrowser
	lastKey time.Time

	width  int
	height int
	// drawn is the last frame, and drawnBefore the one before it.
	drawn       frame
	drawnBefore frame

	ticking  bool // a tickMsg is on its way
	hidden   bool
	quitting bool
}

type (
	tickMsg        struct{}
	quitMsg        struct{}
	refreshMsg     struct{}
	closeDialogMsg struct{}
	// giveBackMsg is text to put before the draft.
	giveBackMsg string
	// hideMsg says whether the live part is to be left out.
	hideMsg bool
)

func runTerminal(ctx context.Context, c *conversation) error {
	c.out.OpenKey = "Ctrl-O"
	m := &terminalModel{conversation: c, out: c.out, editor: newEditor(c.workspace, c.out), lastKey: time.Now()}
	m.resize(c.out.Width(), c.out.Height())
	if c.host.Request != "" {
		m.editor.accept(c.host.Request)
	}
	program := tea.NewProgram(m, tea.WithoutSignalHandler())
	m.screen = &terminalScreen{program: program, out: c.out, verbose: c.host.Printer.Verbose}
	c.screen = m.screen

	_, _ = io.WriteString(c.out, ui.SaveTitle)
	defer func() { _, _ = io.WriteString(c.out, ui.RestoreTitle) }()

	ctx, cancel := context.WithCancelCause(ctx)
	var conversing sync.WaitGroup
	conversing.Go(func() {
		defer program.Send(quitMsg{})
		c.tell(ui.Dim, "bamboo in "+c.workspace+" · /help")
		c.hold(ctx, func() {})
	})

	_, err := program.Run()
	cancel(event.ErrInterrupted)
	conversing.Wait()
	return err
}

// Init implements [tea.Model].
func (*terminalModel) Init() tea.Cmd {
	return nil
}

// Update implements [tea.Model].
func (m *terminalModel) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	cmd := m.handle(msg)
	return m, tea.Batch(cmd, m.readStatus(), m.showDialogIfSafe(), m.redrawIfNarrower(), m.keepTicking())
}

func (m *terminalModel) handle(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		m.lastKey = time.Now()
		return m.press(msg)
	case tea.PasteMsg:
		m.lastKey = time.Now()
		return m.typeInto(msg)
	case tea.WindowSizeMsg:
		m.followReflow(msg.Width)
		m.resize(msg.Width, msg.Height)
	case tea.ResumeMsg:
		m.hidden = false
	case hideMsg:
		m.hidden = bool(msg)
	case progress:
		m.progress = msg
	case *openDialog:
		m.asked = msg
	case closeDialogMsg:
		m.dropDialog()
	case giveBackMsg:
		m.editor.prepend(string(msg))
	case tickMsg:
		m.ticking = false
	case quitMsg:
		return m.quit()
	default:
		return m.editor.update(msg)
	}
	return nil
}

func (m *terminalModel) quit() tea.Cmd {
	m.quitting = true
	return tea.Quit
}

func (m *terminalModel) resize(width, height int) {
	const maxEditorHeight = 10
	if width <= 0 {
		return
	}
	m.width = width
	m.height = height
	m.editor.MaxHeight = min(m.thirdOfHeight(), maxEditorHeight)
	m.editor.SetWidth(m.width - 1)
}

// readStatus rings the bell if work has ended while the user was away.
func (m *terminalModel) readStatus() tea.Cmd {
	wasBusy := m.status.busy
	m.status = m.conversation.status()
	m.editor.commands = m.status.commands

	if m.status.busy && !wasBusy {
		m.busySince = time.Now()
	}
	if wasBusy && !m.status.busy && time.Since(m.lastKey) > awayAfter {
		return tea.Raw(ui.Bell)
	}
	return nil
}

// showDialogIfSafe holds a question back while the keys are meant for something else, and rings when it shows one.
func (m *terminalModel) showDialogIfSafe() tea.Cmd {
	if m.asked == nil || m.asked.isShown || m.browser != nil {
		return nil
	}
	question, isQuestion := m.asked.dialog.(*questionDialog)
	if !isQuestion {
		m.asked.isShown = true
		return nil
	}

	isWriting := m.editor.Value() != "" || m.editor.searching
	if isWriting && time.Since(m.lastKey) < typingPause {
		question.form.ExpectEndOfSentence()
		return nil
	}
	m.asked.isShown = true
	return tea.Raw(ui.Bell)
}

// dropDialog takes away the conversation's dialog unanswered. The history keeps a reason that was being typed.
func (m *terminalModel) dropDialog() {
	if m.asked != nil && m.asked.isQuestion() && len(m.asked.typed()) > 1 {
		m.editor.remember(m.asked.typed())
	}
	m.asked = nil
}

// keepTicking moves the spinner. An idle REPL does not wake at all.
func (m *terminalModel) keepTicking() tea.Cmd {
	if !m.status.busy || m.ticking {
		return nil
	}
	m.ticking = true
	return tea.Tick(ui.FrameTime, func(time.Time) tea.Msg { return tickMsg{} })
}

// shownDialog returns the dialog that has the editor's place, or nil.
func (m *terminalModel) shownDialog() dialog {
	switch {
	case m.browser != nil:
		return m.browser
	case m.asked != nil && m.asked.isShown:
		return m.asked.dialog
	default:
		return nil
	}
}
