// Package pipe holds a conversation in JSON lines: input on one stream, events on another.
package pipe

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/compose"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/gate"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/text"
)

// input is one line from the client.
type input struct {
	Type   string `json:"type"`
	Text   string `json:"text"`
	ID     string `json:"id"`
	Allow  *bool  `json:"allow"`
	Reason string `json:"reason"`
}

// Pipe is the front end of `--input stream-json`.
type Pipe struct {
	// name labels the pipe's own events.
	name   string
	inbox  *loop.Inbox
	show   event.Sink
	wake   chan struct{} // there is something in the inbox
	closed chan struct{} // the input has ended

	mu        sync.Mutex
	interrupt context.CancelCauseFunc // of the latest turn
	early     bool                    // an interrupt came for a turn that has not begun
	running   bool
	asked     string // the id of the open question
	answer    chan gate.Approval
}

// New returns a pipe that sends its events to show. The first request may be nil.
func New(name string, show event.Sink, first *llm.Message) *Pipe {
	p := &Pipe{name: name, inbox: &loop.Inbox{}, show: show, wake: make(chan struct{}, 1), closed: make(chan struct{})}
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
	return options
}

// Serve runs turns until the input ends and all of it has been answered. It returns the last
// result, which it has already emitted, or nil if there was no turn.
func (p *Pipe) Serve(ctx context.Context, a *agent.Agent, in io.Reader) (last *event.Result) {
	go p.read(in) // a read of stdin cannot be cancelled, so this may outlive the function
	for ended := false; ; {
		for ctx.Err() == nil && p.inbox.Waiting() {
			last = p.turn(ctx, a)
			if p.show(event.Event{Agent: p.name, Body: last}); ctx.Err() != nil {
				return last
			}
		}
		if ended {
			return last
		}
		select {
		case <-p.wake:
		case <-p.closed:
			ended = true
		case <-ctx.Done():
			last = event.NewResult(context.Cause(ctx))
			last.Session, last.Model = a.SavedID(), a.Model().Name
			p.show(event.Event{Agent: p.name, Body: last})
			return last
		}
	}
}

func (p *Pipe) turn(ctx context.Context, a *agent.Agent) *event.Result {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	p.mu.Lock()
	if p.early {
		cancel(event.ErrInterrupted)
	}
	p.interrupt, p.running, p.early = cancel, true, false
	request := p.inbox.Next()
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.running, p.asked = false, ""
	}()
	return a.Run(ctx, request)
}

func (p *Pipe) read(in io.Reader) {
	defer close(p.closed)
	lines := bufio.NewReader(in)
	for number := 1; ; number++ {
		line, err := readLine(lines)
		if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); len(line) > 0 {
			if problem := p.handle(line); problem != nil {
				p.show(event.Event{Agent: p.name, Body: event.Warning{Message: fmt.Sprintf("input line %d was skipped: %v", number, problem)}})
			}
		}
		if err != nil {
			return
		}
	}
}

// readLine keeps little more of a line than the limit, however long it is.
func readLine(from *bufio.Reader) (line []byte, err error) {
	for more := true; more; more = errors.Is(err, bufio.ErrBufferFull) {
		var piece []byte
		if piece, err = from.ReadSlice('\n'); len(line) <= compose.MaxInput {
			line = append(line, piece...)
		}
	}
	return line, err
}

func (p *Pipe) handle(line []byte) error {
	var in input
	if len(line) > compose.MaxInput {
		return fmt.Errorf("it is over the limit of %s", text.Size(compose.MaxInput))
	} else if err := json.Unmarshal(line, &in); err != nil {
		return fmt.Errorf("it is not a JSON object like {\"type\":\"user\",\"text\":\"...\"}: %w", err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	switch in.Type {
	case "user":
		if strings.TrimSpace(in.Text) == "" {
			return errors.New("a user line needs text")
		}
		p.inbox.Put(compose.Message(in.Text))
		select {
		case p.wake <- struct{}{}:
		default:
		}
	case "interrupt":
		if p.early = !p.running && p.inbox.Waiting(); p.running {
			p.interrupt(event.ErrInterrupted)
		}
	case "permission_response":
		if in.Allow == nil || in.ID == "" || in.ID != p.asked {
			return errors.New("a permission_response needs allow, and the id of the open permission_request")
		}
		p.asked = ""
		p.answer <- gate.Approval{Allow: *in.Allow, Reason: in.Reason}
	default:
		return fmt.Errorf("unknown type %q; %s", text.Clip(in.Type, 40), text.Suggest(in.Type, []string{"user", "interrupt", "permission_response"}))
	}
	return nil
}

// observe opens a question before the client can see it, so that no answer is too early.
func (p *Pipe) observe(e event.Event) {
	if request, ok := e.Body.(event.PermissionRequest); ok {
		p.mu.Lock()
		p.asked, p.answer = request.ID, make(chan gate.Approval, 1)
		p.mu.Unlock()
	}
	p.show(e)
}

func (p *Pipe) approve(ctx context.Context, _ event.PermissionRequest) gate.Approval {
	p.mu.Lock()
	answer := p.answer
	p.mu.Unlock()
	select {
	case approval := <-answer:
		return approval
	case <-ctx.Done():
	case <-p.closed:
	}
	if len(answer) > 0 { // it was the last line
		return <-answer
	}
	return gate.Approval{Unanswered: true}
}
