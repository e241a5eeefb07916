// Package agent wires a profile into something that runs: models, tools, prompt and loop.
package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/bamboo/bamboo/internal/compact"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
)

// Agent is one conversation. Close it when done.
type Agent struct {
	*Toolbox
	loop     *loop.Loop
	history  *loop.History
	strategy loop.Strategy
	stepping *turn
	session
}

// New builds an agent. It calls no model.
func New(ctx context.Context, c *Config) (*Agent, error) { return open(ctx, c, nil) }

// open builds an agent for a new conversation, a saved one, or that of from.
func open(ctx context.Context, c *Config, from *Agent) (*Agent, error) {
	a, err := newAgent(ctx, c, from)
	if err != nil {
		return nil, err
	}
	if len(a.holder) == 0 {
		a.offerTools()
	} else if err := a.findHolder(ctx); err != nil {
		a.abandon(from)
		return nil, err
	}
	return a, nil
}

// newAgent builds all but the prompt. It takes over the conversation of from, if that is not nil.
func newAgent(ctx context.Context, c *Config, from *Agent) (*Agent, error) {
	var before *Toolbox
	if from != nil {
		c.Resume, before = from.id, from.Toolbox
	}
	box, err := newToolbox(c, before)
	if err != nil {
		return nil, err
	}
	a := &Agent{Toolbox: box, strategy: c.Strategy}
	if a.strategy == nil {
		a.strategy = map[string]loop.Strategy{"react": loop.ReAct, "plan": loop.Plan}[c.Profile.Strategy]
	}
	if err = cmp.Or(a.requireSandbox(), a.openSession(from)); err == nil {
		err = a.connect(ctx)
	}
	if err == nil {
		err = a.StartServers(ctx, "")
	}
	if err != nil {
		a.abandon(from)
		return nil, cmp.Or[error](context.Cause(ctx), event.UsageError{Err: err})
	}
	return a, nil
}

// abandon closes an agent that could not be completed, leaving to from what was from's.
func (a *Agent) abandon(from *Agent) {
	if from != nil {
		a.closeOwn()
	} else {
		a.Close()
	}
}

// Close ends the agent's processes and releases its session. It may be called again.
func (a *Agent) Close() {
	if a.undo != nil { // there has been a turn
		a.undo = nil
		a.gate.Hooks.Fire(context.Background(), hooks.Input{Event: hooks.Closing})
	}
	a.Toolbox.Close()
	a.journal.Close()
}

func (a *Agent) findModels(ctx context.Context) ([]*llm.Model, error) {
	if a.Extensions.Model != nil {
		return []*llm.Model{new(*a.Extensions.Model)}, nil
	}
	resolver := a.Resolver(a.secrets)
	if a.saved != nil {
		resolver.Previous = a.saved.Model
	}
	return a.shared.find(ctx, resolver)
}

func (a *Agent) connect(ctx context.Context) error {
	p, box := a.Profile, a.Toolbox
	models, err := a.findModels(ctx)
	if err != nil {
		return err
	}
	for _, m := range models {
		if a.budget.LimitsCost() && m.Price == nil {
			return fmt.Errorf("a cost limit needs the price of %s, which is not known; set models.%[1]s.price in a profile, or use --max-total-tokens", m.Name)
		}
	}
	a.fitOutput(models[0].ContextWindow)
	asker := &loop.Asker{
		Models: models, MaxTokens: p.MaxTokens, Retries: p.Limits.Retries, Budget: a.budget, Throttle: &a.shared.throttle, Emit: a.emit,
		Options: llm.Options{Thinking: llm.Level(p.Thinking), Temperature: p.Temperature, Cache: llm.Cache(p.Cache), CacheKey: a.id},
	}
	if a.Schema != nil {
		asker.Options.Format = a.Schema.source
	}
	a.loop = &loop.Loop{
		Asker: asker, Gate: a.gate, Budget: a.budget, Emit: a.emit, Inbox: cmp.Or(a.Inbox, &loop.Inbox{}), MaxIterations: p.Limits.Iterations,
		Stages: slices.Concat(a.Stages, compact.Stages()), Restore: box.restore,
		AfterCalls: func() error {
			if h := box.handingOver.Swap(nil); h != nil {
				return h
			}
			return nil
		},
	}
	return nil
}

// MayRewriteAnswer reports whether a hook could change or discard what the model says.
func (a *Agent) MayRewriteAnswer() bool {
	return a.gate.Hooks.Judges(hooks.Decide) || a.gate.Hooks.Judges(hooks.PostModel)
}
