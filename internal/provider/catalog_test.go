package provider

import (
	"testing"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/profile"
)

func describe(t *testing.T, name string) llm.Info {
	resolver := Resolver{Profile: &profile.Profile{}}
	p, id, err := resolver.Parse(name)
	if err != nil {
		t.Fatal(err)
	}
	return resolver.Describe(&p, id)
}

func TestEveryListedModelHasLimitsAndAPrice(t *testing.T) {
	var names []string
	for _, known := range Catalog() {
		names = append(names, known.Provider+"/"+known.ID)
	}
	for _, p := range presets() {
		if p.DefaultModel != "" && p.Name != "openrouter" { // which reports each cost
			names = append(names, p.Name+"/"+p.DefaultModel)
		}
	}

	for _, name := range names {
		info := describe(t, name)
		if info.Assumed || info.MaxOutput == 0 || info.Price == nil || info.Price.Output == 0 {
			t.Errorf("%s is described as %+v", name, info)
		}
	}
}

func TestCostsAndThinking(t *testing.T) {
	long := llm.Usage{Input: 1_000_000, Output: 1_000_000}
	tests := []struct {
		name      string
		cost      float64
		reasoning llm.Reasoning
	}{
		{name: "anthropic/claude-sonnet-5-6", cost: 12, reasoning: llm.AlwaysThinks},
		{name: "anthropic/claude-opus-5-6", cost: 24, reasoning: llm.AlwaysThinks},
		{name: "anthropic/claude-opus-5-5", cost: 24, reasoning: llm.AlwaysThinks},
		{name: "anthropic/claude-fable-5-2", cost: 48, reasoning: llm.AlwaysThinks},
		{name: "anthropic/claude-sonnet-5-5", cost: 12, reasoning: llm.OffBetweenTools},
		{name: "anthropic/claude-haiku-5-5", cost: 3, reasoning: llm.OffOnRequest},
		{name: "anthropic/claude-sonnet-5", cost: 12, reasoning: llm.OffOnRequest},
		{name: "anthropic/claude-opus-4-8", cost: 30, reasoning: llm.OffByDefault},
		{name: "anthropic/claude-opus-4-5", cost: 30, reasoning: llm.Budgeted},
		{name: "openai/gpt-6.2-sol", cost: 19, reasoning: llm.AlwaysThinks},
		{name: "openai/gpt-6.1-terra", cost: 9.5, reasoning: llm.OffOnRequest},

		{name: "anthropic/claude-haiku-4-5-20251001", cost: 6, reasoning: llm.Budgeted},
		{name: "anthropic/claude-haiku-4-5@20251001", cost: 6, reasoning: llm.Budgeted},
		{name: "anthropic/global.anthropic.claude-haiku-4-5-20251001-v1:0", cost: 6, reasoning: llm.Budgeted},
		{name: "anthropic/us.anthropic.claude-sonnet-5-5", cost: 13.2, reasoning: llm.OffBetweenTools},
		{name: "anthropic/arn:aws:1:p/eu.anthropic.claude-opus-4-6-v1", cost: 33, reasoning: llm.OffByDefault},
		{name: "openai/openai.gpt-6.2-sol", cost: 19, reasoning: llm.AlwaysThinks},
	}
	for _, test := range tests {
		info := describe(t, test.name)
		if info.Price == nil || info.OutputCap() != 32_000 {
			t.Errorf("%s is described as %+v", test.name, info)
			continue
		}
		if cost := info.Price.Cost(long, llm.CacheShort); cost != test.cost || info.Reasoning != test.reasoning {
			t.Errorf("%s costs %g and has reasoning %d, want %+v", test.name, cost, info.Reasoning, test)
		}
	}
}
