package repl

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/atotto/clipboard"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/gate"
	"github.com/bamboo/bamboo/internal/login"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
)

// streamInterval is the least time between two drawings of text that streams, however small its pieces.
const streamInterval = 33 * time.Millisecond

// terminalScreen is the [screen] of a terminal that can redraw. It prints what is finished once, into the
// scrollback, and sends what is still changing to the [terminalModel], which redraws it.
type terminalScreen struct {
	program *tea.Program
	out     ui.Stream
	verbose bool

	// printing is apart from mu, so that a call can be opened while a question holds that.
	printing sync.Mutex

	mu       sync.Mutex
	activity ui.Activity
	calls    []endedCall
	// reply is nil unless text is streaming. ReplyBegun is true once a line of it is finished.
	reply      *ui.Reply
	isThinking bool
	replyBegun bool
	// unprinted are finished lines that wait for the timer, which is nil if it is not running.
	unprinted    []string
	timer        *time.Timer
	lastAnswered time.Time
}

// progress is what is still changing. The model is sent it whenever it does.
type progress struct {
	ui.Work
	preview []string
	// ended are the latest calls that have ended, oldest first.
	ended []endedCall
}

func (s *terminalScreen) refresh() {
	s.program.Send(refreshMsg{})
}

func (s *terminalScreen) giveBack(line string) {
	s.program.Send(giveBackMsg(line))
}

func (s *terminalScreen) echo(line string) {
	s.say(renderEntered(s.out, line)...)
}

func (s *terminalScreen) say(lines ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unprinted = append(s.unprinted, lines...)
	s.publish()
}

// setClipboard asks the terminal, which also works over ssh, and the desktop, since not every terminal will.
func (s *terminalScreen) setClipboard(content string) {
	s.program.Send(tea.SetClipboard(content)())
	report := "copied the last answer, " + text.Size(len(content))
	if err := clipboard.WriteAll(content); err != nil {
		report += ", if your terminal lets programs do that (OSC 52)"
	}
	s.say(s.out.Paint(ui.Dim, report))
}

// publish brings the screen up to date.
func (s *terminalScreen) publish() {
	current := progress{Work: s.activity.Snapshot(), ended: slices.Clone(s.calls)}
	if s.reply != nil {
		current.preview = s.reply.Preview()
	}
	if len(current.preview) > 0 && !s.replyBegun {
		current.preview = slices.Insert(current.preview, 0, "")
	}
	s.program.Send(current)

	s.print(s.unprinted)
	s.unprinted = nil
}

func (s *terminalScreen) publishSoon() {
	if s.timer != nil {
		return
	}
	s.timer = time.AfterFunc(streamInterval, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.timer = nil
		s.publish()
	})
}

func (s *terminalScreen) event(e event.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()

	e = s.activity.Follow(e)
	switch body := e.Body.(type) {
	case event.TextDelta:
		s.addText(body.Text, false)
		return
	case event.ThinkingDelta:
		s.addText(body.Text, true)
		return
	case event.Message:
		if !body.Partial {
			s.endReply()
		}
	case event.ToolEnd:
		s.calls = remember(s.calls, e, body)
	case event.Retry:
		if e.Caller == "" {
			s.reply = nil
		}
	case *event.Result:
		s.endReply()
		s.unprinted = append(s.unprinted, s.describeResult(body)...)
	}
	for _, line := range s.out.Describe(e, s.verbose) {
		s.unprinted = append(s.unprinted, ui.Wrap(line, s.out.Width()-1)...)
	}
	s.publish()
}

func (s *terminalScreen) describeResult(result *event.Result) []string {
	var lines []string
	if result.Message != "" {
		lines = ui.Wrap(s.out.Paint(ui.Red, text.Printable(result.Message)), s.out.Width()-1)
	}
	if result.Iterations > 0 {
		lines = append(lines, s.out.Paint(ui.Dim, ui.WorkLine(result)))
	}
	return lines
}

// addText adds a piece of the reply or of the thinking.
func (s *terminalScreen) addText(piece string, isThinking bool) {
	if s.reply == nil || isThinking != s.isThinking {
		s.endReply()
		s.reply = ui.NewReply(s.out)
		if isThinking {
			s.reply = ui.NewThinking(s.out)
		}
		s.isThinking = isThinking
		s.replyBegun = false
	}
	s.addReplyLines(s.reply.Add(piece))
	s.publishSoon()
}

func (s *terminalScreen) endReply() {
	if s.reply != nil {
		s.addReplyLines(s.reply.End())
		s.reply = nil
	}
}

// addReplyLines puts a blank line above the first.
func (s *terminalScreen) addReplyLines(lines []string) {
	if len(lines) > 0 && !s.replyBegun {
		s.unprinted = append(s.unprinted, "")
		s.replyBegun = true
	}
	s.unprinted = append(s.unprinted, lines...)
}

func (s *terminalScreen) ask(ctx context.Context, question ui.Question) gate.Approval {
	// The lines of other calls wait for the lock, so that the command stays just above the question.
	s.mu.Lock()
	defer s.mu.Unlock()

	time.Sleep(time.Until(s.lastAnswered.Add(ui.QuestionGap)))
	s.unprinted = append(s.unprinted, question.Details...)
	s.publish()

	form := &questionDialog{form: ui.NewAnswerForm(question)}
	if !s.show(ctx, form) {
		return gate.Approval{Unanswered: true}
	}
	s.lastAnswered = time.Now()
	return form.answer
}

func (s *terminalScreen) pick(ctx context.Context, title string, items []item) (string, bool) {
	choice := newPicker(title, items)
	if !s.show(ctx, choice) {
		return "", false
	}
	return choice.menu.selected().value, true
}

// show puts a dialog in the editor's place, and reports whether the user has completed it. Only then may it be read.
func (s *terminalScreen) show(ctx context.Context, d dialog) bool {
	opened := &openDialog{dialog: d, completed: make(chan bool, 1)}
	s.program.Send(opened)
	select {
	case completed := <-opened.completed:
		return completed
	case <-ctx.Done():
		s.program.Send(closeDialogMsg{})
		return false
	}
}

func (s *terminalScreen) loginDialog() login.Dialog {
	return s
}

// Say implements [login.Dialog].
func (s *terminalScreen) Say(line string) {
	s.say(strings.Split(text.Printable(line), "\n")...)
}

// Ask implements [login.Dialog].
func (s *terminalScreen) Ask(ctx context.Context, question login.Question) (string, error) {
	input := &lineDialog{prompt: text.OneLine(question.Text), field: ui.NewField()}
	input.field.Secret = question.Secret
	if !s.show(ctx, input) {
		return "", event.ErrInterrupted
	}

	line := strings.TrimSpace(input.field.Text())
	if !question.Secret {
		s.Say(question.Text + line)
	}
	return line, nil
}
