package repl

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"
	"sync/atomic"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
)

// plain is the [screen] of a terminal that can only print lines.
type plain struct {
	printer *ui.Printer
	typed   chan string // closed at the end of input
	// asking is true while a question is shown. Only a line typed then goes to answers.
	asking  atomic.Bool
	answers chan string
}

func runPlain(ctx context.Context, c *conversation) {
	p := &plain{printer: c.Printer, typed: make(chan string, maxQueued), answers: make(chan string, 1)}
	c.screen = p
	go func() { // a terminal read cannot be cancelled, so this outlives the function
		defer close(p.typed)
		defer close(p.answers)
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			if line := text.Valid(strings.TrimSpace(lines.Text())); p.asking.Swap(false) {
				p.answers <- line
			} else if line == "" || len(p.typed) > 0 || !c.steer(line) {
				p.typed <- line
			}
		}
	}()
	for c.do(ctx, c.connect); !c.leave; {
		fmt.Fprint(c.out, "> ")
		line, ok := next(ctx, p.typed)
		if !ok {
			fmt.Fprintln(c.out)
			return
		} else if line != "" {
			c.enter(ctx, line)
		}
	}
}

func next(ctx context.Context, lines <-chan string) (line string, ok bool) {
	select {
	case line, ok = <-lines:
	case <-ctx.Done():
	}
	return line, ok
}

func (p *plain) event(e event.Event) { p.printer.Print(e) }
func (p *plain) say(lines ...string) { fmt.Fprintln(p.printer.Out, strings.Join(lines, "\n")) }
func (*plain) status(status)         {}

func (p *plain) approve(ctx context.Context, r event.PermissionRequest) loop.Approval {
	for len(p.answers) > 0 { // to a question that was interrupted
		<-p.answers
	}
	p.asking.Store(true)
	defer p.asking.Store(false)
	p.say(append(p.printer.Out.Question(r), choices(r))...)
	line, ok := next(ctx, p.answers)
	key, reason, _ := strings.Cut(line, " ")
	always := line == "a" && len(r.Always) > 0
	if key != "n" {
		reason = line
	}
	return loop.Approval{Allow: line == "y" || always, Always: always, Reason: reason, Unanswered: !ok}
}

func choices(r event.PermissionRequest) string {
	if len(r.Always) == 0 {
		return "y allow · n refuse"
	}
	return "y allow · n refuse · a always allow " + text.OneLine(strings.Join(r.Always, ", ")) + " here"
}
