// Package loop is the ReAct state machine: ask the model, run the calls it makes, repeat.
// It knows no terminal, file format or vendor.
package loop

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/bamboo/bamboo/internal/compact"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/gate"
	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/llm"
)

// Loop is what an agent takes its steps with. It holds nothing that belongs to a turn.
type Loop struct {
	Requester *Requester
	Gate      *gate.Gate
	Budget    *Budget
	Emit      func(event.Body)
	// Stages make room when the conversation grows too large.
	Stages []compact.Stage
	// Restore returns what must be said again because the messages have lost it, in so many tokens.
	Restore func(messages []*llm.Message, tokens int) []string
	// News, if set, returns what has happened since the last step that the model should know. An error ends the turn.
	News func(context.Context) ([]string, error)
	// MaxIterations bounds the steps of one turn.
	MaxIterations int
}

// Turn is the work on one request of the user's.
type Turn struct {
	// Loop may be replaced between steps.
	Loop    *Loop
	History *History
	// Inbox holds what the user says while the turn is under way.
	Inbox *Inbox
	// Recorder, if set, makes the calls' changes to files undoable.
	Recorder gate.Recorder
	// AfterStep, if set, can end the steps once a reply's calls have their results.
	AfterStep func() error
	// Planning makes the gate refuse every call that could change something.
	Planning bool

	// Pausing, if set, lets a question wait for a later process.
	Pausing *gate.Pausing
	// Continued is true if the turn began in an earlier process.
	Continued bool

	// Requests are the texts of the user's messages that have opened or joined the turn.
	Requests []string
	// Answer is the text of the latest reply, joined to those that it continues.
	Answer     string
	Iterations int

	// continuing is true if the last reply was cut off in mid-answer.
	continuing bool
	// unfinishedReplies counts the replies in a row that were cut off or paused.
	unfinishedReplies int
	// badCalls counts the replies in a row that tried to call a tool in text that could not be run.
	badCalls int
	// askedForLostCall is true once a reply has been sent back for ending where a call would begin.
	askedForLostCall bool
	repeats          repeats
	// notes go to the model with the next request. They come from hooks and from bamboo itself.
	notes []string
}

// Run takes steps until the model has answered.
func (t *Turn) Run(ctx context.Context) error {
	for {
		done, err := t.Advance(ctx)
		if done || err != nil {
			return err
		}
	}
}

// Advance is [Turn.Step] within the limit on steps.
func (t *Turn) Advance(ctx context.Context) (done bool, err error) {
	if t.Iterations >= t.Loop.MaxIterations {
		return false, t.wrapUp(ctx)
	}
	done, err = t.Step(ctx)

	// An answer is not the end while the user has said more, and there is a step left for it.
	if done && t.Inbox.Waiting() && t.Iterations < t.Loop.MaxIterations {
		done = false
	}
	return done, err
}

// Step asks the model once and runs the calls in its reply. Whatever it returns, the history is
// left valid: every call in it has its result. The one exception is a [gate.Pause], after which only
// [Turn.Reopen] can go on.
func (t *Turn) Step(ctx context.Context) (done bool, err error) {
	if err := t.Loop.Budget.Check(ctx); err != nil {
		return false, err
	}
	if err := t.takeInbox(ctx); err != nil {
		return false, err
	}
	if err := t.takeNews(ctx); err != nil {
		return false, err
	}
	t.Iterations++
	if _, err := t.fire(ctx, hooks.Input{Event: hooks.PreIteration}); err != nil {
		return false, err
	}

	reply, err := t.nextReply(ctx, forWork)
	if err != nil {
		return false, err
	}
	done, err = t.actOn(ctx, reply)
	if err != nil {
		return false, err
	}
	return done, t.endStep(ctx)
}

func (t *Turn) endStep(ctx context.Context) error {
	if _, err := t.fire(ctx, hooks.Input{Event: hooks.PostIteration}); err != nil {
		return err
	}
	if t.AfterStep != nil {
		return t.AfterStep()
	}
	return nil
}

// Tell adds a message from bamboo itself, in the user's place.
func (t *Turn) Tell(text string) error {
	return t.History.Add(llm.Say(llm.User, text))
}

// takeInbox adds what the user has said since the last step. The first step is for the request alone.
func (t *Turn) takeInbox(ctx context.Context) error {
	for t.Iterations > 0 && t.Inbox.Waiting() {
		message := t.Inbox.Next()
		if t.Inbox.Joined != nil {
			t.Inbox.Joined(message)
		}
		if err := t.Admit(ctx, message); err != nil {
			return err
		}
		if err := t.History.Add(message); err != nil {
			return err
		}
	}
	return nil
}

// takeNews adds the news at once, since it is given only once and a hook may yet end the turn.
func (t *Turn) takeNews(ctx context.Context) error {
	if t.Loop.News == nil || t.continuing {
		return nil
	}
	news, err := t.Loop.News(ctx)
	if err != nil || len(news) == 0 {
		return err
	}
	return t.Tell(strings.Join(news, "\n"))
}

// actOn adds a reply to the history and runs its calls. It reports whether the reply is the answer.
func (t *Turn) actOn(ctx context.Context, reply *received) (done bool, err error) {
	switch reply.Stop {
	case llm.StopRefusal:
		t.Answer = ""
		return false, &event.Stop{
			Reason:  event.ReasonRefusal,
			Message: "the model refused the request. " + reply.Detail,
		}
	case llm.StopMaxTokens:
		return false, t.askForTheRest(reply)
	case llm.StopPause:
		t.unfinishedReplies++
		if t.unfinishedReplies >= maxUnfinishedReplies {
			return false, &llm.Error{Message: "the provider kept pausing the reply"}
		}
	default:
		t.unfinishedReplies = 0
	}

	if err := t.accept(reply.Message); err != nil {
		return false, err
	}
	if reply.badCall != nil {
		return false, t.askForARealCall(reply.badCall)
	}
	t.badCalls = 0
	switch {
	case len(reply.Message.Calls) > 0:
		return false, t.runCalls(ctx, reply.Message.Calls)
	case reply.Stop == llm.StopPause:
		return false, nil
	case t.hasLostItsCall(reply):
		return false, t.askForLostCall()
	default:
		return true, nil
	}
}

// runCalls passes a reply's calls through the gate and adds their results.
func (t *Turn) runCalls(ctx context.Context, calls []llm.Call) error {
	outcomes, halted := t.dispatch(ctx, calls, gate.Reopened{})
	if _, paused := errors.AsType[*gate.Pause](halted); paused {
		return halted
	}
	results := t.History.addOutcomes(outcomes)

	warning, circling := t.repeats.note(calls, results)
	if warning != "" {
		t.warn("the model is repeating a call and getting the same result")
		t.notes = append(t.notes, warning)
	}
	if halted != nil {
		return halted
	}
	return circling
}

func (t *Turn) dispatch(ctx context.Context, calls []llm.Call, reopened gate.Reopened) ([]gate.Outcome, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if err := t.Loop.Budget.Check(ctx); err != nil {
		cancel(err) // The gate then answers each call without running it.
	}

	return t.Loop.Gate.Dispatch(ctx, gate.Turn{
		Journal:  t.History.Journal,
		Recorder: t.Recorder,
		History:  t.History.Messages,
		Planning: t.Planning,
		Pausing:  t.Pausing,
		Reopened: reopened,
	}, calls)
}

// wrapUp ends a turn that has run out of steps, with one last request for an answer so far.
func (t *Turn) wrapUp(ctx context.Context) error {
	if err := t.Loop.Budget.Check(ctx); err != nil {
		return err
	}
	const instruction = "You have run out of steps and can call no more tools. " +
		"Say what you have done and found so far, and what remains."
	if err := t.Tell(instruction); err != nil {
		return err
	}

	t.continuing = false
	reply, err := t.nextReply(ctx, forClosingAnswer)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		t.warn("the model could not give a closing answer: " + err.Error())
	case reply.Stop != llm.StopRefusal && reply.Message.Text() != "":
		// Only the text is kept, since some servers ignore the ban on calls.
		if err := t.accept(llm.Say(llm.Assistant, reply.Message.Text())); err != nil {
			return err
		}
	}
	return &event.Stop{
		Reason:  event.ReasonIterations,
		Message: fmt.Sprintf("stopped at the limit of %d iterations; raise --max-iterations", t.Loop.MaxIterations),
	}
}

func (t *Turn) warn(message string) {
	t.Loop.Emit(event.Warning{Message: message})
}
