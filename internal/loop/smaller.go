package loop

import (
	"context"
	"errors"
	"slices"

	"github.com/bamboo/bamboo/internal/compact"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/llm"
)

// minSaving is the fewest tokens that a smaller request must save to be worth sending.
const minSaving = 200

// conversation is a list of messages that could be sent in place of a history's own.
type conversation = []*llm.Message

// smallerHistories returns what to try after a refusal in unknown words, from the least loss to the most: ever less
// of the steps, and then the same with less of the user's own messages.
func smallerHistories(messages conversation) []conversation {
	smaller := cutsOf(messages)
	if len(smaller) == 0 && slices.ContainsFunc(messages, (*llm.Message).HasThoughts) {
		smaller = append(smaller, withoutThoughts(messages))
	}
	for _, lighter := range lighterHistory(messages) {
		smaller = append(smaller, lighter)
		smaller = append(smaller, cutsOf(lighter)...)
	}
	return smaller
}

func withoutThoughts(messages conversation) conversation {
	var neutral conversation
	for _, message := range messages {
		neutral = append(neutral, message.Neutral())
	}
	return neutral
}

// cutsOf keeps a half, an eighth and a sixty-fourth of all but the user's requests, as far as each is a saving.
func cutsOf(messages conversation) []conversation {
	requests := compact.Size(compact.Requests(messages))
	steps := compact.Size(messages) - requests

	var cuts []conversation
	last := messages
	for _, parts := range []int{2, 8, 64} {
		cut := compact.Cut(messages, requests+max(steps/parts, minReplyRoom))
		if isSaving(cut, last) {
			cuts = append(cuts, cut)
			last = cut
		}
	}
	return cuts
}

// lighterHistory returns the messages with lighter requests, unless that saves nothing.
func lighterHistory(messages conversation) []conversation {
	lighter := compact.LightenRequests(messages)
	if !isSaving(lighter, messages) {
		return nil
	}
	return []conversation{lighter}
}

func isSaving(smaller, larger conversation) bool {
	return compact.Size(smaller) <= compact.Size(larger)-minSaving
}

// trySmaller answers a refusal that may be about the size of the request, or about something in it, by sending
// smaller ones. No list of wordings is ever whole, and a session whose history is refused could never go on. The
// history gives way only to one that has passed, so nothing is lost if the cause is another.
func (t *Turn) trySmaller(ctx context.Context, q question, refusal error, smaller []conversation) (*received, error) {
	if len(smaller) == 0 {
		return nil, refusal
	}
	before := t.History.Tokens()
	_, err := t.fire(ctx, hooks.Input{Event: hooks.PreCompact, Trigger: event.TriggerOverflow, Tokens: before})
	if err != nil {
		return nil, err
	}

	for _, messages := range smaller {
		q.history = t.trialHistory(messages)
		if t.checkFit(q.history.Tokens()) != nil {
			continue
		}
		reply, err := t.Loop.Requester.request(ctx, q)
		failure, fromProvider := errors.AsType[*llm.Error](err)
		switch {
		case fromProvider && (failure.Unexplained || failure.IsAboutSize()):
			continue
		case err != nil || reply.Stop == llm.StopRefusal:
			return reply, err
		default:
			return reply, t.adopt(ctx, q.history, before)
		}
	}
	return nil, refusal
}

// trialHistory returns the history with other messages, and with the instructions that those have lost. It is in no
// journal.
func (t *Turn) trialHistory(messages conversation) *History {
	for _, instructions := range t.Loop.Restore(messages, compact.Size(messages)/3) {
		messages = append(slices.Clip(messages), llm.Say(llm.User, instructions))
	}
	return &History{System: t.History.System, Tools: t.History.Tools, Messages: messages}
}

// adopt puts a history that has passed in place of the one that was refused, which had so many tokens.
func (t *Turn) adopt(ctx context.Context, passed *History, before int) error {
	if err := t.History.replace(passed.Messages); err != nil {
		return err
	}
	after := passed.Tokens()
	t.History.setSize(after)
	t.warn("the provider refused the request but took a smaller one, so the conversation was cut down")
	t.Loop.Emit(event.Compact{
		Trigger:      event.TriggerOverflow,
		Stages:       []string{compact.Drop{}.Name()},
		TokensBefore: before,
		TokensAfter:  after,
	})
	_, err := t.fire(ctx, hooks.Input{Event: hooks.PostCompact, Trigger: event.TriggerOverflow, Tokens: after})
	return err
}
