// Package repl is the interactive front end: Bubble Tea where the terminal can redraw, and plain
// lines where it cannot. Both drive the same conversation, which holds no agent logic.
package repl

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/compose"
	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/gate"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/provider"
	"github.com/bamboo/bamboo/internal/slash"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
)

// Host is what the REPL needs from the command line that started it.
type Host struct {
	// Load returns a new configuration, with the given profile keys set above all others.
	Load func(settings map[string]string) (*config.Config, error)
	// Options is what the flags ask of the agent. The REPL adds its own.
	Options agent.Options
	// Attach lists files for the first request.
	Attach  []string
	Printer *ui.Printer
}

// screen is a way of showing the conversation. Its methods are called off the user's input loop.
type screen interface {
	event(event.Event)
	// say prints lines that are already safe for a terminal.
	say(lines ...string)
	approve(context.Context, event.PermissionRequest) gate.Approval
	status(status)
}

// status is what the status line shows.
type status struct {
	model  string
	mode   string
	tokens int
	window int
	// cost is nil if it is unknown.
	cost *float64
	busy bool
	// commands are those besides the built-in ones.
	commands []slash.Command
}

// conversation acts on what the user enters, one line at a time.
type conversation struct {
	host      Host
	screen    screen
	out       ui.Stream
	workspace string
	charset   text.Charset
	// settings are the profile keys that the user has changed.
	settings map[string]string
	// attach lists the files that wait for the next request.
	attach []string
	inbox  *loop.Inbox
	// agent is nil while there is no model, and resume is the session for the next one to be built.
	agent  *agent.Agent
	resume string
	leave  bool

	mu    sync.Mutex
	state status
	used  llm.Usage
	// cancel stops what is under way, if anything is. Steerable is true if that is a turn.
	cancel    context.CancelCauseFunc
	steerable bool
}

// Run holds a conversation on the terminal, and returns the id of its session, if it has one.
func Run(ctx context.Context, host Host) (session string, err error) {
	// A wrong flag or profile is an error like any command's, so it is found before the screen is taken over.
	first, err := host.Load(nil)
	if err != nil {
		return "", err
	}
	c := &conversation{
		host:      host,
		out:       host.Printer.Out,
		workspace: first.Workspace,
		charset:   first.Charset(),
		settings:  map[string]string{},
		attach:    host.Attach,
		inbox:     &loop.Inbox{},
		resume:    host.Options.Resume,
		state:     status{cost: new(0.0)},
	}
	stopWatching := c.watchInterrupts()
	defer stopWatching()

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

// watchInterrupts has the interrupt signal stop a turn, and not the process.
func (c *conversation) watchInterrupts() (stop func()) {
	interrupts := make(chan os.Signal, 1)
	signal.Reset(os.Interrupt)
	signal.Notify(interrupts, os.Interrupt)
	go func() {
		for range interrupts {
			c.interrupt()
		}
	}()
	return func() {
		signal.Stop(interrupts)
		close(interrupts)
	}
}

// connect builds the agent, or gives it the present settings.
func (c *conversation) connect(ctx context.Context) error {
	loaded, err := c.host.Load(c.settings)
	if err != nil {
		return err
	}
	for _, warning := range loaded.Warnings {
		c.observe(event.Event{Agent: loaded.Name, Body: event.Warning{Message: warning}})
	}

	if c.agent == nil {
		c.agent, err = agent.New(ctx, loaded, c.agentOptions())
	} else {
		err = c.agent.Reconfigure(ctx, loaded)
	}
	if errors.Is(err, provider.ErrNoModel) {
		const advice = "A key must be set before bamboo starts. For a local server, start it and type /model."
		return fmt.Errorf("%w\n%s", err, advice)
	}
	if err != nil {
		return err
	}
	c.resume = ""
	c.update(func() { c.state.commands = slash.List(c.agent.Toolbox()) })
	return nil
}

func (c *conversation) agentOptions() agent.Options {
	options := c.host.Options
	options.Events = c.observe
	options.Approver = c.screen.approve
	options.Inbox = c.inbox
	options.Resume = c.resume
	options.SlashCommands = true
	options.OmitCalls = true
	return options
}

// requireAgent connects if an earlier attempt has failed.
func (c *conversation) requireAgent(ctx context.Context) error {
	if c.agent != nil {
		return nil
	}
	return c.connect(ctx)
}

// do runs one piece of work, which the user can interrupt, and shows its error.
func (c *conversation) do(ctx context.Context, work func(context.Context) error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	c.update(func() {
		c.cancel = cancel
		c.state.busy = true
	})

	if err := work(ctx); err != nil {
		c.tell(ui.Red, err.Error())
	}

	c.update(func() {
		c.cancel = nil
		c.state.busy = false
		if c.agent != nil {
			c.state.model = c.agent.Model().Name
			c.state.window = c.agent.Model().ContextWindow
			c.state.mode = string(c.agent.Toolbox().Rights.Mode())
			c.state.tokens = c.agent.Tokens()
		}
	})
}

// update makes a change under the lock, and redraws the status line.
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
	c.steerable = false
	if c.cancel == nil {
		return false
	}
	c.cancel(event.ErrInterrupted)
	return true
}

func (c *conversation) observe(e event.Event) {
	if used, ok := e.Body.(event.Usage); ok {
		c.update(func() { c.count(used, e.Caller != "") })
	}
	if !e.Aside() {
		c.screen.event(e)
	}
}

// count adds a reply to the totals. A sub-agent's costs money, but takes no room in this conversation.
func (c *conversation) count(used event.Usage, fromSubAgent bool) {
	if !fromSubAgent {
		c.state.tokens = used.Total()
	}
	c.used = c.used.Plus(used.Usage)
	if used.CostUSD == nil || c.state.cost == nil {
		c.state.cost = nil
	} else {
		c.state.cost = new(*c.state.cost + *used.CostUSD)
	}
}

// enter acts on a line.
func (c *conversation) enter(ctx context.Context, line string) {
	c.do(ctx, func(ctx context.Context) error {
		if own, ok := strings.CutPrefix(line, "!"); ok {
			return c.runOwn(ctx, own)
		}
		if known, argument := findBuiltIn(line); known != nil {
			return c.runBuiltIn(ctx, known, argument)
		}
		return c.send(ctx, line)
	})
}

// send makes a request of a line.
func (c *conversation) send(ctx context.Context, line string) error {
	if err := c.requireAgent(ctx); err != nil {
		return err
	}
	if err := c.checkCommand(line); err != nil {
		return err
	}
	request, err := c.newRequest(line, c.attach)
	if err != nil {
		return err
	}
	c.attach = nil

	// Anything that was typed too late to join a turn starts another.
	for request != nil {
		if result := c.runTurn(ctx, request); result.Status != event.StatusOK {
			c.dropWaiting()
		}
		request = c.inbox.Next()
	}
	return nil
}

func (c *conversation) runTurn(ctx context.Context, request *llm.Message) *event.Result {
	ctx, cancel := c.agent.WithTimeout(ctx)
	defer cancel()
	c.update(func() { c.steerable = ctx.Err() == nil })
	result := c.agent.Run(ctx, request)
	c.update(func() { c.steerable = false })
	c.screen.event(event.Event{Body: result})
	return result
}

func (c *conversation) dropWaiting() {
	for c.inbox.Waiting() {
		c.tell(ui.Accent, "not sent: "+c.inbox.Next().Text())
	}
}

// steer adds a line to the turn under way, and reports whether there is one that can take it.
func (c *conversation) steer(line string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	name, _ := slash.Split(line)
	isCommand := name != "" || strings.HasPrefix(line, "!")
	if isCommand || !c.steerable {
		return false
	}
	request, err := c.newRequest(line, nil)
	if err != nil {
		return false
	}
	c.inbox.Put(request)
	return true
}

// newRequest also attaches each file that the line names with an @.
func (c *conversation) newRequest(line string, files []string) (*llm.Message, error) {
	attached, err := compose.Attach(slices.Concat(files, compose.Mentions(c.workspace, line)), c.charset)
	if err != nil {
		return nil, err
	}
	return compose.Message(line, attached...), nil
}
