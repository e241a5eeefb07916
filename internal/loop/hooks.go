package loop

import (
	"context"
	"strings"

	"github.com/bamboo/bamboo/internal/gate"
	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/llm"
)

// Admit passes a message of the user's through the preRun hooks, which may rewrite it or end the turn.
// Every such message goes through here before it enters the history, whether it opens a turn or joins one.
func (t *Turn) Admit(ctx context.Context, message *llm.Message) error {
	outcome, err := t.consult(ctx, hooks.Input{Event: hooks.PreRun, Prompt: message.Text()})
	if err != nil {
		return err
	}
	if prompt := outcome.Prompt(""); prompt != "" {
		parts := []llm.Part{{Text: prompt}}
		for _, part := range message.Parts {
			if part.Image != nil {
				parts = append(parts, part)
			}
		}
		message.Parts = parts
	}
	message.AddText(outcome.Context)
	t.Requests = append(t.Requests, message.Text())
	return nil
}

// consult runs the hooks of an event. If one blocks, the error ends the turn.
func (t *Turn) consult(ctx context.Context, input hooks.Input) (hooks.Outcome, error) {
	input.Iteration = t.Iterations
	input.Model = t.Loop.Requester.Model().Name
	outcome := t.Loop.Gate.Hooks.Fire(ctx, input)
	if !outcome.Blocked() {
		return outcome, nil
	}
	if ctx.Err() != nil { // The hook did not object; it was cut short.
		return outcome, context.Cause(ctx)
	}
	return outcome, gate.Objection(outcome)
}

// fire is [Turn.consult], and keeps the hooks' context for the next request.
func (t *Turn) fire(ctx context.Context, input hooks.Input) (hooks.Outcome, error) {
	outcome, err := t.consult(ctx, input)
	if err == nil && outcome.Context != "" {
		t.notes = append(t.notes, outcome.Context)
	}
	return outcome, err
}

// tellNotes adds the notes that have gathered, as one message.
func (t *Turn) tellNotes() error {
	notes := strings.Join(t.notes, "\n")
	t.notes = nil
	if notes == "" {
		return nil
	}
	return t.Tell(notes)
}
