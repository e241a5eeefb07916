// Package agent wires a profile into something that runs: models, tools, prompt and loop.
package agent

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/bamboo/bamboo/internal/mcp"
	"github.com/bamboo/bamboo/internal/setup"

	"github.com/bamboo/bamboo/internal/compact"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/provider"
	"github.com/bamboo/bamboo/internal/secret"
	"github.com/bamboo/bamboo/internal/tools"
)

// Config is what an agent is made from.
type Config struct {
	// Name labels the agent's events.
	Name    string
	Profile *profile.Profile
	// Workspace is an absolute path with no links in it.
	Workspace string
	// BaseURL replaces the address of the named model's provider.
	BaseURL string
	// Setup is the skills, commands and other agents' settings that were found.
	Setup setup.Setup
	// SlashCommands has a request that starts with /name expanded. It is for a person's own words, not for data.
	SlashCommands bool
	// Pool, if set, holds MCP servers that outlive the agent.
	Pool *mcp.Pool
	// Schema, if set, is what the answer must fit.
	Schema *Schema
	Events event.Sink
	// Approver is nil if there is nobody to ask.
	Approver loop.Approver
	// Inbox, if set, carries what the user says during a turn.
	Inbox *loop.Inbox
	// Hooks and Guardrails are written in Go, and follow the profile's.
	Hooks      []hooks.Entry
	Guardrails tools.Guardrails
	// LogFile, if set, gets a line of JSON for each hook event. Stats adds metrics to the result.
	LogFile string
	Stats   bool
	// Resume is the id of a saved session to continue. It keeps its system prompt, unless NewPrompt is set.
	Resume    string
	NewPrompt bool
	// Origin marks the session as one that no person started, which --continue passes over.
	Origin string
	// NoSession saves nothing, and so leaves nothing to resume or undo.
	NoSession bool
	// OmitCalls leaves the list of calls out of results, which is all of a run that grows without bound.
	OmitCalls bool
	// Files are those that the profile was read from, and Args the flags that would give it again.
	Files, Args []string

	ceiling *ceiling
}

// Secrets returns the secrets that the profile names.
func (c *Config) Secrets() *secret.Set {
	var secrets secret.Set
	secrets.AddVariables(provider.KeyVariables(c.Profile)...)
	secrets.AddVariables(c.Profile.Secrets...)
	for _, p := range c.Profile.Providers {
		for name, value := range p.Headers {
			secrets.AddHeader(name, string(value))
		}
	}
	for _, endpoint := range c.Profile.Tools.HTTP.Endpoints {
		secrets.Add(string(endpoint.URL))
		secrets.AddPrivateHeaders(profile.Reveal(endpoint.Headers))
	}
	for _, server := range c.Profile.MCPServers {
		secrets.Add(string(server.OAuth.ClientSecret))
		for name, value := range server.Headers {
			secrets.AddHeader(name, string(value))
		}
		for name, value := range server.Env {
			if secret.Suggested(name) {
				secrets.Add(string(value))
			}
		}
	}
	for _, db := range c.Profile.Databases {
		db.DSN.AddTo(&secrets)
	}
	return &secrets
}

// Resolver finds the profile's models.
func (c *Config) Resolver(secrets *secret.Set) provider.Resolver {
	return provider.Resolver{Profile: c.Profile, BaseURL: c.BaseURL, Secrets: secrets}
}

// Check reports what is wrong with the profile, short of anything that needs a key or a server.
func (c *Config) Check() error {
	for _, name := range []string{c.Profile.Model, c.Profile.FallbackModel} {
		if _, _, err := c.Resolver(nil).Parse(name); name != "" && err != nil {
			return event.UsageError{Err: err}
		}
	}
	box, err := NewToolbox(c)
	if err == nil {
		box.Close()
	}
	return err
}

// WithTimeout applies the profile's time budget to ctx.
func (c *Config) WithTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	limit := time.Duration(c.Profile.Limits.Timeout)
	if limit == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, limit, &event.Stop{
		Reason: event.ReasonTimeout, Message: fmt.Sprintf("stopped at the time limit of %s; raise --timeout", limit),
	})
}

// Once runs one request in an agent of its own, within the time budget.
func (c *Config) Once(ctx context.Context, request *llm.Message) *event.Result {
	ctx, cancel := c.WithTimeout(ctx)
	defer cancel()
	a, err := New(ctx, c)
	if err != nil {
		return event.NewResult(err)
	}
	defer a.Close()
	return a.Run(ctx, request)
}

// Agent is one conversation. Close it when done.
type Agent struct {
	*Toolbox
	loop     *loop.Loop
	history  *loop.History
	strategy loop.Strategy
	session
}

// New builds an agent. It calls no model.
func New(ctx context.Context, c *Config) (*Agent, error) { return newAgent(ctx, c, nil, findModels) }

func findModels(ctx context.Context, a *Agent) ([]*llm.Model, error) {
	resolver := a.Resolver(a.secrets)
	if a.saved != nil {
		resolver.Previous = a.saved.Model
	}
	return resolver.Models(ctx)
}

// newAgent builds an agent that takes over the conversation of from, if that is not nil.
func newAgent(ctx context.Context, c *Config, from *Agent, find func(context.Context, *Agent) ([]*llm.Model, error)) (*Agent, error) {
	if from != nil {
		c.Resume = from.id
	}
	box, err := NewToolbox(c)
	if err != nil {
		return nil, err
	}
	a := &Agent{Toolbox: box, strategy: loop.ReAct}
	if from != nil {
		a.pool, a.standing = from.pool, from.standing
	}
	if c.Profile.Strategy == "plan" {
		a.strategy = loop.Plan
	}
	var models []*llm.Model
	if err = cmp.Or(a.requireSandbox(), a.openSession(from)); err == nil {
		models, err = find(ctx, a)
	}
	if err == nil {
		err = a.connect(models)
	}
	if err == nil {
		err = a.StartServers(ctx, "")
	}
	if err != nil {
		if from != nil {
			a.disown() // they stay with from
		}
		a.Close()
		return nil, cmp.Or[error](context.Cause(ctx), event.UsageError{Err: err})
	}
	a.offerTools()
	return a, nil
}

// disown lets go of what passes from one agent to the next in a conversation.
func (a *Agent) disown() { a.journal, a.pool, a.undo = nil, &mcp.Pool{}, nil }

// Close ends the agent's processes and releases its session. It may be called again.
func (a *Agent) Close() {
	if a.undo != nil { // there has been a turn
		a.undo = nil
		a.gate.Hooks.Fire(context.Background(), hooks.Input{Event: hooks.Closing})
	}
	a.Toolbox.Close()
	a.journal.Close()
}

func (a *Agent) connect(models []*llm.Model) error {
	p := a.Profile
	for _, m := range models {
		if p.Limits.CostUSD > 0 && m.Price == nil {
			return fmt.Errorf("a cost limit needs the price of %s, which is not known; set models.%[1]s.price in a profile, or use --max-total-tokens", m.Name)
		}
	}
	a.fitOutput(models[0].ContextWindow)
	budget := &loop.Budget{MaxCost: p.Limits.CostUSD, MaxTokens: p.Limits.TotalTokens}
	asker := &loop.Asker{
		Models: models, MaxTokens: p.MaxTokens, Retries: p.Limits.Retries, Budget: budget, Emit: a.emit,
		Options: llm.Options{Thinking: llm.Level(p.Thinking), Temperature: p.Temperature, Cache: llm.Cache(p.Cache), CacheKey: a.id},
	}
	if a.Schema != nil {
		asker.Options.Format = a.Schema.source
	}
	a.loop = &loop.Loop{Asker: asker, Gate: a.gate, Budget: budget, Emit: a.emit, Inbox: cmp.Or(a.Inbox, &loop.Inbox{}), Stages: compact.Stages(), MaxIterations: p.Limits.Iterations}
	a.loop.Restore = func(messages []*llm.Message, tokens int) (missing []string) {
		for _, instructions := range a.standing.missingFrom(messages, tokens) {
			missing = append(missing, a.hide("file_read", instructions))
		}
		return missing
	}
	return nil
}

// MayRewriteAnswer reports whether a hook could change or discard what the model says.
func (a *Agent) MayRewriteAnswer() bool {
	return a.gate.Hooks.Judges(hooks.Decide) || a.gate.Hooks.Judges(hooks.PostModel)
}
