package provider

import (
	"strings"

	"github.com/bamboo/bamboo/internal/llm"
)

// CatalogDate is when the limits and prices below were last checked.
const CatalogDate = "2026-12-25"

// Known is a model in the built-in table.
type Known struct {
	Provider, ID string
	llm.Info
}

// Catalog returns the built-in table. A nil price is one that is not known for sure.
func Catalog() []Known {
	claude := func(id string, reasoning llm.Reasoning, price *llm.Price) Known {
		return Known{"anthropic", id, llm.Info{ContextWindow: 1_000_000, MaxOutput: 128_000, Reasoning: reasoning, Price: price}}
	}
	gpt := func(id string, reasoning llm.Reasoning, price *llm.Price) Known {
		price.LongWrite = 0
		return Known{"openai", id, llm.Info{ContextWindow: 922_000, MaxOutput: 128_000, Reasoning: reasoning, Price: price}}
	}
	other := func(provider, id string) Known { return Known{provider, id, llm.Info{ContextWindow: 1_000_000}} }
	usd := func(input, output, cacheRead float64, tier llm.Tier) *llm.Price {
		return &llm.Price{Input: input, Output: output, CacheRead: cacheRead, CacheWrite: 1.25 * input, LongWrite: 2 * input, Tier: tier}
	}
	flat, long := llm.Tier{}, llm.Tier{Above: 272_000, Input: 2, Output: 1.5}
	return []Known{
		claude("claude-sonnet-5-6", llm.AlwaysThinks, usd(2, 10, 0.10, flat)),
		claude("claude-opus-5-6", llm.AlwaysThinks, usd(4, 20, 0.20, flat)),
		claude("claude-fable-5-2", llm.AlwaysThinks, usd(8, 40, 0.20, flat)),
		claude("claude-sonnet-5-5", llm.OffBetweenTools, usd(2, 10, 0.10, flat)),
		claude("claude-opus-5-5", llm.AlwaysThinks, usd(4, 20, 0.20, flat)),
		claude("claude-haiku-5-5", llm.OffOnRequest, usd(0.10, 0.50, 0.01, llm.Tier{Above: 100_000, Input: 5, Output: 5})),
		claude("claude-sonnet-5", llm.OffOnRequest, nil),
		claude("claude-opus-5", llm.OffOnRequest, nil),
		claude("claude-sonnet-4-6", llm.OffByDefault, nil),
		claude("claude-opus-4-8", llm.OffByDefault, nil),
		claude("claude-opus-4-7", llm.OffByDefault, nil),
		claude("claude-opus-4-6", llm.OffByDefault, nil),
		{"anthropic", "claude-opus-4-5", llm.Info{ContextWindow: 200_000, MaxOutput: 64_000, Reasoning: llm.Budgeted}},
		{"anthropic", "claude-haiku-4-5", llm.Info{ContextWindow: 200_000, MaxOutput: 64_000, Reasoning: llm.Budgeted, Price: usd(1, 5, 0.10, flat)}},
		gpt("gpt-6.2-sol", llm.AlwaysThinks, usd(2, 10, 0.10, long)),
		gpt("gpt-6.2-astra", llm.AlwaysThinks, usd(8, 40, 0.40, long)),
		gpt("gpt-6.1-terra", llm.OffOnRequest, usd(1, 5, 0.05, flat)),
		gpt("gpt-6-luna", llm.OffOnRequest, usd(0.10, 0.50, 0.01, flat)),
		other("deepseek", "deepseek-flash"),
		other("deepseek", "deepseek-v4-pro"),
		other("gemini", "gemini-3.8-flash"),
		other("gemini", "gemini-4-argon"),
	}
}

// lookUp finds a model by its id, with or without a date after it.
func lookUp(id string) (Known, bool) {
	for _, known := range Catalog() {
		if date, ok := strings.CutPrefix(id, known.ID); ok && (date == "" || strings.HasPrefix(date, "-20")) {
			return known, true
		}
	}
	return Known{}, false
}

// assume describes a model that is not in the table. A vendor's is taken to be of its newest
// generation; any other is sent no reasoning field unless the user asks for one.
func assume(p *Provider, id string) llm.Info {
	info := llm.Info{ContextWindow: 128_000, Assumed: true, Reasoning: llm.OffByDefault}
	switch {
	case strings.HasPrefix(id, "gpt-4"):
		info.Reasoning, info.MaxOutput = llm.NeverThinks, 16_000
	case strings.HasPrefix(id, "gpt-5.6"), strings.HasPrefix(id, "gpt-6-sol"):
		info.ContextWindow, info.Reasoning = 272_000, llm.OffOnRequest
	case strings.HasPrefix(id, "gpt-"):
		info.ContextWindow, info.Reasoning = 272_000, llm.AlwaysThinks
	case strings.HasPrefix(id, "claude-"):
		info.ContextWindow, info.Reasoning = 1_000_000, llm.AlwaysThinks
	case p.onThisMachine():
		info.ContextWindow, info.MaxOutput = 32_768, 8192
	default:
		info.MaxOutput = 8192
	}
	return info
}
