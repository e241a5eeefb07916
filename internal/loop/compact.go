package loop

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/bamboo/bamboo/internal/compact"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/llm"
)

// maxOverflows bounds the compactions for one request that the provider keeps refusing.
const maxOverflows = 3

// requestWithRoom makes a request, first compacting if need be, and mends the history if the provider objects to it.
func (t *Turn) requestWithRoom(ctx context.Context, purpose purpose) (*received, error) {
	q := question{history: t.History, purpose: purpose}
	if t.continuing {
		q.answerSoFar = t.Answer
	}
	reply, err := t.requestAndMend(ctx, q)

	failure, fromProvider := errors.AsType[*llm.Error](err)
	switch {
	case fromProvider && failure.IsAboutSize():
		return t.trySmaller(ctx, q, err, lighterHistory(t.History.Messages))
	case fromProvider && failure.Unexplained:
		return t.trySmaller(ctx, q, err, smallerHistories(t.History.Messages))
	default:
		return reply, err
	}
}

// requestAndMend deals with the objections that name their cause.
func (t *Turn) requestAndMend(ctx context.Context, q question) (*received, error) {
	if t.crowded() {
		if _, err := t.compact(ctx, event.TriggerAuto); err != nil {
			return nil, err
		}
	}
	overflows := 0
	for {
		reply, err := t.Loop.Requester.request(ctx, q)
		failure, fromProvider := errors.AsType[*llm.Error](err)
		switch {
		case fromProvider && failure.Fault == llm.FaultReasoning && t.History.hasReasoning():
			t.warn("the provider rejected earlier reasoning, so it was dropped from the conversation")
			err = t.History.StripReasoning()
		case fromProvider && failure.IsAboutSize():
			overflows++
			err = t.recoverFromOverflow(ctx, err, overflows)
		default:
			return reply, err
		}
		if err != nil {
			return nil, err
		}
	}
}

// recoverFromOverflow compacts, and returns nil if the request is now worth sending again.
func (t *Turn) recoverFromOverflow(ctx context.Context, overflow error, count int) error {
	if count <= maxOverflows && t.History.hasReplies() {
		shrank, err := t.compact(ctx, event.TriggerOverflow)
		if shrank || err != nil {
			return err
		}
	}
	return fmt.Errorf("%w. %s", overflow, t.describeIrreducible())
}

// Compact makes room at the user's request, and reports whether there was any to make. Words that say what to keep
// can only be followed by a summary, so with any that is the only stage.
func (t *Turn) Compact(ctx context.Context, keep string) (bool, error) {
	if !t.History.hasReplies() {
		return false, nil
	}
	if keep != "" {
		summarising := *t.Loop
		summarising.Stages = []compact.Stage{compact.Summary{Keep: keep}}
		t.Loop = &summarising
	}
	return t.compact(ctx, event.TriggerManual)
}

// sizeLimit is the size at which to compact: with room left for a reply, and below where a price rises.
func (t *Turn) sizeLimit() int {
	model := t.Loop.Requester.Model()
	window := model.ContextWindow
	limit := min(window*85/100, window-t.Loop.Requester.outputCap())
	limit = max(limit, window/2)
	if model.Price != nil && model.Price.Tier.Above > 0 {
		limit = min(limit, model.Price.Tier.Above*95/100)
	}
	return limit
}

// crowded reports whether the history is due for a compaction that can help. When what must be
// kept is itself near the limit, compacting would only throw away each step as it is taken.
func (t *Turn) crowded() bool {
	size := t.History.Tokens()
	limit := t.sizeLimit()
	if size <= limit || !t.History.hasReplies() {
		return false
	}
	if size > t.Loop.Requester.Model().ContextWindow*95/100 {
		return true
	}
	mustKeep := t.History.fixedTokens() + t.History.requestTokens()
	return mustKeep < limit*9/10
}

// describeIrreducible names what no compaction can free.
func (t *Turn) describeIrreducible() string {
	return fmt.Sprintf(
		"The system prompt and tools take about %d tokens and the user's requests %d, and neither can be compacted",
		t.History.fixedTokens(), t.History.requestTokens())
}

// compact runs the stages, and reports whether the history has become smaller.
func (t *Turn) compact(ctx context.Context, trigger string) (shrank bool, err error) {
	history := t.History
	before := history.Tokens()
	if _, err := t.fire(ctx, hooks.Input{Event: hooks.PreCompact, Trigger: trigger, Tokens: before}); err != nil {
		if trigger == event.TriggerOverflow || ctx.Err() != nil {
			return false, err
		}
		t.warn("compaction was " + err.Error())
		return false, nil
	}

	limit := t.sizeLimit()
	job := t.newCompaction(trigger, before, limit)
	stages := compact.Run(ctx, t.Loop.Stages, job, func(stage string, err error) {
		t.warn(fmt.Sprintf("the %s stage of compaction failed: %v", stage, err))
	})
	if err := t.Loop.Budget.Check(ctx); err != nil {
		return false, err
	}
	after := history.fixedTokens() + compact.Size(job.Messages)
	if err := t.checkFit(after); err != nil {
		return false, err
	}
	if !history.hasReasoning() && slices.EqualFunc(job.Messages, history.Messages, sameSize) {
		return false, nil
	}

	if err := history.replace(job.Messages); err != nil {
		return false, err
	}
	t.Loop.Emit(event.Compact{Trigger: trigger, Stages: stages, TokensBefore: before, TokensAfter: after})
	t.notes = append(t.notes, t.Loop.Restore(history.Messages, (limit-after)/3)...)

	// What was restored belongs in the history even if a hook now ends the turn.
	_, objection := t.fire(ctx, hooks.Input{Event: hooks.PostCompact, Trigger: trigger, Tokens: after})
	if err := t.tellNotes(); err != nil {
		return false, err
	}
	return objection == nil, objection
}

// newCompaction sets the sizes to reach. The provider's count, or its refusal, may show that the estimates
// are too low, so each size is also a share of the messages, whatever their true size.
func (t *Turn) newCompaction(trigger string, size, limit int) *compact.Job {
	history := t.History
	estimate := compact.Size(history.Messages)
	job := &compact.Job{
		Original:  history.Messages,
		Limit:     limit - history.fixedTokens(),
		Summarise: t.summarise,
	}
	if trigger == event.TriggerOverflow {
		smallest := history.requestTokens() + minReplyRoom
		job.Limit = min(job.Limit, max(estimate*3/4, smallest))
	}
	scaledToLimit := estimate * limit / max(size, limit)
	job.Target = min(job.Limit, scaledToLimit) / 2
	return job
}

func (t *Turn) checkFit(tokens int) error {
	model := t.Loop.Requester.Model()
	if tokens <= model.ContextWindow || model.Assumed {
		return nil
	}
	return &llm.Error{
		Fault: llm.FaultOverflow,
		Message: fmt.Sprintf("the conversation does not fit the %d tokens of %s. %s; "+
			"start a new session, or use a model with a larger window",
			model.ContextWindow, model.Name, t.describeIrreducible()),
	}
}

func (t *Turn) summarise(ctx context.Context, messages []*llm.Message) (string, error) {
	history := &History{System: t.History.System, Tools: t.History.Tools, Messages: messages}
	reply, err := t.Loop.Requester.request(ctx, question{history: history, purpose: forSummary})
	if err != nil || reply.Stop == llm.StopRefusal {
		return "", err
	}
	return reply.Message.Text(), nil
}

func sameSize(a, b *llm.Message) bool { return a.Tokens() == b.Tokens() }
