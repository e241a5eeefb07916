package loop

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
)

// Budget adds up what a run spends. A zero limit is none. Time is limited through the context.
type Budget struct {
	MaxCost   float64
	MaxTokens int
	// Whole, if set, is the budget of a larger run, which is charged and checked too.
	Whole *Budget

	mu       sync.Mutex
	usage    llm.Usage
	cost     float64
	unpriced bool
}

// Charge adds one reply, whose cost is nil if unknown.
func (b *Budget) Charge(usage llm.Usage, cost *float64) {
	if b.Whole != nil {
		b.Whole.Charge(usage, cost)
	}
	b.Restore(usage, cost)
}

// Restore adds what an earlier process has spent. The larger run is not charged, since it restores its own.
func (b *Budget) Restore(usage llm.Usage, cost *float64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.usage = b.usage.Plus(usage)
	if cost == nil {
		b.unpriced = true
	} else {
		b.cost = llm.RoundCost(b.cost + *cost)
	}
}

// Spent returns the totals. The cost is nil if any part of it is unknown.
func (b *Budget) Spent() (llm.Usage, *float64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.unpriced {
		return b.usage, nil
	}
	return b.usage, new(b.cost)
}

// Check returns why no more work may start, or nil.
func (b *Budget) Check(ctx context.Context) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case b.MaxCost > 0 && b.cost >= b.MaxCost:
		return &event.Stop{
			Reason:  event.ReasonCost,
			Message: fmt.Sprintf("stopped after spending $%.4f of $%g; raise --max-cost", b.cost, b.MaxCost),
		}
	case b.MaxTokens > 0 && b.usage.Total() >= b.MaxTokens:
		return &event.Stop{
			Reason: event.ReasonTokens,
			Message: fmt.Sprintf("stopped after using %d tokens of %d; raise --max-total-tokens",
				b.usage.Total(), b.MaxTokens),
		}
	case b.Whole != nil:
		return b.Whole.Check(ctx)
	}
	return nil
}

// LimitsCost reports whether prices must be known.
func (b *Budget) LimitsCost() bool {
	return b.MaxCost > 0 || b.Whole != nil && b.Whole.LimitsCost()
}

// Left returns what remains of each limit. Zero still means none, so a limit that is spent leaves a trace.
func (b *Budget) Left() (cost float64, tokens int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.MaxCost > 0 {
		cost = max(llm.RoundCost(b.MaxCost-b.cost), 1e-9)
	}
	if b.MaxTokens > 0 {
		tokens = max(b.MaxTokens-b.usage.Total(), 1)
	}
	return cost, tokens
}

// WithTimeout applies a time budget, of which zero is none.
func WithTimeout(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return WithTimeoutSince(ctx, time.Now(), limit)
}

// WithTimeoutSince is [WithTimeout] for a run that has begun already.
func WithTimeoutSince(ctx context.Context, begun time.Time, limit time.Duration) (context.Context, context.CancelFunc) {
	if limit == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithDeadlineCause(ctx, begun.Add(limit), &event.Stop{
		Reason:  event.ReasonTimeout,
		Message: fmt.Sprintf("stopped at the time limit of %s; raise --timeout", limit),
	})
}
