package provider

import (
	"strings"

	"github.com/bamboo/bamboo/internal/llm"
)

// CatalogDate is when the limits and prices below were last checked.
const CatalogDate = "2026-12-25"

// CatalogEntry is a model in the built-in table.
type CatalogEntry struct {
	Provider string
	ID       string
	llm.Info
}

// Catalog returns the built-in table. A nil price is one that is not known for sure.
func Catalog() []CatalogEntry {
	flat := llm.Tier{}
	haikuTier := llm.Tier{Above: 100_000, Input: 5, Output: 5}
	gptTier := llm.Tier{Above: 272_000, Input: 2, Output: 1.5}

	// The prices are those of input, output and cache reads, in that order.
	return []CatalogEntry{
		claude("claude-sonnet-5-6", llm.AlwaysThinks, usd(2, 10, 0.10, flat)),
		claude("claude-opus-5-6", llm.AlwaysThinks, usd(4, 20, 0.20, flat)),
		claude("claude-fable-5-2", llm.AlwaysThinks, usd(8, 40, 0.20, flat)),
		claude("claude-sonnet-5-5", llm.OffBetweenTools, usd(2, 10, 0.10, flat)),
		claude("claude-opus-5-5", llm.AlwaysThinks, usd(4, 20, 0.20, flat)),
		claude("claude-haiku-5-5", llm.OffOnRequest, usd(0.10, 0.50, 0.01, haikuTier)),
		claude("claude-sonnet-5", llm.OffOnRequest, nil),
		claude("claude-opus-5", llm.OffOnRequest, nil),
		claude("claude-sonnet-4-6", llm.OffByDefault, nil),
		claude("claude-opus-4-8", llm.OffByDefault, nil),
		claude("claude-opus-4-7", llm.OffByDefault, nil),
		claude("claude-opus-4-6", llm.OffByDefault, nil),
		budgetedClaude("claude-opus-4-5", nil),
		budgetedClaude("claude-haiku-4-5", usd(1, 5, 0.10, flat)),

		gpt("gpt-6.2-sol", llm.AlwaysThinks, usd(2, 10, 0.10, gptTier)),
		gpt("gpt-6.2-astra", llm.AlwaysThinks, usd(8, 40, 0.40, gptTier)),
		gpt("gpt-6.1-terra", llm.OffOnRequest, usd(1, 5, 0.05, flat)),
		gpt("gpt-6-luna", llm.OffOnRequest, usd(0.10, 0.50, 0.01, flat)),

		{Provider: "deepseek", ID: "deepseek-flash", Info: llm.Info{ContextWindow: 1_000_000}},
		{Provider: "deepseek", ID: "deepseek-v4-pro", Info: llm.Info{ContextWindow: 1_000_000}},
		{Provider: "gemini", ID: "gemini-3.8-flash", Info: llm.Info{ContextWindow: 1_000_000}},
		{Provider: "gemini", ID: "gemini-4-argon", Info: llm.Info{ContextWindow: 1_000_000}},
	}
}

func claude(id string, reasoning llm.Reasoning, price *llm.Price) CatalogEntry {
	info := llm.Info{
		ContextWindow: 1_000_000,
		MaxOutput:     128_000,
		Reasoning:     reasoning,
		Price:         price,
	}
	return CatalogEntry{Provider: "anthropic", ID: id, Info: info}
}

// budgetedClaude describes a model of the generation that thinks by a budget of tokens.
func budgetedClaude(id string, price *llm.Price) CatalogEntry {
	info := llm.Info{
		ContextWindow: 200_000,
		MaxOutput:     64_000,
		Reasoning:     llm.Budgeted,
		Price:         price,
	}
	return CatalogEntry{Provider: "anthropic", ID: id, Info: info}
}

func gpt(id string, reasoning llm.Reasoning, price *llm.Price) CatalogEntry {
	price.LongWrite = 0 // every cache write has the same price
	info := llm.Info{
		ContextWindow: 922_000,
		MaxOutput:     128_000,
		Reasoning:     reasoning,
		Price:         price,
	}
	return CatalogEntry{Provider: "openai", ID: id, Info: info}
}

// usd returns a price list in which cache writes cost the usual multiples of input.
func usd(input, output, cacheRead float64, tier llm.Tier) *llm.Price {
	return &llm.Price{
		Input:      input,
		Output:     output,
		CacheRead:  cacheRead,
		CacheWrite: 1.25 * input,
		LongWrite:  2 * input,
		Tier:       tier,
	}
}

// lookUp finds a model by its id, with or without a date after it.
func lookUp(id string) (CatalogEntry, bool) {
	for _, known := range Catalog() {
		suffix, ok := strings.CutPrefix(id, known.ID)
		if ok && (suffix == "" || strings.HasPrefix(suffix, "-20")) {
			return known, true
		}
	}
	return CatalogEntry{}, false
}

// assume describes a model that is not in the table. A vendor's model is taken to be of its newest
// generation. Any other is sent no reasoning field unless the user asks for one.
func assume(p *Provider, id string) llm.Info {
	info := llm.Info{ContextWindow: 128_000, Assumed: true, Reasoning: llm.OffByDefault}
	switch {
	case strings.HasPrefix(id, "gpt-4"):
		info.MaxOutput = 16_000
		info.Reasoning = llm.NeverThinks
	case strings.HasPrefix(id, "gpt-5.6"), strings.HasPrefix(id, "gpt-6-sol"):
		info.ContextWindow = 272_000
		info.Reasoning = llm.OffOnRequest
	case strings.HasPrefix(id, "gpt-"):
		info.ContextWindow = 272_000
		info.Reasoning = llm.AlwaysThinks
	case strings.HasPrefix(id, "claude-"):
		info.ContextWindow = 1_000_000
		info.Reasoning = llm.AlwaysThinks
	case p.onThisMachine():
		info.ContextWindow = 32_768
		info.MaxOutput = 8192
	default:
		info.MaxOutput = 8192
	}
	return info
}
