package llm

import "unicode/utf8"

const (
	imageTokens   = 2500 // an image at the largest size sent
	framingTokens = 8    // the role and delimiters around a message, call or result
)

// EstimateTokens guesses how many tokens s takes: one for four ASCII bytes, one for two letters of
// other alphabets, and one for each Chinese, Japanese or Korean character or symbol.
func EstimateTokens(s string) int {
	quarters := 0
	for _, r := range s {
		switch {
		case r < utf8.RuneSelf:
			quarters++
		case r < 0x800: // two bytes in UTF-8
			quarters += 2
		default:
			quarters += 4
		}
	}
	return (quarters + 3) / 4
}

// Tokens estimates the size of the message, without its reasoning.
func (m *Message) Tokens() int {
	total := framingTokens
	for _, part := range m.Parts {
		total += EstimateTokens(part.Text)
		if part.Image != nil {
			total += imageTokens
		}
	}
	for _, call := range m.Calls {
		total += framingTokens + EstimateTokens(call.Name) + EstimateTokens(string(call.Input))
	}
	for _, result := range m.Results {
		total += framingTokens + EstimateTokens(result.Text)
	}
	return total
}

// Tokens estimates the size of the request.
func (r *Request) Tokens() int {
	total := EstimateTokens(r.System)
	for _, tool := range r.Tools {
		total += framingTokens + EstimateTokens(tool.Description) + EstimateTokens(string(tool.Schema))
	}
	for _, message := range r.Messages {
		total += message.Tokens()
	}
	return total
}
