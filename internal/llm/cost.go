package llm

import "github.com/tidwall/gjson"

// ReportedCost returns the cost in US dollars that a gateway has put among a reply's usage, or nil.
func ReportedCost(usage []byte) *float64 {
	cost := gjson.GetBytes(usage, "cost")
	if cost.Type != gjson.Number {
		return nil
	}

	// With a key of the user's own, OpenRouter's cost is only its fee.
	total := cost.Num
	if gjson.GetBytes(usage, "is_byok").Bool() {
		total += gjson.GetBytes(usage, "cost_details.upstream_inference_cost").Num
	}
	const absurd = 1e6 // An infinite sum could not be written as JSON.
	if total < 0 || total > absurd {
		return nil
	}
	return new(RoundCost(total))
}
