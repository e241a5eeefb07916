package agent

import (
	"context"
	"fmt"
	"time"

	"github.com/bamboo/bamboo/internal/compact"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/foreign"
	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/provider"
	"github.com/bamboo/bamboo/internal/secret"
	"github.com/bamboo/bamboo/internal/tools"
)

// Config is what an agent is made from. [Source.Load] gives one.
type Config struct {
	// Name labels the agent's events.
	Name    string
	Profile *profile.Loaded
	// Workspace is an absolute path with no links in it.
	Workspace string
	// CopyOf, if set, is the folder that the workspace is a copy of. Rules about its paths bind in the copy too.
	CopyOf string
	// BaseURL replaces the address of the named model's provider.
	BaseURL string
	// Setup is the skills, commands and other agents' settings that were found.
	Setup foreign.Setup
	// Args are the flags that would give this configuration again.
	Args []string

	Events event.Sink
	// Approver is nil if there is nobody to ask.
	Approver loop.Approver
	// Inbox, if set, carries what the user says during a turn.
	Inbox *loop.Inbox
	// SlashCommands has a request that starts with /name expanded. It is for a person's own words, not for data.
	SlashCommands bool
	// Schema, if set, is what the answer must fit.
	Schema *Schema
	// LogFile, if set, gets a line of JSON for each hook event. Stats adds metrics to the result.
	LogFile string
	Stats   bool
	// OmitCalls leaves the list of calls out of results, which is all of a run that grows without bound.
	OmitCalls bool

	// Resume is the id of a saved session to continue. It keeps its system prompt, unless NewPrompt is set.
	Resume    string
	NewPrompt bool
	// Origin marks the session as one that no person started, which --continue passes over.
	Origin string
	// NoSession saves nothing, and so leaves nothing to resume or undo.
	NoSession bool

	// Shared and Budget, if set, belong to a larger run. The caller closes the one, and the other is charged too.
	Shared *Shared
	Budget *loop.Budget
	Extensions

	noHooks   bool
	protected []string // more files that configure the run
	ceiling   *ceiling
	caller    *Toolbox // that has delegated to this agent
	depth     int      // of delegation
	first     *Config  // with which the conversation began, if it has been handed to this one
}

// Extensions are the parts of an agent that are written in Go. Each adds to the profile's, or replaces it if there can be only one.
type Extensions struct {
	Tools      tools.Set
	Hooks      []hooks.Entry
	Guardrails tools.Guardrails
	Strategy   loop.Strategy
	// Stages of compaction come before the standard ones.
	Stages []compact.Stage
	Model  *llm.Model
}

// Secrets returns the secrets that the profile names.
func (c *Config) Secrets() *secret.Set {
	secrets := &secret.Set{}
	c.addSecrets(secrets)
	return secrets
}

func (c *Config) addSecrets(secrets *secret.Set) {
	secrets.AddVariables(provider.KeyVariables(&c.Profile.Profile)...)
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
		db.DSN.AddTo(secrets)
	}
}

// Resolver finds the profile's models.
func (c *Config) Resolver(secrets *secret.Set) provider.Resolver {
	return provider.Resolver{Profile: &c.Profile.Profile, BaseURL: c.BaseURL, Secrets: secrets}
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
	return WithTimeout(ctx, c.Profile.Limits.Timeout)
}

// WithTimeout applies a time budget, of which zero is none.
func WithTimeout(ctx context.Context, budget profile.Duration) (context.Context, context.CancelFunc) {
	limit := time.Duration(budget)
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
