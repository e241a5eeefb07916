package journal

import "github.com/bamboo/bamboo/internal/llm"

// Spend is what some replies came to. The zero value is nothing spent.
type Spend struct {
	Usage llm.Usage `json:"usage"`
	// KnownCostUSD is for the replies that had a price, and UnpricedTokens is the size of the others.
	KnownCostUSD   float64 `json:"known_cost_usd"`
	UnpricedTokens int     `json:"unpriced_tokens"`
}

// Spend returns what a usage record or an end record says was spent.
func (r *Record) Spend() Spend {
	if r.Usage == nil {
		return Spend{}
	}
	if r.CostUSD == nil {
		return Spend{Usage: *r.Usage, UnpricedTokens: r.Usage.Total()}
	}
	return Spend{Usage: *r.Usage, KnownCostUSD: *r.CostUSD}
}

// Plus returns the sum of the two.
func (s Spend) Plus(other Spend) Spend {
	return Spend{
		Usage:          s.Usage.Plus(other.Usage),
		KnownCostUSD:   llm.RoundCost(s.KnownCostUSD + other.KnownCostUSD),
		UnpricedTokens: s.UnpricedTokens + other.UnpricedTokens,
	}
}

// CostUSD is nil if any part of the cost is unknown.
func (s Spend) CostUSD() *float64 {
	if s.UnpricedTokens > 0 {
		return nil
	}
	return &s.KnownCostUSD
}
