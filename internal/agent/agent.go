// Package agent holds a conversation: its turns, the checks on each answer, delegation and handoff.
//
// An [Agent] owns what belongs to the conversation, which is its history, its journal and its budget.
// What belongs to whoever is speaking, which is a configuration with its tools and models, is a role.
package agent

import (
	"cmp"
	"context"

	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/snapshot"
	"github.com/bamboo/bamboo/internal/toolbox"
	"github.com/bamboo/bamboo/internal/undo"
)

// Agent is one conversation. Close it when done.
type Agent struct {
	options Options
	// first is the configuration that the conversation began with, and role is who holds it now.
	first *config.Config
	role  *role

	session   session
	history   *loop.History
	inbox     *loop.Inbox
	budget    *loop.Budget
	events    *eventStream
	reminders *toolbox.Reminders
	// metrics is nil unless it was asked for.
	metrics *hooks.Metrics
	shared  *Shared
	// authorship knows which files the conversation has made since this agent took it up.
	authorship undo.Authorship
	// lookahead is nil unless a snapshot has been begun ahead of its time.
	lookahead *snapshot.Lookahead

	planning bool

	// turn is nil between turns.
	turn  *turn
	watch *watch
	spans turnSpans
}

// New builds an agent, and starts its MCP servers. It calls no model.
func New(ctx context.Context, c *config.Config, options Options) (*Agent, error) {
	a, err := prepareInTime(ctx, c, options)
	if err == nil {
		err = a.startInTime(ctx)
	}
	if err != nil {
		traceFailedStart(ctx, c, options, err)
		return nil, err
	}
	return a, nil
}

// Once runs one request in an agent of its own, within that agent's time budget.
func Once(ctx context.Context, c *config.Config, options Options, request *llm.Message) *event.Result {
	result, _ := once(ctx, c, options, request)
	return result
}

// once also returns the error that ended the turn, which the result has only as words.
func once(ctx context.Context, c *config.Config, options Options, request *llm.Message) (*event.Result, error) {
	a, err := prepareInTime(ctx, c, options)
	if err != nil {
		traceFailedStart(ctx, c, options, err)
		return event.NewResult(err), err
	}
	ctx, cancel := a.WithTimeout(ctx)
	defer cancel()

	if err := a.startInTime(ctx); err != nil {
		traceFailedStart(ctx, c, options, err)
		return event.NewResult(err), err
	}
	defer a.Close()
	if err := a.reachRequiredToGoOn(ctx); err != nil {
		traceFailedStart(ctx, c, options, err)
		return event.NewResult(err), err
	}
	result, err := a.run(ctx, request)
	a.Finish(ctx, result)
	if lacksDependency(err) { // The tasks that follow can then find out before they pay a model.
		a.shared.reached.Forget()
	}
	return result, err
}

// OpenToolbox returns the tools that an agent would have, behind their gate, for a caller that needs
// no model. It starts nothing. Call done afterwards.
func OpenToolbox(c *config.Config, options Options) (box *toolbox.Toolbox, done func(), err error) {
	a, err := prepare(c, options)
	if err != nil {
		return nil, nil, err
	}
	return a.role.toolbox, a.Close, nil
}

// Check reports what is wrong with a configuration, short of anything that needs a key or a server.
func Check(c *config.Config, options Options) error {
	if err := c.CheckModels(); err != nil {
		return err
	}
	_, done, err := OpenToolbox(c, options)
	if err != nil {
		return err
	}
	done()
	return nil
}

// prepare builds as much of an agent as needs no model, server or session.
func prepare(c *config.Config, options Options) (*Agent, error) {
	a := &Agent{
		options:   options,
		first:     c,
		session:   session{id: cmp.Or(options.Resume, journal.NewID())},
		inbox:     cmp.Or(options.Inbox, &loop.Inbox{}),
		reminders: &toolbox.Reminders{},
		shared:    cmp.Or(options.Shared, NewShared(c.Workspace)),
		watch:     newWatch(),
	}
	if err := a.checkPausing(); err != nil {
		return nil, err
	}
	a.events = &eventStream{sink: a.watch.observe(options.Events), secrets: &a.shared.secrets}
	if options.Stats {
		a.metrics = &hooks.Metrics{}
	}

	first, err := a.newRole(c)
	if err != nil {
		return nil, err
	}
	a.role = first
	limits := first.toolbox.Rights.Limits
	a.budget = &loop.Budget{MaxCost: limits.CostUSD, MaxTokens: limits.TotalTokens, Whole: options.Budget}
	return a, nil
}

// start opens a new conversation, or takes up a saved one with the agent that last held it.
func (a *Agent) start(ctx context.Context) error {
	if a.options.Resume != "" {
		if err := a.resume(); err != nil {
			return event.UsageError{Err: err}
		}
	}
	if len(a.session.holder) > 0 {
		return a.Reconfigure(ctx, a.first)
	}
	if err := a.connect(ctx, a.role); err != nil {
		return err
	}

	if a.history != nil {
		a.role.toolbox.Rejoin(a.history.Tools)
		return nil
	}
	system, offered := a.role.introduce()
	a.history = &loop.History{System: system, Tools: offered, Journal: a.session.journal}
	return nil
}

// WithTimeout applies the agent's time budget to ctx.
func (a *Agent) WithTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return loop.WithTimeoutSince(ctx, a.options.Begun(), a.role.toolbox.Rights.Limits.Timeout)
}

// Close ends the agent's processes and releases its session. It may be called again.
func (a *Agent) Close() {
	if !a.watch.closesInBackground() {
		a.release()
	}
}

func (a *Agent) release() {
	if a.session.hadTurn {
		a.session.hadTurn = false
		a.role.hooks().Fire(a.spans.inTurn(a.watch.lifetime), hooks.Input{Event: hooks.Closing})
	}
	a.lookahead.Close()
	a.role.toolbox.Close()
	if a.options.Shared == nil {
		a.shared.Close()
	}
	a.session.journal.Close()
}
