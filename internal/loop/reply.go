package loop

import (
	"bytes"
	"context"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/llm"
)

// maxUnfinishedReplies bounds how many replies in a row may be cut off or paused.
const maxUnfinishedReplies = 5

// nextReply gets a reply from the model, as the guardrails and hooks leave it.
func (t *Turn) nextReply(ctx context.Context, purpose purpose) (*llm.Reply, error) {
	if _, err := t.fire(ctx, hooks.Input{Event: hooks.PreModel}); err != nil {
		return nil, err
	}
	if err := t.tellNotes(); err != nil {
		return nil, err
	}
	started := time.Now()
	reply, err := t.requestWithRoom(ctx, purpose)
	if err != nil {
		return nil, err
	}

	message := reply.Message
	t.screenCalls(message)
	outcome, err := t.fire(ctx, hooks.Input{
		Event:      hooks.PostModel,
		Text:       new(message.Text()),
		Calls:      message.Calls,
		Usage:      &reply.Usage,
		DurationMS: new(time.Since(started).Milliseconds()),
	})
	if err != nil {
		return nil, err
	}
	if replacement := outcome.Output.Output; replacement != nil {
		replaceText(message, *replacement)
	}
	return reply, nil
}

// screenCalls redacts the arguments of a reply's calls, since what a guardrail redacts must not be stored.
// A reply that has been altered loses its native form, which could no longer be sent back.
func (t *Turn) screenCalls(message *llm.Message) {
	for i, call := range message.Calls {
		screened, _ := t.Loop.Gate.Screen(call) // The gate refuses a blocked call when it gets there.
		if !bytes.Equal(screened.Input, call.Input) || screened.Malformed != call.Malformed {
			message.Calls[i] = screened
			message.Native = nil
		}
	}
}

// replaceText gives a reply another text, unless that would leave it empty, which providers refuse.
func replaceText(message *llm.Message, text string) {
	if strings.TrimSpace(text) == "" && len(message.Calls) == 0 {
		return
	}
	message.Parts = nil
	message.Native = nil
	message.AddText(text)
}

// accept adds a whole reply to the history.
func (t *Turn) accept(message *llm.Message) error {
	t.extendAnswer(message.Text())
	t.continuing = false
	t.Loop.Emit(event.Message{Role: message.Role, Text: message.Text(), Calls: message.Calls})
	return t.History.Add(message)
}

func (t *Turn) extendAnswer(text string) {
	if !t.continuing {
		t.Answer = ""
	}
	t.Answer += text
}

// askForTheRest keeps the text of a reply that hit the output cap, and asks the model to go on. All its
// calls are dropped: the last is incomplete, and the others may depend on it.
func (t *Turn) askForTheRest(cut *llm.Message) error {
	text := cut.Text()
	inAnswer := len(cut.Calls) == 0 && text != ""
	instruction := "Your reply was cut off at the output limit, and none of its tool calls ran. " +
		"Try again in smaller steps, such as a short file that you then extend."
	if inAnswer {
		instruction = "Your reply was cut off at the output limit. " +
			"Continue from exactly where it stopped, repeating nothing."
		t.extendAnswer(text)
	}
	t.continuing = inAnswer
	t.Loop.Emit(event.Message{Role: llm.Assistant, Text: text, Partial: true})

	// A reply without text gets no placeholder, since small models would answer with it.
	if text != "" {
		if err := t.History.Add(llm.Say(llm.Assistant, text)); err != nil {
			return err
		}
	}
	if err := t.Tell(instruction); err != nil {
		return err
	}
	t.unfinishedReplies++
	if t.unfinishedReplies >= maxUnfinishedReplies {
		return &event.Stop{
			Reason:  event.ReasonTokens,
			Message: "the model's replies keep hitting the output cap; raise --max-tokens",
		}
	}
	return nil
}
