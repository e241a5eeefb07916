// Package pipe holds a conversation in JSON lines: input on one stream, events on another.
package pipe

import (
	"context"
	"io"
	"sync"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/gate"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
)

// Pipe is the front end of `--input stream-json`.
type Pipe struct {
	// name labels the pipe's own events.
	name  string
	inbox *loop.Inbox
	show  event.Sink
	// arrived gets a value when a message is put in the inbox.
	arrived chan struct{}
	// inputEnded is closed once the last line has been handled.
	inputEnded chan struct{}

	mu sync.Mutex
	// cancelTurn is nil between turns.
	cancelTurn context.CancelCauseFunc
	// interruptPending is true if an interrupt came for a turn that has not begun.
	interruptPending bool
	// questionID is that of the open permission request, or empty. Its answer goes to the channel.
	questionID string
	answer     chan gate.Approval
}

// New returns a pipe that sends its events to show. The first request may be nil.
func New(name string, show event.Sink, first *llm.Message) *Pipe {
	p := &Pipe{
		name:       name,
		inbox:      &loop.Inbox{},
		show:       show,
		arrived:    make(chan struct{}, 1),
		inputEnded: make(chan struct{}),
	}
	if first != nil {
		p.inbox.Put(first)
	}
	return p
}

// Connect returns the options with which to build the pipe's agent.
func (p *Pipe) Connect(options agent.Options) agent.Options {
	options.Events = p.observe
	options.Approver = p.approve
	options.Inbox = p.inbox
	options.SlashCommands = true
	options.Live = true
	return options
}

// Serve runs turns until the input ends and all of it has been answered. It returns the last
// result, which it has already emitted, or nil if there was no turn.
func (p *Pipe) Serve(ctx context.Context, a *agent.Agent, in io.Reader) *event.Result {
	go p.readInput(in) // A read of stdin cannot be cancelled, so this may outlive the function.

	var last *event.Result
	moreInput := true
	for {
		for ctx.Err() == nil && p.inbox.Waiting() {
			last = p.runTurn(ctx, a)
			p.emit(last)
			if ctx.Err() != nil {
				return last
			}
		}
		if !moreInput {
			return last
		}

		select {
		case <-p.arrived:
		case <-p.inputEnded:
			moreInput = false // The last lines may still be in the inbox.
		case <-ctx.Done():
			return p.stopBetweenTurns(a, context.Cause(ctx))
		}
	}
}

// stopBetweenTurns emits and returns the result of a run that was stopped while it waited for input.
func (p *Pipe) stopBetweenTurns(a *agent.Agent, cause error) *event.Result {
	result := event.NewResult(cause)
	result.Session = a.SavedID()
	result.Model = a.Model().Name
	p.emit(result)
	return result
}

func (p *Pipe) runTurn(ctx context.Context, a *agent.Agent) *event.Result {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	request := p.beginTurn(cancel)
	defer p.endTurn()
	return a.Run(ctx, request)
}

// beginTurn returns the next request. It takes that under the lock, so that an interrupt finds either the
// request waiting or its turn begun.
func (p *Pipe) beginTurn(cancel context.CancelCauseFunc) *llm.Message {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.interruptPending {
		cancel(event.ErrInterrupted)
		p.interruptPending = false
	}
	p.cancelTurn = cancel
	return p.inbox.Next()
}

func (p *Pipe) endTurn() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cancelTurn = nil
	p.questionID = ""
}

func (p *Pipe) emit(body event.Body) {
	p.show(event.Event{Agent: p.name, Body: body})
}

// observe opens a question before the client can see it, so that no answer is too early.
func (p *Pipe) observe(e event.Event) {
	if request, ok := e.Body.(event.PermissionRequest); ok {
		p.openQuestion(request.ID)
	}
	p.show(e)
}

func (p *Pipe) openQuestion(id string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.questionID = id
	p.answer = make(chan gate.Approval, 1)
}

// approve waits for the client's answer to the open question.
func (p *Pipe) approve(ctx context.Context, _ event.PermissionRequest) gate.Approval {
	p.mu.Lock()
	answer := p.answer
	p.mu.Unlock()

	select {
	case approval := <-answer:
		return approval
	case <-ctx.Done():
	case <-p.inputEnded:
	}

	// The answer may have been the last line of the input.
	select {
	case approval := <-answer:
		return approval
	default:
		return gate.Approval{Unanswered: true}
	}
}
