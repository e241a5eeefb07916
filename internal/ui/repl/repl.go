// Package repl is the interactive front end: Bubble Tea where the terminal can redraw, and plain
// lines where it cannot. Both drive the same conversation, which holds no agent logic.
package repl

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"strings"
	"sync"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/provider"
	"github.com/bamboo/bamboo/internal/ui"
)

// Host is what the REPL needs from the command line that started it.
type Host struct {
	// Configure returns a new configuration, with the given profile keys set above all others.
	Configure func(sink event.Sink, settings map[string]string) (*agent.Config, error)
	// Undo takes back a session's last turn, and says what it did.
	Undo    func(ctx context.Context, session string, force bool) (string, error)
	Attach  []string // files for the first request
	Printer *ui.Printer
}

// screen is a way of showing the conversation. Its methods are called off the user's input loop.
type screen interface {
	event(event.Event)
	// say prints lines that are already safe for a terminal.
	say(lines ...string)
	approve(context.Context, event.PermissionRequest) loop.Approval
	status(status)
}

// status is what the status line shows.
type status struct {
	model, mode    string
	tokens, window int
	cost           *float64 // nil if unknown
	busy           bool
	commands       []agent.Command // besides the built-in ones
}

// conversation acts on what the user enters, one line at a time.
type conversation struct {
	Host
	screen   screen
	out      ui.Stream
	settings map[string]string
	inbox    *loop.Inbox
	agent    *agent.Agent // nil while there is no model
	resume   string       // the session for the next agent to be built
	leave    bool

	mu        sync.Mutex
	workspace string
	state     status
	used      llm.Usage
	cancel    context.CancelCauseFunc // of what is under way, if anything
	steerable bool                    // that is a turn
}

// Run holds a conversation on the terminal, and returns the id of its session, if it has one.
func Run(ctx context.Context, host Host) (session string, err error) {
	c := &conversation{Host: host, out: host.Printer.Out, settings: map[string]string{}, inbox: &loop.Inbox{}, state: status{cost: new(0.0)}}
	first, err := c.Configure(func(event.Event) {}, c.settings) // a wrong flag or profile is an error like any command's
	if err != nil {
		return "", err
	}
	c.workspace, c.resume = first.Workspace, first.Resume
	interrupts := make(chan os.Signal, 1)
	signal.Reset(os.Interrupt) // here it stops a turn, not the process
	signal.Notify(interrupts, os.Interrupt)
	defer close(interrupts)
	defer signal.Stop(interrupts)
	go func() {
		for range interrupts {
			c.interrupt()
		}
	}()
	if c.out.Live {
		err = runTerminal(ctx, c)
	} else {
		runPlain(ctx, c)
	}
	if c.agent != nil {
		session = c.agent.SavedID()
		c.agent.Close()
	}
	return session, errors.Join(context.Cause(ctx), err)
}

// connect builds the agent, or rebuilds it with the present settings.
func (c *conversation) connect(ctx context.Context) error {
	config, err := c.Configure(c.observe, c.settings)
	if err != nil {
		return err
	}
	config.Approver, config.Inbox, config.OmitCalls, config.Resume = c.screen.approve, c.inbox, true, c.resume
	config.SlashCommands = true
	var next *agent.Agent
	if c.agent != nil {
		next, err = c.agent.Reconfigure(ctx, config)
	} else {
		next, err = agent.New(ctx, config)
	}
	if errors.Is(err, provider.ErrNoModel) {
		return errors.New(err.Error() + "\nA key must be set before bamboo starts. For a local server, start it and type /model.")
	} else if err == nil {
		c.agent, c.resume = next, ""
		c.update(func() { c.state.commands = next.Commands() })
	}
	return err
}

// do runs one piece of work, which the user can interrupt, and shows its error.
func (c *conversation) do(ctx context.Context, work func(context.Context) error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	c.update(func() { c.cancel, c.state.busy = cancel, true })
	if err := work(ctx); err != nil {
		c.tell(ui.Red, err.Error())
	}
	c.update(func() {
		if c.cancel, c.state.busy = nil, false; c.agent != nil {
			m := c.agent.Model()
			c.state.model, c.state.mode, c.state.tokens, c.state.window = m.Name, c.agent.Profile.Permissions.Mode, c.agent.Tokens(), m.ContextWindow
		}
	})
}

func (c *conversation) update(change func()) {
	c.mu.Lock()
	change()
	state := c.state
	c.mu.Unlock()
	c.screen.status(state)
}

// interrupt stops what is under way, and reports whether anything was. What is typed while the turn
// winds down starts the next one.
func (c *conversation) interrupt() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.steerable = false; c.cancel != nil {
		c.cancel(agent.ErrInterrupted)
	}
	return c.cancel != nil
}

func (c *conversation) observe(e event.Event) {
	if used, ok := e.Body.(event.Usage); ok {
		c.update(func() {
			if e.Caller == "" {
				c.state.tokens = used.Total()
			}
			if c.used = c.used.Plus(used.Usage); used.CostUSD == nil || c.state.cost == nil {
				c.state.cost = nil
			} else {
				c.state.cost = new(*c.state.cost + *used.CostUSD)
			}
		})
	}
	if _, ok := e.Body.(event.TextDelta); !e.Aside() && (!ok || !c.agent.MayRewriteAnswer()) {
		c.screen.event(e)
	}
}

// enter acts on a line.
func (c *conversation) enter(ctx context.Context, line string) {
	c.do(ctx, func(ctx context.Context) error {
		if command, ok := strings.CutPrefix(line, "!"); ok {
			return c.runOwn(ctx, command)
		} else if known, arg := builtIn(line); known != nil {
			return c.command(ctx, known, arg)
		}
		if c.agent == nil {
			if err := c.connect(ctx); err != nil {
				return err
			}
		}
		if err := c.checkCommand(line); err != nil {
			return err
		}
		request, err := c.request(line, c.Attach)
		if err != nil {
			return err
		}
		c.Attach = nil
		c.converse(ctx, request)
		return nil
	})
}

// converse runs a turn, and another for anything that was typed too late to join it.
func (c *conversation) converse(ctx context.Context, request *llm.Message) {
	for request != nil {
		c.update(func() { c.steerable = ctx.Err() == nil })
		turn, cancel := c.agent.WithTimeout(ctx)
		result := c.agent.Run(turn, request)
		cancel()
		c.update(func() { c.steerable = false })
		if c.agent.MayRewriteAnswer() { // and so it was not streamed
			c.screen.event(event.Event{Body: event.TextDelta{Text: result.Text}})
		}
		c.screen.event(event.Event{Body: result})
		for request = c.inbox.Next(); request != nil && result.Status != event.StatusOK; request = c.inbox.Next() {
			c.tell(ui.Accent, "not sent: "+request.Text())
		}
	}
}

// steer adds a line to the turn under way, and reports whether there is one that can take it.
func (c *conversation) steer(line string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if name, _ := agent.SplitCommand(line); !c.steerable || name != "" || strings.HasPrefix(line, "!") {
		return false
	}
	request, err := c.request(line, nil)
	if err == nil {
		c.inbox.Put(request)
	}
	return err == nil
}

// request attaches each file that the line names with an @.
func (c *conversation) request(line string, attach []string) (*llm.Message, error) {
	attach = append(attach, agent.Mentions(c.workspace, line)...)
	request, err := agent.NewRequest("", attach)
	if err != nil {
		return nil, err
	}
	request.Piped = line
	return request.Message(), nil
}
