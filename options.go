package bamboo

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/tools"
)

// Option configures an agent. Of two that set the same thing, the later wins.
type Option func(*settings)

type settings struct {
	source agent.Source
	agent.Extensions
	builtIn []string // nil for the profile's
	servers map[string]profile.MCPServer
	approve loop.Approver
	input   <-chan string
	events  chan<- Event
	session *string // nil to save nothing
	err     error
}

func collect(options []Option) *settings {
	s := &settings{servers: map[string]profile.MCPServer{}}
	for _, option := range options {
		option(s)
	}
	return s
}

func (s *settings) load() (*agent.Config, error) {
	if s.err != nil {
		return nil, s.err
	}
	c, err := s.source.Load(func(e Event) {
		if s.events != nil {
			s.events <- e
		}
	})
	if err != nil {
		return nil, err
	}
	if c.Extensions, c.Approver, c.NoSession = s.Extensions, s.approve, s.session == nil; s.session != nil {
		c.Resume = *s.session
	}
	c.Profile.Change(func(p *profile.Profile) {
		if s.builtIn != nil {
			p.Tools.Allowed = slices.Clone(s.builtIn)
		}
		p.Tools.Allowed = slices.Concat([]string{}, p.Tools.Allowed, s.Tools.Names()) // what the program adds, it means to offer
		for name := range s.servers {
			p.Tools.Allowed = append(p.Tools.Allowed, tools.MCPPrefix+name)
		}
		maps.Copy(p.MCPServers, s.servers)
	})
	return c, nil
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

// Set gives a profile key a value as a flag would, such as Set("limits.cost_usd", "2") or
// Set("permissions.allow", "shell(rm *.tmp)", "mcp__files").
func Set(key string, values ...string) Option {
	return func(s *settings) {
		s.source.Overrides = append(s.source.Overrides, profile.Override{Source: key, Key: key, Values: values, List: len(values) != 1})
	}
}

// WithBuiltInTools offers just these of bamboo's own tools, by name or glob. With none, it offers none.
func WithBuiltInTools(names ...string) Option {
	return func(s *settings) { s.builtIn = append([]string{}, names...) }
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
	own := profile.MCPServer{Required: true, Command: profile.Expanded(server.Command), URL: profile.URL(server.URL), Env: map[string]profile.Expanded{}, Headers: map[string]profile.Secret{}}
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
		for _, t := range all {
			if s.err = errors.Join(s.err, t.err); t.err == nil {
				s.Tools = append(s.Tools, t.inner)
			}
		}
	}
}

// WithHook runs a function at an event, such as "preToolUse". It may be called for several calls at
// once. An error from it counts as a hook's crash, and so blocks whatever the event guards.
func WithHook(event string, hook func(context.Context, *HookInput) (HookOutput, error)) Option {
	return func(s *settings) {
		parsed, err := hooks.ParseEvent(event)
		s.Hooks, s.err = append(s.Hooks, hooks.Entry{Hook: hooks.Func(hook), Name: "func", Event: parsed}), errors.Join(s.err, err)
	}
}

// WithGuardrail passes each string that goes into a tool, with the stage "input", and each result, with
// "output", through a function. It returns the text to use, or an error that ends the run.
func WithGuardrail(check func(tool, stage, text string) (string, error)) Option {
	return func(s *settings) {
		s.Guardrails = append(s.Guardrails, func(tool string, stage tools.Stage, text string) (string, error) {
			return check(tool, string(stage), text)
		})
	}
}

// WithApprover has a function decide the calls that the policy asks about, one at a time. Without one they are denied.
func WithApprover(allow func(context.Context, PermissionRequest) bool) Option {
	return func(s *settings) {
		s.approve = func(ctx context.Context, r PermissionRequest) loop.Approval {
			return loop.Approval{Allow: allow(ctx, r)}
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

// WithStrategy decides how the steps of a turn follow one another. It must return any error that the turn gives it.
func WithStrategy(strategy func(context.Context, Turn) error) Option {
	return func(s *settings) {
		s.Strategy = func(ctx context.Context, t *loop.Turn) error { return strategy(ctx, Turn{t}) }
	}
}

// WithCompaction adds a way of making room, which is tried before the standard ones. It gets the
// conversation and the number of tokens to reach, and returns a smaller one without changing any message.
// Each call must stay with its result.
func WithCompaction(name string, shrink func(ctx context.Context, messages []*Message, tokens int) ([]*Message, error)) Option {
	return func(s *settings) { s.Stages = append(s.Stages, stage{name, shrink}) }
}

// WithClient uses your own model, which has a name and a context window of so many tokens.
func WithClient(name string, contextWindow int, client Client) Option {
	return func(s *settings) {
		if s.Model = (&llm.Model{Name: name, Client: client, Info: llm.Info{ContextWindow: contextWindow}}); contextWindow < 256 || client == nil {
			s.err = errors.Join(s.err, errors.New("WithClient needs a client, and a context window of at least 256 tokens"))
		}
	}
}

// WithInput gives a channel of prompts. One that comes during a turn joins it at the next step, and
// [Agent.Serve] starts a turn for any other.
func WithInput(prompts <-chan string) Option { return func(s *settings) { s.input = prompts } }

// WithEvents sends each event to a channel, the last of a turn being its [*Result]. The agent waits for
// the channel, so none is dropped; read it from the start, as New may send warnings. It is never closed.
func WithEvents(events chan<- Event) Option { return func(s *settings) { s.events = events } }

// WithSession saves the conversation as the command does. An id continues that session, and an empty one starts a new one.
func WithSession(id string) Option { return func(s *settings) { s.session = &id } }
