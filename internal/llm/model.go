package llm

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Model is a model that can be asked, with what is known of it.
type Model struct {
	Name   string // PROVIDER/ID
	Client Client
	// BaseURL is where the client sends its requests, if that is known.
	BaseURL string
	// Advice says what the user can do about a fault.
	Advice map[Fault]string
	// Disconnect, if set, closes the connections that are kept for later requests.
	Disconnect func()
	// Lessons, if set, is shared by all copies of the model.
	Lessons *Lessons
	Info
}

// Info is what is known of a model.
type Info struct {
	ContextWindow int
	// Assumed is true if ContextWindow is a guess, because no catalog, server or profile gave it.
	Assumed   bool
	MaxOutput int    // zero if unknown
	Price     *Price // nil if unknown
	// OwnPrice is true if the user has given the price.
	OwnPrice bool
	// ReportsCost is true if the provider says what each reply cost, so that no price is needed.
	ReportsCost bool
	Reasoning   Reasoning
	TextOnly    bool
	// Truncates is true of servers that drop the start of a long prompt without an error.
	Truncates bool
}

// Reasoning is a model's way of switching thinking on and off.
type Reasoning int

// The generations of reasoning controls, newest first. An unknown model is taken to be the newest.
const (
	AlwaysThinks    Reasoning = iota // by effort; the least is "low"
	OffBetweenTools                  // by effort; off with type "between_tools"
	OffOnRequest                     // by effort; on unless told otherwise
	OffByDefault                     // by effort; off unless told otherwise
	Budgeted                         // by a budget of tokens; off unless told otherwise
	NeverThinks
)

// OutputCap is the default limit of one reply: room to reason and write a large file, but no more
// than a quarter of a small window, since many servers count it against the window in advance.
func (i Info) OutputCap() int {
	limit := min(32_000, i.ContextWindow/4)
	if i.MaxOutput > 0 {
		limit = min(limit, i.MaxOutput)
	}
	return max(limit, 16) // the least that Responses accepts
}

// CostOf returns what a reply cost, or nil if that is unknown. What the provider reports beats the table, unless it
// is nothing, which gateways report for a model that they do not know. The user's own price beats both.
func (i Info) CostOf(usage Usage, cache Cache, reported *float64) *float64 {
	isBelieved := reported != nil && *reported > 0 && !i.OwnPrice
	if isBelieved || i.Price == nil {
		return reported
	}
	return new(i.Price.Cost(usage, cache))
}

// Price is in US dollars for a million tokens.
type Price struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cache_read"`
	CacheWrite float64 `json:"cache_write"`
	// LongWrite is the price of a write to the one-hour cache, where that differs.
	LongWrite float64 `json:"-"`
	Tier      Tier    `json:"-"`
}

// Tier multiplies the prices of a request whose prompt has more than Above tokens.
type Tier struct {
	Above         int
	Input, Output float64
}

// Cost returns the price of one request in US dollars.
func (p *Price) Cost(usage Usage, cache Cache) float64 {
	writePrice := p.CacheWrite
	if cache == CacheLong && p.LongWrite > 0 {
		writePrice = p.LongWrite
	}

	inputCost := float64(usage.Input)*p.Input +
		float64(usage.CacheRead)*p.CacheRead +
		float64(usage.CacheWrite)*writePrice
	outputCost := float64(usage.Output) * p.Output
	if p.Tier.Above > 0 && usage.Prompt() > p.Tier.Above {
		inputCost *= p.Tier.Input
		outputCost *= p.Tier.Output
	}
	return RoundCost((inputCost + outputCost) / 1e6)
}

// Times returns the price list with a surcharge.
func (p *Price) Times(factor float64) *Price {
	return &Price{
		Input:      RoundCost(p.Input * factor),
		Output:     RoundCost(p.Output * factor),
		CacheRead:  RoundCost(p.CacheRead * factor),
		CacheWrite: RoundCost(p.CacheWrite * factor),
		LongWrite:  RoundCost(p.LongWrite * factor),
		Tier:       p.Tier,
	}
}

// RoundCost drops the noise that floating point adds to sums of prices.
func RoundCost(usd float64) float64 { return math.Round(usd*1e10) / 1e10 }

// KnowsPatches reports whether a model is one of those trained on apply_patch as a freeform tool: GPT-5 and later.
func KnowsPatches(model string) bool {
	name := strings.ToLower(model)
	_, version, isGPT := strings.Cut(name, "gpt-")
	digits := version[:len(version)-len(strings.TrimLeft(version, "0123456789"))]
	generation, _ := strconv.Atoi(digits)
	const azuresGPT35 = 35
	return isGPT && generation >= 5 && generation != azuresGPT35 || strings.Contains(name, "codex")
}

// CheckPrice reports that no limit on cost can be kept with the model of this name, if so.
func (i Info) CheckPrice(name string) error {
	if i.Price != nil || i.ReportsCost {
		return nil
	}
	return fmt.Errorf("a cost limit needs the price of %s, which is not known; "+
		"set models.%[1]s.price in a profile, or use --max-total-tokens", name)
}
