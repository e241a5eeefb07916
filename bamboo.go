// Package bamboo runs the agent of the bamboo command inside your own program, with the same profiles,
// tools, policy and sandbox.
//
// On Linux the sandbox starts your program a second time as its launcher, which takes over while
// packages are being initialised. So keep side effects out of init functions.
package bamboo

import (
	"context"
	"errors"
	"sync"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/flow"
	"github.com/bamboo/bamboo/internal/loop"
)

// Agent is one conversation. Its methods take turns, and must not be called from its own tools and hooks.
type Agent struct {
	mu    sync.Mutex
	inner *agent.Agent
	input <-chan string
}

// New builds an agent, and starts its MCP servers. It calls no model. Close it when done.
func New(ctx context.Context, options ...Option) (*Agent, error) {
	s := collect(options)
	c, err := s.load()
	if err != nil {
		return nil, err
	}
	c.Inbox = &loop.Inbox{}
	inner, err := agent.New(ctx, c)
	if err != nil {
		return nil, err
	}
	return &Agent{inner: inner, input: s.input}, nil
}

// Run works on a prompt until it is answered. The result is never nil, and the error is a [*Error] if
// its status is not ok.
func (a *Agent) Run(ctx context.Context, prompt string) (*Result, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.inner.Stepping() {
		return a.ended(event.NewResult(event.UsageError{Err: errors.New("Step has a turn under way; finish it first")}))
	}
	return a.work(ctx, prompt, a.inner.Run)
}

// Step asks the model once and runs the calls in its reply. A prompt begins a turn or joins the one under
// way; an empty one just goes on. The result is nil until the turn has ended, and then as for [Agent.Run].
// The step in which the model answers also runs the checks on the answer, with any revisions.
func (a *Agent) Step(ctx context.Context, prompt string) (*Result, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.work(ctx, prompt, a.inner.Step)
}

func (a *Agent) work(ctx context.Context, prompt string, do func(context.Context, *Message) *Result) (*Result, error) {
	request := agent.Say(prompt)
	if len(request.Parts) == 0 {
		if request = nil; !a.inner.Stepping() {
			return a.ended(event.NewResult(event.UsageError{Err: errors.New("the prompt is empty")}))
		}
	}
	ctx, cancel := interruptible(ctx)
	defer cancel()
	ctx, stop := a.inner.WithTimeout(ctx)
	defer stop()
	a.inner.Inbox.Listen(a.input, agent.Say)
	if r := do(ctx, request); r != nil {
		return a.ended(r)
	}
	return nil, nil
}

// interruptible gives the end of a caller's context the status that the same thing has on the command line.
func interruptible(parent context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(parent))
	stop := func() {
		if errors.Is(parent.Err(), context.DeadlineExceeded) {
			cancel(&event.Stop{Reason: event.ReasonTimeout, Message: "stopped at the context's deadline"})
		}
		cancel(agent.ErrInterrupted)
	}
	forget := context.AfterFunc(parent, stop)
	if parent.Err() != nil {
		stop()
	}
	return ctx, func() { forget(); cancel(nil) }
}

func (a *Agent) ended(r *Result) (*Result, error) {
	a.inner.Events(Event{Agent: a.inner.Name, Body: r})
	return r, errorOf(r.Status, r.Message, r.ExitCode)
}

// Serve runs a turn for each prompt from the channel of [WithInput], until that is closed or ctx ends.
// How each turn ended is among the events.
func (a *Agent) Serve(ctx context.Context) error {
	if a.input == nil {
		return errors.New("Serve needs WithInput")
	}
	for {
		var prompt string
		var more bool
		if late := a.inner.Inbox.Next(); late != nil { // it came as the last turn was ending
			prompt = late.Text()
		} else {
			select {
			case prompt, more = <-a.input:
				if !more {
					return nil
				}
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		_, _ = a.Run(ctx, prompt)
	}
}

// History returns the conversation so far. The messages must not be changed.
func (a *Agent) History() []*Message {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.inner.Messages()
}

// Close ends the agent's processes and releases its session.
func (a *Agent) Close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.inner.Close()
}

// Chat answers one prompt. It has the profile chat, which has no tools, unless an option names another.
func Chat(ctx context.Context, prompt string, options ...Option) (string, error) {
	a, err := New(ctx, append([]Option{WithProfile("chat")}, options...)...)
	if err != nil {
		return "", err
	}
	defer a.Close()
	r, err := a.Run(ctx, prompt)
	return r.Text, err
}

// RunFlow runs the flow in a file, so many tasks at once, with agents that have the options. Its report
// is nil only if nothing was run, and the error is a [*Error] if its status is not ok.
func RunFlow(ctx context.Context, path string, inputs map[string]string, jobs int, options ...Option) (*FlowReport, error) {
	graph, err := flow.Load(path)
	if err != nil {
		return nil, err
	}
	c, err := collect(options).load()
	if err != nil {
		return nil, err
	}
	c.Budget, c.OmitCalls = &loop.Budget{}, true
	state := flow.NewState(graph, c.Workspace)
	defer state.Close()
	runner := flow.Runner{Engine: flow.NewLocal(c), Budget: c.Budget, Jobs: min(max(jobs, 1), flow.MaxJobs), Observer: unobserved{}}
	defer runner.Engine.Close()
	ctx, cancel := interruptible(ctx)
	defer cancel()
	if err := state.SetInputs(graph, inputs); err != nil {
		return nil, err
	} else if err := runner.Check(ctx, graph); err != nil {
		return nil, err
	} else if err := state.Begin(); err != nil {
		return nil, err
	}
	r := runner.Run(ctx, graph, state)
	return r, errorOf(r.Status, r.Message, r.ExitCode)
}

type unobserved struct{}

func (unobserved) Progress(flow.Progress)        {}
func (unobserved) Finished(string, flow.Outcome) {}

// Error is a run that did not end ok.
type Error struct {
	// Status is error, limit, blocked or interrupted, and ExitCode what the command would have exited with.
	Status   string
	ExitCode int
	Message  string
}

func (e *Error) Error() string { return e.Message }

func errorOf(status event.Status, message string, code int) error {
	if status == event.StatusOK {
		return nil
	}
	return &Error{string(status), code, message}
}
