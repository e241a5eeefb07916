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
	"github.com/bamboo/bamboo/internal/compose"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/trace"
)

// Agent is one conversation. Its methods take turns, and must not be called from its own tools and hooks.
type Agent struct {
	mu     sync.Mutex
	inner  *agent.Agent
	events *eventChannel
	inbox  *loop.Inbox
	input  <-chan string
	tracer *trace.Tracer
}

// New builds an agent, and starts its MCP servers. It calls no model. Close it when done.
func New(ctx context.Context, options ...Option) (*Agent, error) {
	s := collect(options)
	s.events.follow(ctx)
	c, err := s.load()
	if err != nil {
		return nil, err
	}
	wanted := s.agentOptions()
	wanted.Inbox = &loop.Inbox{}
	tracer := newTracer()
	inner, err := agent.New(trace.WithTracer(ctx, tracer), c, wanted)
	if err != nil {
		tracer.Close()
		return nil, err
	}
	return &Agent{inner: inner, events: s.events, inbox: wanted.Inbox, input: s.input, tracer: tracer}, nil
}

// Run works on a prompt until it is answered. The result is never nil, and the error is a [*Error] if
// its status is not ok.
func (a *Agent) Run(ctx context.Context, prompt string) (*Result, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.events.follow(ctx)
	if a.inner.Stepping() {
		return a.misused("Step has a turn under way; finish it first")
	}
	return a.work(ctx, prompt, a.inner.Run)
}

// Step asks the model once and runs the calls in its reply. A prompt begins a turn or joins the one under
// way; an empty one just goes on. The result is nil until the turn has ended, and then as for [Agent.Run].
// The step in which the model answers also runs the checks on the answer, with any revisions.
func (a *Agent) Step(ctx context.Context, prompt string) (*Result, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.events.follow(ctx)
	return a.work(ctx, prompt, a.inner.Step)
}

func (a *Agent) work(ctx context.Context, prompt string, do func(context.Context, *Message) *Result) (*Result, error) {
	request := compose.Message(prompt)
	if len(request.Parts) == 0 {
		if !a.inner.Stepping() {
			return a.misused("the prompt is empty")
		}
		request = nil
	}
	ctx, release := interruptible(ctx)
	defer release()
	ctx, cancel := a.inner.WithTimeout(ctx)
	defer cancel()
	a.inbox.Listen(a.input, func(said string) *Message { return compose.Message(said) })

	result := do(trace.WithTracer(ctx, a.tracer), request)
	if result == nil {
		return nil, nil
	}
	return a.ended(result)
}

// interruptible gives the end of a caller's context the status that the same thing has on the command line.
func interruptible(parent context.Context) (ctx context.Context, release func()) {
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(parent))
	late := &event.Stop{Reason: event.ReasonTimeout, Message: "stopped at the context's deadline"}
	stop := func() {
		if errors.Is(parent.Err(), context.DeadlineExceeded) {
			cancel(late)
		} else {
			cancel(event.ErrInterrupted)
		}
	}
	forget := context.AfterFunc(parent, stop)
	if parent.Err() != nil {
		stop() // AfterFunc would get to it only after some work had begun.
	}

	// The deadline is kept, since work that is stuck past it is abandoned.
	limited, endLimit := ctx, func() {}
	if deadline, ok := parent.Deadline(); ok {
		limited, endLimit = context.WithDeadlineCause(ctx, deadline, late)
	}
	return limited, func() {
		forget()
		endLimit()
		cancel(nil)
	}
}

func (a *Agent) misused(message string) (*Result, error) {
	return a.ended(event.NewResult(event.UsageError{Err: errors.New(message)}))
}

func (a *Agent) ended(result *Result) (*Result, error) {
	a.events.send(Event{Agent: a.inner.Config().Name, Body: result})
	return result, errorOf(result.Status, result.Message, result.ExitCode)
}

// Serve runs a turn for each prompt from the channel of [WithInput], until that is closed or ctx ends.
// How each turn ended is among the events.
func (a *Agent) Serve(ctx context.Context) error {
	if a.input == nil {
		return errors.New("Serve needs WithInput")
	}
	for {
		if late := a.inbox.Next(); late != nil { // It came as the last turn was ending.
			_, _ = a.Run(ctx, late.Text())
			continue
		}
		select {
		case prompt, open := <-a.input:
			if !open {
				return nil
			}
			_, _ = a.Run(ctx, prompt)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// History returns the conversation so far. The messages must not be changed.
func (a *Agent) History() []*Message {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.inner.Messages()
}

// Close ends the agent's processes and releases its session. With [WithTelemetry] it also sends the last spans,
// for which it waits two seconds at most.
func (a *Agent) Close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.inner.Close()
	a.tracer.Close()
}

// Chat answers one prompt. It has the profile chat, which has no tools, unless an option names another.
func Chat(ctx context.Context, prompt string, options ...Option) (string, error) {
	a, err := New(ctx, append([]Option{WithProfile("chat")}, options...)...)
	if err != nil {
		return "", err
	}
	defer a.Close()
	result, err := a.Run(ctx, prompt)
	return result.Text, err
}

// Error is a run that did not end ok.
type Error struct {
	// Status is failed, error, limit, blocked or interrupted. An agent that gave up has failed, and Message is
	// its reason. ExitCode is what the command would have exited with.
	Status   string
	ExitCode int
	Message  string
}

func (e *Error) Error() string { return e.Message }

func errorOf(status event.Status, message string, code int) error {
	if status == event.StatusOK {
		return nil
	}
	return &Error{Status: string(status), ExitCode: code, Message: message}
}
