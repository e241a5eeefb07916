package repl

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"
	"sync/atomic"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/gate"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
)

// plainScreen is the [screen] of a terminal that can only print lines. Its channels are closed at the end of input.
type plainScreen struct {
	printer *ui.Printer
	queue   chan string
	// asking is true while a question is shown. Only a line typed then goes to answers.
	asking  atomic.Bool
	answers chan string
}

func runPlain(ctx context.Context, c *conversation) {
	screen := &plainScreen{
		printer: c.host.Printer,
		queue:   make(chan string, maxQueued),
		answers: make(chan string, 1),
	}
	c.screen = screen
	go screen.readInput(c) // a terminal read cannot be cancelled, so this outlives the function

	c.do(ctx, c.connect)
	for !c.leave {
		fmt.Fprint(c.out, "> ")
		line, ok := receiveLine(ctx, screen.queue)
		if !ok {
			fmt.Fprintln(c.out)
			return
		}
		if line != "" {
			c.enter(ctx, line)
		}
	}
}

// readInput gives each line to the question that is shown, or else to the turn under way, or else to the queue.
func (s *plainScreen) readInput(c *conversation) {
	defer close(s.queue)
	defer close(s.answers)

	input := bufio.NewScanner(os.Stdin)
	for input.Scan() {
		line := text.Valid(strings.TrimSpace(input.Text()))
		if wasAsking := s.asking.Swap(false); wasAsking {
			s.answers <- line
			continue
		}

		mayJoinTurn := line != "" && len(s.queue) == 0 // it may not overtake a line that is queued
		if mayJoinTurn && c.steer(line) {
			continue
		}
		s.queue <- line
	}
}

// receiveLine reports false if the input or ctx ends first.
func receiveLine(ctx context.Context, lines <-chan string) (string, bool) {
	select {
	case line, ok := <-lines:
		return line, ok
	case <-ctx.Done():
		return "", false
	}
}

func (s *plainScreen) event(e event.Event) {
	s.printer.Print(e)
}

func (s *plainScreen) say(lines ...string) {
	fmt.Fprintln(s.printer.Out, strings.Join(lines, "\n"))
}

// status does nothing, as there is no status line.
func (*plainScreen) status(status) {}

func (s *plainScreen) approve(ctx context.Context, request event.PermissionRequest) gate.Approval {
	for len(s.answers) > 0 {
		<-s.answers // it was meant for a question that was interrupted
	}
	s.asking.Store(true)
	defer s.asking.Store(false)

	s.say(append(s.printer.Out.Question(request), answerChoices(request))...)
	line, answered := receiveLine(ctx, s.answers)

	always := line == "a" && len(request.Always) > 0
	reason := line
	if firstWord, rest, _ := strings.Cut(line, " "); firstWord == "n" {
		reason = rest
	}
	return gate.Approval{
		Allow:      line == "y" || always,
		Always:     always,
		Reason:     reason,
		Unanswered: !answered,
	}
}

// answerChoices lists the keys that answer a question.
func answerChoices(request event.PermissionRequest) string {
	const yesOrNo = "y allow · n refuse"
	if len(request.Always) == 0 {
		return yesOrNo
	}
	return yesOrNo + " · a always allow " + text.OneLine(strings.Join(request.Always, ", ")) + " here"
}
