package repl

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/gate"
	"github.com/bamboo/bamboo/internal/login"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
)

// maxPlainItems is how many of a menu's items are listed.
const maxPlainItems = 20

// plainScreen is the [screen] of a terminal that can only print lines.
type plainScreen struct {
	printer *ui.Printer
	queue   *lineQueue
	// asking is true while a question is shown. Only a line typed then goes to answers, which is closed at the end
	// of input.
	asking  atomic.Bool
	answers chan string
}

func runPlain(ctx context.Context, c *conversation) {
	screen := &plainScreen{printer: c.host.Printer, queue: c.queue, answers: make(chan string, 1)}
	c.screen = screen
	go screen.readInput(c) // a terminal read cannot be cancelled, so this outlives the function

	c.hold(ctx, func() { fmt.Fprint(c.out, "> ") })
	if !c.leave {
		fmt.Fprintln(c.out)
	}
}

// readInput gives each line to the question that is shown, or else to the conversation.
func (s *plainScreen) readInput(c *conversation) {
	defer s.queue.close()
	defer close(s.answers)

	input := bufio.NewScanner(os.Stdin)
	for input.Scan() {
		line := text.Valid(strings.TrimSpace(input.Text()))
		switch wasAsking := s.asking.Swap(false); {
		case wasAsking:
			s.answers <- line
		case line != "":
			c.submit(line)
		case !c.status().busy:
			fmt.Fprint(c.out, "> ")
		}
	}
}

// readAnswer reports false if the input or ctx ends first.
func (s *plainScreen) readAnswer(ctx context.Context, prompt string) (string, bool) {
	for len(s.answers) > 0 {
		<-s.answers // it was meant for a question that was interrupted
	}
	s.asking.Store(true)
	defer s.asking.Store(false)

	fmt.Fprint(s.printer.Out, prompt)
	select {
	case line, ok := <-s.answers:
		return line, ok
	case <-ctx.Done():
		return "", false
	}
}

func (s *plainScreen) ask(ctx context.Context, question ui.Question) gate.Approval {
	s.say(question.Details...)
	for {
		line, ok := s.readAnswer(ctx, question.Line())
		if !ok {
			return gate.Approval{Unanswered: true}
		}
		if answer, isAnswer := question.Parse(line); isAnswer {
			return answer
		}
	}
}

// pick takes a number. Any other line is entered as if there had been no menu.
func (s *plainScreen) pick(ctx context.Context, title string, items []item) (string, bool) {
	items = items[:min(len(items), maxPlainItems)]
	for i, listed := range items {
		label := text.Clip(text.OneLine(listed.label), 60)
		s.say(fmt.Sprintf("%3d  %s  %s", i+1, label, text.OneLine(listed.description)))
	}

	for {
		line, _ := s.readAnswer(ctx, title+" Type its number, or nothing: ")
		number, err := strconv.Atoi(line)
		switch {
		case line == "":
			return "", false
		case err != nil:
			s.queue.push(line)
			return "", false
		case number >= 1 && number <= len(items):
			return items[number-1].value, true
		}
	}
}

func (s *plainScreen) event(e event.Event) {
	s.printer.Print(e)
}

func (s *plainScreen) say(lines ...string) {
	for _, line := range lines {
		fmt.Fprintln(s.printer.Out, line)
	}
}

func (s *plainScreen) giveBack(line string) {
	s.say("not sent: " + text.Printable(line))
}

func (s *plainScreen) setClipboard(string) {
	s.say("this terminal has no clipboard; /export writes the session to a file")
}

// echo does nothing, as the terminal has shown the line itself.
func (*plainScreen) echo(string) {}

// refresh does nothing, as there is no status line.
func (*plainScreen) refresh() {}

func (*plainScreen) loginDialog() login.Dialog {
	return nil
}
