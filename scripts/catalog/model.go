package main

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/llm"
)

// graceDays is how long a model stays in the table after its end, since clouds go on serving it for a while.
const graceDays = 90

var (
	// ownKey matches the keys that are a vendor's own ids. The source also lists resellers' spellings.
	ownKey = regexp.MustCompile(`^(?:claude-|gpt-|o\d|gemini/gemini-|deepseek-)[a-z0-9.-]*$`)
	// unwanted matches dated ids, which find the row without their date, and models that are not for an agent.
	unwanted = regexp.MustCompile(`-20\d\d|audio|realtime|search|robotics|gemma|-exp`)
)

// model is a row of the table.
type model struct {
	provider  string
	id        string
	window    int64
	maxOutput int64
	reasoning string // the name of an [llm.Reasoning]
	price     llm.Price
}

// readModel returns the row for an entry of the source, if that is a current model with tools and a price.
func readModel(key string, data []byte, today time.Time) (model, bool) {
	entry := gjson.ParseBytes(data)
	m := model{
		provider:  entry.Get("litellm_provider").Str,
		id:        strings.TrimPrefix(key, "gemini/"),
		window:    entry.Get("max_input_tokens").Int(),
		maxOutput: entry.Get("max_output_tokens").Int(),
		reasoning: readReasoning(entry),
		price:     readPrice(entry),
	}

	mode := entry.Get("mode").Str
	end := entry.Get("deprecation_date").Str
	switch {
	case !slices.Contains([]string{"anthropic", "openai", "gemini", "deepseek"}, m.provider),
		!ownKey.MatchString(key) || unwanted.MatchString(key),
		mode != "chat" && mode != "responses",
		!entry.Get("supports_function_calling").Bool(),
		end != "" && end < today.AddDate(0, 0, -graceDays).Format(time.DateOnly),
		m.window == 0 || m.price.Input == 0:
		return model{}, false
	}
	return m, true
}

func readReasoning(entry gjson.Result) string {
	has := func(flag string) bool { return entry.Get(flag).Bool() }
	switch {
	case !has("supports_reasoning"):
		return "NeverThinks"
	case has("supports_none_reasoning_effort"):
		return "OffOnRequest"
	case entry.Get("litellm_provider").Str != "anthropic":
		return "AlwaysThinks"
	case has("supports_between_tools_thinking"):
		return "OffBetweenTools"
	case has("thinking_always_on"):
		return "AlwaysThinks"
	case has("thinking_on_by_default"):
		return "OffOnRequest"
	case has("supports_adaptive_thinking"):
		return "OffByDefault"
	default:
		return "Budgeted"
	}
}

// readPrice takes the cache to cost as much as input where the source gives no price for it.
func readPrice(entry gjson.Result) llm.Price {
	perMillion := func(field string) float64 { return round(entry.Get(field).Num * 1e6) }
	input := perMillion("input_cost_per_token")
	price := llm.Price{
		Input:      input,
		Output:     perMillion("output_cost_per_token"),
		CacheRead:  cmp.Or(perMillion("cache_read_input_token_cost"), input),
		CacheWrite: cmp.Or(perMillion("cache_creation_input_token_cost"), input),
		LongWrite:  perMillion("cache_creation_input_token_cost_above_1hr"),
	}

	tierField := regexp.MustCompile(`"input_cost_per_token(_above_(\d+)k_tokens)"`)
	if match := tierField.FindStringSubmatch(entry.Raw); match != nil {
		thousands, _ := strconv.Atoi(match[2]) // The pattern has matched only digits.
		price.Tier = llm.Tier{
			Above:  thousands * 1000,
			Input:  round(perMillion("input_cost_per_token"+match[1]) / price.Input),
			Output: round(cmp.Or(perMillion("output_cost_per_token"+match[1]), price.Output) / price.Output),
		}
	}
	return price
}

func round(value float64) float64 { return math.Round(value*1e6) / 1e6 }
