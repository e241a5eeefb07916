package repl

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/gate"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/provider"
	"github.com/bamboo/bamboo/internal/slash"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/toolbox"
	"github.com/bamboo/bamboo/internal/ui"
)

// conversation acts on what the user enters, one line at a time.
type conversation struct {
	host      Host
	screen    screen
	out       ui.Stream
	workspace string
	charset   text.Charset

	queue *lineQueue
	inbox *loop.Inbox
	// jobsChanged wakes the watcher of background jobs.
	jobsChanged chan struct{}

	// These belong to the goroutine that takes the lines from the queue.

	// settings are the profile keys that the user has changed.
	settings map[string]string
	// files and remarks wait to go with the next request.
	files   []string
	remarks []llm.Part
	// agent is nil while there is no model, and resume is the session for the next one to be built.
	agent  *agent.Agent
	resume string
	leave  bool

	mu    sync.Mutex
	state status
	// cancel stops what is under way, if anything is. Steerable is true if that is a turn, and has not been stopped.
	cancel    context.CancelCauseFunc
	steerable bool
	// sent has the request behind each message in the inbox.
	sent map[*llm.Message]request
	// toolbox is the agent's, for other goroutines.
	toolbox *toolbox.Toolbox
}

// status is what the screen shows of the conversation.
type status struct {
	model    string
	mode     string
	planning bool
	tokens   int
	window   int
	spent    journal.Spend
	jobs     int

	busy bool
	// lacksModel is true if the last attempt to connect has found none.
	lacksModel bool
	// commands are those besides the built-in ones.
	commands []slash.Command
}

func newConversation(host Host, first *config.Config) *conversation {
	c := &conversation{
		host:        host,
		out:         host.Printer.Out,
		workspace:   first.Workspace,
		charset:     first.Charset(),
		queue:       newLineQueue(),
		jobsChanged: make(chan struct{}, 1),
		settings:    map[string]string{},
		files:       host.Attach,
		resume:      host.Options.Resume,
		sent:        map[*llm.Message]request{},
	}
	c.inbox = &loop.Inbox{Joined: c.echoJoined}
	if host.Request != "" {
		c.queue.push(host.Request)
	}
	return c
}

// hold enters the queued lines until the user leaves, the input ends or ctx does. It calls idle before each.
func (c *conversation) hold(ctx context.Context, idle func()) {
	ctx, cancel := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() { c.watchJobs(ctx) })
	defer watching.Wait()
	defer cancel()

	c.do(ctx, c.open)
	if c.host.PickSession {
		c.do(ctx, func(ctx context.Context) error { return c.reopen(ctx, "") })
	}
	for !c.leave {
		idle()
		line, ok := c.queue.next(ctx)
		if !ok {
			return
		}
		c.screen.echo(line)
		c.do(ctx, func(ctx context.Context) error { return c.enter(ctx, line) })
	}
}

// enter acts on a line.
func (c *conversation) enter(ctx context.Context, line string) error {
	if own, ok := strings.CutPrefix(line, "!"); ok {
		return c.enterOwn(ctx, own)
	}
	if known, argument := findBuiltIn(line, c.status().commands); known != nil {
		return c.runBuiltIn(ctx, known, argument)
	}
	return c.send(ctx, line)
}

// connect builds the agent, or gives it the present settings.
func (c *conversation) connect(ctx context.Context) error {
	loaded, err := c.host.Load(c.settings)
	if err != nil {
		return err
	}
	for _, warning := range loaded.Warnings {
		c.warn(warning)
	}

	if c.agent == nil {
		c.agent, err = agent.New(ctx, loaded, c.agentOptions())
	} else {
		err = c.agent.Reconfigure(ctx, loaded)
	}
	c.update(func() { c.state.lacksModel = errors.Is(err, provider.ErrNoModel) })
	if err != nil {
		return err
	}
	c.update(func() { c.state.commands = slash.List(c.agent.Toolbox()) })
	c.resume = ""
	return nil
}

// open is [conversation.connect], and then shows what was said in a session that it has resumed.
func (c *conversation) open(ctx context.Context) error {
	session := c.resume
	if err := c.connect(ctx); err != nil {
		return err
	}
	if session != "" {
		c.retell(session)
	}
	return nil
}

func (c *conversation) agentOptions() agent.Options {
	options := c.host.Options
	options.Events = c.observe
	options.Approver = c.approve
	options.Inbox = c.inbox
	options.Resume = c.resume
	options.Live = c.out.Live
	options.SlashCommands = true
	options.OmitCalls = true
	return options
}

// requireAgent connects if an earlier attempt has failed.
func (c *conversation) requireAgent(ctx context.Context) error {
	if c.agent != nil {
		return nil
	}
	return c.open(ctx)
}

// do runs one piece of work, which the user can interrupt, and shows its error.
func (c *conversation) do(ctx context.Context, work func(context.Context) error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	c.update(func() {
		c.cancel = cancel
		c.state.busy = true
	})

	err := work(ctx)
	switch {
	case errors.Is(err, provider.ErrNoModel):
		c.offerLogin(err)
	case err != nil:
		c.tell(ui.Red, err.Error())
	}

	c.readAgent()
	c.update(func() {
		c.cancel = nil
		c.state.busy = false
	})
}

// readAgent brings the status up to date with the agent. It must not be called during a turn.
func (c *conversation) readAgent() {
	if c.agent == nil {
		return
	}
	c.update(func() {
		c.state.model = c.agent.Model().Name
		c.state.window = c.agent.Model().ContextWindow
		c.state.mode = string(c.agent.Toolbox().Rights.Mode())
		c.state.tokens = c.agent.Tokens()
	})
	c.lookForJobs()
}

// update makes a change under the lock, and has the screen show it.
func (c *conversation) update(change func()) {
	c.mu.Lock()
	change()
	c.mu.Unlock()
	c.screen.refresh()
}

func (c *conversation) status() status {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.state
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
	switch body := e.Body.(type) {
	case event.Usage:
		c.update(func() { c.count(body, e.Caller != "") })
	case event.ToolEnd:
		c.lookForJobs()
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
	reply := journal.Record{Usage: &used.Usage, CostUSD: used.CostUSD}
	c.state.spent = c.state.spent.Plus(reply.Spend())
}

// approve asks about a call, and records the answer on the screen.
func (c *conversation) approve(ctx context.Context, request event.PermissionRequest) gate.Approval {
	answer := c.screen.ask(ctx, c.out.Permission(request))
	if !answer.Unanswered {
		c.screen.say(c.out.DescribeAnswer(request, answer))
	}
	return answer
}

// tell shows a message from anywhere, broken between its words.
func (c *conversation) tell(style ui.Style, message string) {
	painted := c.out.Paint(style, strings.TrimRight(text.Printable(message), "\n"))
	if !c.out.Live {
		c.screen.say(painted)
		return
	}
	c.screen.say(ui.Wrap(painted, c.out.Width()-1)...)
}

// showOutput shows what a command has printed, with each line whole.
func (c *conversation) showOutput(output string) {
	c.screen.say(strings.TrimRight(text.Printable(output), "\n"))
}

func (c *conversation) warn(message string) {
	c.screen.event(event.Event{Body: event.Warning{Message: message}})
}
