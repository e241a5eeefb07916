// Package loop is the ReAct state machine: ask the model, run the calls it makes, repeat.
// It knows no terminal, file format or vendor.
package loop

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/compact"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/llm"
)

// maxSetbacks bounds how many replies in a row may be cut off or paused.
const maxSetbacks = 5

// Loop holds what stays the same through a conversation.
type Loop struct {
	Asker  *Asker
	Gate   *Gate
	Budget *Budget
	Emit   func(event.Body)
	Inbox  *Inbox
	// Stages make room when the conversation grows too large.
	Stages []compact.Stage
	// Restore, if set, returns what must be said again because the messages have lost it, in so many tokens.
	Restore func(messages []*llm.Message, tokens int) []string
	// AfterCalls, if set, can end the steps once a reply's calls have their results.
	AfterCalls func() error
	// MaxIterations bounds the steps of one turn.
	MaxIterations int
}

// Turn is the work on one request of the user's.
type Turn struct {
	*Loop
	History *History
	// Planning makes the gate refuse every call that could change something.
	Planning bool

	// Answer is the text of the latest reply, joined to those that it continues.
	Answer     string
	Iterations int

	continuing bool // the last reply was cut off in mid-answer
	setbacks   int
	repeats    repeats
	notes      []string // from hooks and bamboo itself, for the next request
}

// Run takes steps until the model has answered.
func (t *Turn) Run(ctx context.Context) error {
	for {
		if done, err := t.Advance(ctx); done || err != nil {
			return err
		}
	}
}

// Advance is [Turn.Step] within the limit on steps.
func (t *Turn) Advance(ctx context.Context) (done bool, err error) {
	if t.Iterations >= t.MaxIterations {
		return false, t.wrapUp(ctx)
	}
	// An answer is not the end while the user has said more, and there is a step left for it.
	done, err = t.Step(ctx)
	return done && (!t.Inbox.Waiting() || t.Iterations == t.MaxIterations), err
}

// Step asks the model once and runs the calls in its reply. Whatever it returns, the history is
// left valid: every call in it has its result.
func (t *Turn) Step(ctx context.Context) (done bool, err error) {
	if err := t.Budget.Check(ctx); err != nil {
		return false, err
	}
	for t.Iterations > 0 && t.Inbox.Waiting() {
		if err := t.History.Add(t.Inbox.Next()); err != nil {
			return false, err
		}
	}
	t.Iterations++
	if _, err := t.fire(ctx, hooks.Input{Event: hooks.PreIteration}); err != nil {
		return false, err
	}
	if done, err = t.step(ctx); err != nil {
		return false, err
	}
	if _, err = t.fire(ctx, hooks.Input{Event: hooks.PostIteration}); err == nil && t.AfterCalls != nil {
		err = t.AfterCalls()
	}
	return done, err
}

func (t *Turn) step(ctx context.Context) (done bool, err error) {
	reply, err := t.ask(ctx, ForWork)
	if err != nil {
		return false, err
	}
	switch reply.Stop {
	case llm.StopRefusal:
		t.Answer = ""
		return false, &event.Stop{Reason: event.ReasonRefusal, Message: "the model refused the request. " + reply.Detail}
	case llm.StopMaxTokens:
		return false, t.resume(reply.Message)
	case llm.StopPause:
		err = t.setback(&llm.Error{Message: "the provider kept pausing the reply"})
	default:
		t.setbacks = 0
	}
	if err == nil {
		err = t.accept(reply.Message)
	}
	if err != nil {
		return false, err
	}
	if len(reply.Message.Calls) == 0 {
		return reply.Stop != llm.StopPause, nil
	}
	return false, t.act(ctx, reply.Message.Calls)
}

// Tell adds a message from bamboo itself, in the user's place.
func (t *Turn) Tell(text string) error { return t.History.Add(llm.Say(llm.User, text)) }

// fire runs the hooks of a step's event. One that blocks ends the turn.
func (t *Turn) fire(ctx context.Context, in hooks.Input) (hooks.Outcome, error) {
	in.Iteration, in.Model = t.Iterations, t.Asker.Model().Name
	out := t.Gate.Hooks.Fire(ctx, in)
	if out.Blocked() {
		return out, cmp.Or[error](context.Cause(ctx), Objection(out))
	}
	if out.Context != "" {
		t.notes = append(t.notes, t.Gate.Secrets.Hide(out.Context))
	}
	return out, nil
}

// ask gets the next reply, as the hooks and guardrails leave it.
func (t *Turn) ask(ctx context.Context, purpose Purpose) (*llm.Reply, error) {
	if _, err := t.fire(ctx, hooks.Input{Event: hooks.PreModel}); err != nil {
		return nil, err
	}
	if err := t.tellNotes(); err != nil {
		return nil, err
	}
	started := time.Now()
	reply, err := t.request(ctx, purpose)
	if err != nil {
		return nil, err
	}
	m := reply.Message
	// What is redacted must not be stored, and a reply that has been altered cannot be replayed.
	for i, call := range m.Calls {
		if screened, _ := t.Gate.Screen(call); !bytes.Equal(screened.Input, call.Input) || screened.Malformed != call.Malformed {
			m.Calls[i], m.Native = screened, nil
		}
	}
	out, err := t.fire(ctx, hooks.Input{
		Event: hooks.PostModel, Text: new(m.Text()), Calls: m.Calls, Usage: &reply.Usage, DurationMS: new(time.Since(started).Milliseconds()),
	})
	if said := out.Output.Output; said != nil && (strings.TrimSpace(*said) != "" || len(m.Calls) > 0) {
		m.Parts, m.Native = nil, nil
		m.AddText(*said)
	}
	return reply, err
}

func (t *Turn) tellNotes() error {
	notes := strings.Join(t.notes, "\n")
	if t.notes = nil; notes == "" {
		return nil
	}
	return t.Tell(notes)
}

func (t *Turn) accept(m *llm.Message) error {
	if !t.continuing {
		t.Answer = ""
	}
	t.Answer, t.continuing = t.Answer+m.Text(), false
	t.Emit(event.Message{Role: m.Role, Text: m.Text(), Calls: m.Calls})
	return t.History.Add(m)
}

// act runs a reply's calls and adds their results.
func (t *Turn) act(ctx context.Context, calls []llm.Call) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if err := t.Budget.Check(ctx); err != nil {
		cancel(err) // the gate then answers each call without running it
	}
	results, halted := t.Gate.Dispatch(ctx, calls, t.Planning)
	t.History.Messages = append(t.History.Messages, results) // the gate has journaled each as it came
	warning, stop := t.repeats.note(calls, results.Results)
	if warning != "" {
		t.Emit(event.Warning{Message: "the model is repeating a call and getting the same result"})
		t.notes = append(t.notes, warning)
	}
	return cmp.Or(halted, stop)
}

// resume keeps the text of a reply that hit the output cap and asks for the rest. Its calls are
// dropped, all of them: the last is incomplete, and the others may depend on it.
func (t *Turn) resume(cut *llm.Message) error {
	nudge := "Your reply was cut off at the output limit, and none of its tool calls ran. Try again in smaller steps, such as a short file that you then extend."
	var err error
	if cut.Text() != "" { // no placeholder otherwise, since small models would answer with it
		err = t.History.Add(llm.Say(llm.Assistant, cut.Text()))
	}
	inAnswer := len(cut.Calls) == 0 && cut.Text() != ""
	if inAnswer {
		if nudge = "Your reply was cut off at the output limit. Continue from exactly where it stopped, repeating nothing."; !t.continuing {
			t.Answer = ""
		}
		t.Answer += cut.Text()
	}
	t.continuing = inAnswer
	t.Emit(event.Message{Role: llm.Assistant, Text: cut.Text(), Partial: true})
	return cmp.Or(err,
		t.setback(&event.Stop{Reason: event.ReasonTokens, Message: "the model's replies keep hitting the output cap; raise --max-tokens"}),
		t.Tell(nudge))
}

// setback returns tooMany once replies have failed to finish too often in a row.
func (t *Turn) setback(tooMany error) error {
	if t.setbacks++; t.setbacks >= maxSetbacks {
		return tooMany
	}
	return nil
}

// wrapUp ends a turn that has run out of steps, with one last request for an answer so far.
func (t *Turn) wrapUp(ctx context.Context) error {
	stop := &event.Stop{Reason: event.ReasonIterations, Message: fmt.Sprintf("stopped at the limit of %d iterations; raise --max-iterations", t.MaxIterations)}
	if err := t.Budget.Check(ctx); err != nil {
		return err
	}
	if err := t.Tell("You have run out of steps and can call no more tools. Say what you have done and found so far, and what remains."); err != nil {
		return err
	}
	t.continuing = false
	reply, err := t.ask(ctx, ForAnswer)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		t.Emit(event.Warning{Message: "no closing answer: " + err.Error()})
	case reply.Stop != llm.StopRefusal && reply.Message.Text() != "":
		// Only the text is kept: some servers ignore the ban on calls.
		return cmp.Or[error](t.accept(llm.Say(llm.Assistant, reply.Message.Text())), stop)
	}
	return stop
}
