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
	// Daily, if set, is charged and checked too.
	Daily Daily

	mu       sync.Mutex
	usage    llm.Usage
	cost     float64
	unpriced bool
}

// Daily is what many runs may spend in a day, whichever processes do them.
type Daily interface {
	Charge(usd float64)
	// IsLimited is false if spending is only counted.
	IsLimited() bool
	// Left returns what remains of today's limit, or the error that stops a run if nothing does.
	Left() (usd float64, err error)
}

// Charge adds one reply, whose cost is nil if unknown.
func (b *Budget) Charge(usage llm.Usage, cost *float64) {
	if b.Whole != nil {
		b.Whole.Charge(usage, cost)
	}
	if b.Daily != nil && cost != nil {
		b.Daily.Charge(*cost)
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
	case b.hasDailyLimit():
		_, err := b.Daily.Left()
		return err
	}
	return nil
}

func (b *Budget) hasDailyLimit() bool { return b.Daily != nil && b.Daily.IsLimited() }

// LimitsCost reports whether prices must be known.
func (b *Budget) LimitsCost() bool {
	return b.MaxCost > 0 || b.hasDailyLimit() || b.Whole != nil && b.Whole.LimitsCost()
}

// Left returns what remains of each limit. Zero still means none, so a limit that is spent leaves a trace.
func (b *Budget) Left() (cost float64, tokens int) {
	const leastCost = 1e-9

	b.mu.Lock()
	defer b.mu.Unlock()
	if b.MaxCost > 0 {
		cost = max(llm.RoundCost(b.MaxCost-b.cost), leastCost)
	}
	if b.hasDailyLimit() {
		today, _ := b.Daily.Left() // Check reports why there is nothing.
		if cost == 0 || today < cost {
			cost = max(today, leastCost)
		}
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
