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
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
)

// feed is the [screen] of a full terminal. It prints what is finished once, into the scrollback, and
// sends what is still changing to the model, which redraws it.
type feed struct {
	program *tea.Program
	out     ui.Stream

	mu       sync.Mutex
	pending  string // text or thinking that is not yet printed
	thinking bool
	running  []call
	answered time.Time // the last question
}

// questionGap lies between an answer and the next question, so that a key pressed twice answers one.
const questionGap = 400 * time.Millisecond

// call is a tool call under way.
type call struct {
	id, title string
	started   time.Time
}

// live is what is still changing.
type live struct {
	pending  string
	thinking bool
	running  []call
}

// question asks the model to get an answer from the user. A nil one takes the question away.
type question struct {
	request event.PermissionRequest
	answer  chan loop.Approval
}

func (f *feed) status(s status) { f.program.Send(s) }

func (f *feed) say(lines ...string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.print(lines)
}

// print goes a few lines at a time, since Bubble Tea cannot insert more than fit on the screen.
func (f *feed) print(lines []string) {
	var fitted []string
	for _, line := range lines {
		fitted = append(fitted, hardWrap(line, f.width())...)
	}
	for some := range slices.Chunk(fitted, 3) {
		f.program.Println(cmp.Or(strings.Join(some, "\n"), " "))
	}
}

func (f *feed) width() int { return max(f.out.Width()-1, 10) }

func (f *feed) event(e event.Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var lines []string
	switch body := e.Body.(type) {
	case event.TextDelta:
		lines = f.add(body.Text, false)
	case event.ThinkingDelta:
		lines = f.add(body.Text, true)
	case event.Message:
		if !body.Partial {
			lines = f.settle(len(f.pending))
		}
	case event.ToolStart:
		f.running = append(f.running, call{body.ID, text.OneLine(body.Name) + " " + ui.Subject(body.Input), time.Now()})
	case event.ToolEnd:
		f.running = slices.DeleteFunc(f.running, func(c call) bool { return c.id == body.ID })
		lines = f.out.Describe(e, false)
	case event.Retry:
		f.pending, lines = "", f.out.Describe(e, false)
	case *event.Result:
		if lines = f.settle(len(f.pending)); body.Message != "" {
			lines = append(lines, wrap(f.out.Paint(ui.Red, text.Printable(body.Message)), f.width())...)
		}
	default:
		lines = f.out.Describe(e, false)
	}
	f.program.Send(live{f.pending, f.thinking, slices.Clone(f.running)})
	f.print(lines)
}

func (f *feed) add(piece string, thinking bool) (lines []string) {
	if thinking != f.thinking {
		lines, f.thinking = f.settle(len(f.pending)), thinking
	}
	if f.pending += piece; strings.Contains(text.Tail(f.pending, len(piece)+1), "\n") {
		lines = append(lines, f.settle(finishedLength(f.pending))...)
	}
	return lines
}

// settle renders the first n bytes of what is pending.
func (f *feed) settle(n int) []string {
	done := f.pending[:n]
	if f.pending = f.pending[n:]; strings.TrimSpace(done) == "" {
		return nil
	}
	return append([]string{""}, prose(f.out, done, f.thinking, f.width())...)
}

func prose(out ui.Stream, content string, thinking bool, width int) []string {
	if thinking {
		return wrap(out.Paint(ui.Dim, text.Printable(strings.TrimSpace(content))), width)
	}
	return renderMarkdown(out, content, width)
}

func (f *feed) approve(ctx context.Context, r event.PermissionRequest) loop.Approval {
	q := &question{r, make(chan loop.Approval, 1)}
	f.mu.Lock() // other calls' lines wait, so that the command stays just above the question
	defer f.mu.Unlock()
	time.Sleep(time.Until(f.answered.Add(questionGap)))
	f.print(f.out.Question(r))
	f.program.Send(q)
	defer f.program.Send((*question)(nil))
	select {
	case answer := <-q.answer:
		f.answered = time.Now()
		return answer
	case <-ctx.Done():
		return loop.Approval{}
	}
}
