package bamboo

import (
	"context"
	"errors"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/gate"
	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/tools"
)

// Option configures an agent. Of two that set the same thing, the later wins.
type Option func(*settings)

// settings is what the options add up to.
type settings struct {
	source     config.Source
	extensions agent.Extensions
	// builtInTools is nil for the profile's.
	builtInTools []string
	servers      map[string]profile.MCPServer
	approver     gate.Approver
	input        <-chan string
	events       *eventChannel
	// saveSession is true if the conversation is saved, under the id in resume if that is not empty.
	saveSession bool
	resume      string
	// faults are those of the options themselves.
	faults []error
}

func collect(options []Option) *settings {
	s := &settings{servers: map[string]profile.MCPServer{}, events: &eventChannel{}}
	for _, option := range options {
		option(s)
	}
	return s
}

// load returns the configuration, and sends the warnings about it.
func (s *settings) load() (*config.Config, error) {
	if err := errors.Join(s.faults...); err != nil {
		return nil, err
	}
	source := s.source
	source.Adjust = s.offerAdditions
	c, err := source.Load()
	if err != nil {
		return nil, err
	}
	for _, warning := range c.Warnings {
		s.events.send(Event{Agent: c.Name, Body: Warning{Message: warning}})
	}
	return c, nil
}

// offerAdditions puts the program's own tools and servers past the profile's filter, since what it adds,
// it means to offer.
func (s *settings) offerAdditions(p *profile.Profile) {
	builtIn := p.Tools.Allowed
	if s.builtInTools != nil {
		builtIn = s.builtInTools
	}
	allowed := []string{} // A nil list would allow everything.
	allowed = append(allowed, builtIn...)
	allowed = append(allowed, s.extensions.Tools.Names()...)
	for name, server := range s.servers {
		allowed = append(allowed, tools.MCPPrefix+name)
		p.MCPServers[name] = server
	}
	p.Tools.Allowed = allowed
}

func (s *settings) agentOptions() agent.Options {
	return agent.Options{
		Events:     s.events.send,
		Approver:   s.approver,
		NoSession:  !s.saveSession,
		Resume:     s.resume,
		Extensions: s.extensions,
	}
}

// WithProfile names a profile, or gives the path of its file. The default is coder. The user's and the
// project's config apply as they do on the command line, and BAMBOO_* variables do not.
func WithProfile(nameOrFile string) Option {
	return func(s *settings) { s.source.Profile = nameOrFile }
}

// WithWorkspace sets the folder to work in. The default is the current one.
func WithWorkspace(dir string) Option { return func(s *settings) { s.source.Workspace = dir } }

// WithModel sets the model, as PROVIDER/ID.
func WithModel(name string) Option { return Set("model", name) }

// WithGoal has a judge confirm the goal before a turn is ok. Set("judge", "true") makes each request the goal,
// and Set("judge_model", name) gives the judge a model of its own.
func WithGoal(goal string) Option { return Set("goal", goal) }

// Set gives a profile key a value as a flag would, such as Set("limits.cost_usd", "2") or
// Set("permissions.allow", "shell(rm *.tmp)", "mcp__files").
func Set(key string, values ...string) Option {
	return func(s *settings) {
		override := profile.Override{Source: key, Key: key, Values: values, List: len(values) != 1}
		s.source.Overrides = append(s.source.Overrides, override)
	}
}

// WithBuiltInTools offers just these of bamboo's own tools, by name or glob. With none, it offers none.
func WithBuiltInTools(names ...string) Option {
	return func(s *settings) { s.builtInTools = append([]string{}, names...) }
}

// MCPServer is a program to run, or else the URL of a remote server.
type MCPServer struct {
	Command string
	Args    []string
	Env     map[string]string
	URL     string
	Headers map[string]string
}

// WithMCPServer adds a server, which must start. Its tools ask unless a rule allows them.
func WithMCPServer(name string, server MCPServer) Option {
	own := profile.MCPServer{
		Required: true,
		Command:  profile.Expanded(server.Command),
		URL:      profile.URL(server.URL),
		Env:      map[string]profile.Expanded{},
		Headers:  map[string]profile.Secret{},
	}
	for _, arg := range server.Args {
		own.Args = append(own.Args, profile.Expanded(arg))
	}
	for name, value := range server.Env {
		own.Env[name] = profile.Expanded(value)
	}
	for name, value := range server.Headers {
		own.Headers[name] = profile.Secret(value)
	}
	return func(s *settings) { s.servers[name] = own }
}

// WithTools adds tools of your own.
func WithTools(all ...Tool) Option {
	return func(s *settings) {
		for _, tool := range all {
			if tool.err != nil {
				s.faults = append(s.faults, tool.err)
				continue
			}
			s.extensions.Tools = append(s.extensions.Tools, tool.inner)
		}
	}
}

// WithHook runs a function at an event, such as "preToolUse". It may be called for several calls at
// once. An error from it counts as a hook's crash, and so blocks whatever the event guards.
func WithHook(event string, hook func(context.Context, *HookInput) (HookOutput, error)) Option {
	return func(s *settings) {
		parsed, err := hooks.ParseEvent(event)
		if err != nil {
			s.faults = append(s.faults, err)
			return
		}
		entry := hooks.Entry{Hook: hooks.Func(hook), Name: "func", Event: parsed}
		s.extensions.Hooks = append(s.extensions.Hooks, entry)
	}
}

// WithGuardrail passes each string that goes into a tool, with the stage "input", and each result, with
// "output", through a function. It returns the text to use, or an error that ends the run.
func WithGuardrail(check func(tool, stage, text string) (string, error)) Option {
	guardrail := func(tool string, stage tools.Stage, text string) (string, error) {
		return check(tool, string(stage), text)
	}
	return func(s *settings) { s.extensions.Guardrails = append(s.extensions.Guardrails, guardrail) }
}

// WithApprover has a function decide the calls that the policy asks about, one at a time.
// Without one they are denied.
func WithApprover(allow func(context.Context, PermissionRequest) bool) Option {
	return func(s *settings) {
		s.approver = func(ctx context.Context, request PermissionRequest) gate.Approval {
			return gate.Approval{Allow: allow(ctx, request)}
		}
	}
}

// Turn is the work on one prompt, as a strategy directs it.
type Turn struct{ inner *loop.Turn }

// Step asks the model once and runs its calls, and reports whether it has answered.
func (t Turn) Step(ctx context.Context) (done bool, err error) { return t.inner.Advance(ctx) }

// Run takes steps until the model has answered.
func (t Turn) Run(ctx context.Context) error { return t.inner.Run(ctx) }

// Tell adds a message in the user's place.
func (t Turn) Tell(text string) error { return t.inner.Tell(text) }

// Answer is the text of the latest reply.
func (t Turn) Answer() string { return t.inner.Answer }

// WithStrategy decides how the steps of a turn follow one another. It must return any error that the
// turn gives it.
func WithStrategy(strategy func(context.Context, Turn) error) Option {
	return func(s *settings) {
		s.extensions.Strategy = func(ctx context.Context, turn *loop.Turn) error {
			return strategy(ctx, Turn{inner: turn})
		}
	}
}

// WithCompaction adds a way of making room, which is tried before the standard ones. It gets the
// conversation and the number of tokens to reach, and returns a smaller one without changing any message.
// Each call must stay with its result.
func WithCompaction(
	name string, shrink func(ctx context.Context, messages []*Message, tokens int) ([]*Message, error),
) Option {
	return func(s *settings) {
		s.extensions.Stages = append(s.extensions.Stages, compactionStage{name: name, shrink: shrink})
	}
}

// WithClient uses your own model, which has a name and a context window of so many tokens.
func WithClient(name string, contextWindow int, client Client) Option {
	return func(s *settings) {
		if client == nil || contextWindow < 256 {
			s.faults = append(s.faults,
				errors.New("WithClient needs a client, and a context window of at least 256 tokens"))
			return
		}
		s.extensions.Model = &llm.Model{Name: name, Client: client, Info: llm.Info{ContextWindow: contextWindow}}
	}
}

// WithInput gives a channel of prompts. One that comes during a turn joins it at the next step, and
// [Agent.Serve] starts a turn for any other.
func WithInput(prompts <-chan string) Option { return func(s *settings) { s.input = prompts } }

// WithEvents sends each event to a channel, the last of a turn being its [*Result]. The agent waits for
// the channel, so none is dropped; read it from the start, as New may send warnings. It is never closed.
// Once the context of a call has ended, an event that nobody takes within two seconds is dropped, and so
// are the rest of that call's.
func WithEvents(events chan<- Event) Option { return func(s *settings) { s.events.to = events } }

// WithSession saves the conversation as the command does. An id continues that session, and an empty one
// starts a new one.
func WithSession(id string) Option {
	return func(s *settings) {
		s.saveSession = true
		s.resume = id
	}
}
