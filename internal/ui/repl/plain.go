package repl

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
)

// plain is the [screen] of a terminal that can only print lines.
type plain struct {
	printer *ui.Printer
	typed   chan string // closed at the end of input
}

func runPlain(ctx context.Context, c *conversation) {
	p := plain{c.Printer, make(chan string)}
	c.screen = p
	go func() { // a terminal read cannot be cancelled, so this outlives the function
		defer close(p.typed)
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			p.typed <- text.Valid(strings.TrimSpace(lines.Text()))
		}
	}()
	for c.do(ctx, c.connect); !c.leave; {
		fmt.Fprint(c.out, "> ")
		line, ok := p.next(ctx)
		if !ok {
			fmt.Fprintln(c.out)
			return
		} else if line != "" {
			c.enter(ctx, line)
		}
	}
}

func (p plain) next(ctx context.Context) (line string, ok bool) {
	select {
	case line, ok = <-p.typed:
	case <-ctx.Done():
	}
	return line, ok
}

func (p plain) event(e event.Event) { p.printer.Print(e) }
func (p plain) say(lines ...string) { fmt.Fprintln(p.printer.Out, strings.Join(lines, "\n")) }
func (plain) status(status)         {}

func (p plain) approve(ctx context.Context, r event.PermissionRequest) loop.Approval {
	p.say(append(p.printer.Out.Question(r), choices(r))...)
	line, ok := p.next(ctx)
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
