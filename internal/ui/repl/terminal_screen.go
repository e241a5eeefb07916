package repl

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/gate"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
)

const (
	// questionGap lies between an answer and the next question, so that a key pressed twice answers only one.
	questionGap = 400 * time.Millisecond
	// linesPerPrint is small because Bubble Tea cannot insert more lines at once than fit on the screen.
	linesPerPrint = 3
)

// terminalScreen is the [screen] of a terminal that can redraw. It prints what is finished once, into the
// scrollback, and sends what is still changing to the [terminalModel], which redraws it.
type terminalScreen struct {
	program *tea.Program
	out     ui.Stream

	mu           sync.Mutex
	work         workInProgress
	lastAnswered time.Time
}

// workInProgress is what is still changing. The model is sent a copy after each event.
type workInProgress struct {
	unprinted  string // the end of the reply, or of the thinking
	isThinking bool
	calls      []runningCall
}

type runningCall struct {
	id      string
	title   string
	started time.Time
}

// question is sent to the model to get an answer from the user.
type question struct {
	request event.PermissionRequest
	answer  chan gate.Approval
}

// questionOverMsg takes the question away, whether or not it has been answered.
type questionOverMsg struct{}

func (s *terminalScreen) status(current status) {
	s.program.Send(current)
}

func (s *terminalScreen) say(lines ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.print(lines)
}

func (s *terminalScreen) print(lines []string) {
	var fitted []string
	for _, line := range lines {
		fitted = append(fitted, hardWrap(line, s.width())...)
	}
	for chunk := range slices.Chunk(fitted, linesPerPrint) {
		s.program.Println(cmp.Or(strings.Join(chunk, "\n"), " "))
	}
}

func (s *terminalScreen) width() int {
	return max(s.out.Width()-1, minWidth)
}

func (s *terminalScreen) event(e event.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()

	finished := s.apply(e)

	snapshot := s.work
	snapshot.calls = slices.Clone(s.work.calls)
	s.program.Send(snapshot)
	s.print(finished)
}

// apply brings the work in progress up to date with an event, and returns the lines that are now finished.
func (s *terminalScreen) apply(e event.Event) []string {
	switch body := e.Body.(type) {
	case event.TextDelta:
		return s.addText(body.Text, false)
	case event.ThinkingDelta:
		return s.addText(body.Text, true)
	case event.Message:
		if body.Partial {
			return nil
		}
		return s.takeAllText()
	case event.ToolStart:
		s.work.calls = append(s.work.calls, runningCall{
			id:      body.ID,
			title:   text.OneLine(body.Name) + " " + ui.Subject(body.Input),
			started: time.Now(),
		})
		return nil
	case event.ToolEnd:
		s.work.calls = slices.DeleteFunc(s.work.calls, func(call runningCall) bool { return call.id == body.ID })
		return s.out.Describe(e, false)
	case event.Retry:
		s.work.unprinted = ""
		return s.out.Describe(e, false)
	case *event.Result:
		lines := s.takeAllText()
		if body.Message != "" {
			message := s.out.Paint(ui.Red, text.Printable(body.Message))
			lines = append(lines, wrap(message, s.width())...)
		}
		if body.Iterations > 0 {
			lines = append(lines, wrap(s.out.Paint(ui.Dim, ui.WorkLine(body)), s.width())...)
		}
		return lines
	default:
		return s.out.Describe(e, false)
	}
}

// addText adds a piece of the reply or of the thinking, and returns the lines that it finishes.
func (s *terminalScreen) addText(piece string, isThinking bool) []string {
	var lines []string
	if isThinking != s.work.isThinking {
		lines = s.takeAllText()
		s.work.isThinking = isThinking
	}

	// A block is known to be finished when the next one starts, which can only be at the start of a line.
	mayStartBlock := strings.HasSuffix(s.work.unprinted, "\n") || strings.Contains(piece, "\n")
	s.work.unprinted += piece
	if mayStartBlock {
		lines = append(lines, s.takeText(finishedLength(s.work.unprinted))...)
	}
	return lines
}

func (s *terminalScreen) takeAllText() []string {
	return s.takeText(len(s.work.unprinted))
}

// takeText removes so many bytes from the start of the unprinted text, and renders them below a blank line.
func (s *terminalScreen) takeText(length int) []string {
	taken := s.work.unprinted[:length]
	s.work.unprinted = s.work.unprinted[length:]
	if strings.TrimSpace(taken) == "" {
		return nil
	}
	return append([]string{""}, renderReply(s.out, taken, s.work.isThinking, s.width())...)
}

// renderReply shows thinking as dim text, and anything else as Markdown.
func renderReply(out ui.Stream, content string, isThinking bool, width int) []string {
	if isThinking {
		return wrap(out.Paint(ui.Dim, text.Printable(strings.TrimSpace(content))), width)
	}
	return renderMarkdown(out, content, width)
}

func (s *terminalScreen) approve(ctx context.Context, request event.PermissionRequest) gate.Approval {
	// The lines of other calls wait for the lock, so that the command stays just above the question.
	s.mu.Lock()
	defer s.mu.Unlock()

	time.Sleep(time.Until(s.lastAnswered.Add(questionGap)))
	s.print(s.out.Question(request))

	answer := make(chan gate.Approval, 1)
	s.program.Send(&question{request: request, answer: answer})
	defer s.program.Send(questionOverMsg{})

	select {
	case approval := <-answer:
		s.lastAnswered = time.Now()
		return approval
	case <-ctx.Done():
		return gate.Approval{}
	}
}
