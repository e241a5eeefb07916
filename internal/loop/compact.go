package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/bamboo/bamboo/internal/compact"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/llm"
)

// What sets off a compaction.
const (
	triggerAuto     = "auto"
	triggerManual   = "manual"
	triggerOverflow = "overflow"
)

// maxOverflows bounds the compactions for one request that the provider keeps refusing.
const maxOverflows = 3

// request asks the model, first making room if need be, and mends the history if the provider objects to it.
func (t *Turn) request(ctx context.Context, purpose Purpose) (*llm.Reply, error) {
	if t.crowded() {
		if _, err := t.compact(ctx, triggerAuto); err != nil {
			return nil, err
		}
	}
	for overflows := 0; ; {
		reply, err := t.Asker.Ask(ctx, t.History, purpose)
		switch e, _ := errors.AsType[*llm.Error](err); {
		case e != nil && e.Fault == llm.FaultReasoning && t.History.HasReasoning():
			t.Emit(event.Warning{Message: "the provider rejected earlier reasoning, so it was dropped from the conversation"})
			if err := t.History.StripReasoning(); err != nil {
				return nil, err
			}
		case e != nil && e.Fault == llm.FaultOverflow:
			var shrank bool
			var failure error
			if overflows++; overflows <= maxOverflows && t.hasWork() {
				shrank, failure = t.compact(ctx, triggerOverflow)
			}
			if !shrank {
				return nil, cmp.Or(failure, fmt.Errorf("%w. %s", err, t.irreducible()))
			}
		default:
			return reply, err
		}
	}
}

// Compact makes room at the user's request, and reports whether there was any to make.
func (t *Turn) Compact(ctx context.Context) (bool, error) {
	if !t.hasWork() {
		return false, nil
	}
	return t.compact(ctx, triggerManual)
}

// limit is the size at which to compact: with room left for a reply, and below where a price rises.
func (t *Turn) limit() int {
	m := t.Asker.Model()
	limit := max(min(m.ContextWindow*85/100, m.ContextWindow-t.Asker.OutputCap()), m.ContextWindow/2)
	if m.Price != nil && m.Price.Tier.Above > 0 {
		limit = min(limit, m.Price.Tier.Above*95/100)
	}
	return limit
}

// crowded reports whether the history is due for a compaction that can help. When what must be
// kept is itself near the limit, compacting would only throw away each step as it is taken.
func (t *Turn) crowded() bool {
	size, limit := t.History.Tokens(), t.limit()
	if size <= limit || !t.hasWork() {
		return false
	}
	return size > t.Asker.Model().ContextWindow*95/100 || t.History.fixedTokens()+compact.Size(compact.Requests(t.History.Messages)) < limit*9/10
}

func (t *Turn) hasWork() bool {
	return slices.ContainsFunc(t.History.Messages, func(m *llm.Message) bool { return m.Role == llm.Assistant })
}

// irreducible names what no compaction can free.
func (t *Turn) irreducible() string {
	return fmt.Sprintf("The system prompt and tools take about %d tokens and the user's requests %d, and neither can be compacted",
		t.History.fixedTokens(), compact.Size(compact.Requests(t.History.Messages)))
}

// compact runs the stages, and reports whether the history has become smaller.
func (t *Turn) compact(ctx context.Context, trigger string) (shrank bool, err error) {
	h, m, limit := t.History, t.Asker.Model(), t.limit()
	before, estimate := h.Tokens(), compact.Size(h.Messages)
	if out, _ := t.fire(ctx, hooks.Input{Event: hooks.PreCompact, Trigger: trigger, Tokens: before}); out.Blocked() {
		if trigger == triggerOverflow || ctx.Err() != nil {
			return false, cmp.Or[error](context.Cause(ctx), Objection(out))
		}
		t.Emit(event.Warning{Message: "compaction was " + Objection(out).Message})
		return false, nil
	}
	// The provider's count, or its refusal, may show that the estimates are too low. So the target
	// is also a share of the messages, whatever their true size.
	job := &compact.Job{Original: h.Messages, Limit: limit - h.fixedTokens(), Summarise: t.summarise}
	if trigger == triggerOverflow {
		job.Limit = min(job.Limit, max(estimate*3/4, compact.Size(compact.Requests(h.Messages))+minReplyRoom))
	}
	job.Target = min(job.Limit/2, estimate*limit/max(before, limit)/2)
	stages := compact.Run(ctx, t.Stages, job, func(stage string, err error) {
		t.Emit(event.Warning{Message: fmt.Sprintf("the %s stage of compaction failed: %v", stage, err)})
	})
	if err := t.Budget.Check(ctx); err != nil {
		return false, err
	}
	after := h.fixedTokens() + compact.Size(job.Messages)
	if after > m.ContextWindow && !m.Assumed {
		return false, &llm.Error{Fault: llm.FaultOverflow, Message: fmt.Sprintf("the conversation does not fit the %d tokens of %s. %s; "+
			"start a new session, or use a model with a larger window", m.ContextWindow, m.Name, t.irreducible())}
	}
	if !h.HasReasoning() && slices.EqualFunc(job.Messages, h.Messages, func(a, b *llm.Message) bool { return a.Tokens() == b.Tokens() }) {
		return false, nil
	}
	if err := h.Replace(job.Messages); err != nil {
		return false, err
	}
	t.Emit(event.Compact{Trigger: trigger, Stages: stages, TokensBefore: before, TokensAfter: after})
	if t.Restore != nil {
		t.notes = append(t.notes, t.Restore(h.Messages, (limit-after)/3)...)
	}
	_, err = t.fire(ctx, hooks.Input{Event: hooks.PostCompact, Trigger: trigger, Tokens: after})
	return err == nil, cmp.Or(err, t.tellNotes())
}

func (t *Turn) summarise(ctx context.Context, messages []*llm.Message) (string, error) {
	reply, err := t.Asker.Ask(ctx, &History{System: t.History.System, Tools: t.History.Tools, Messages: messages}, ForSummary)
	if err != nil || reply.Stop == llm.StopRefusal {
		return "", err
	}
	return reply.Message.Text(), nil
}
