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
		case r < 0x800:
			quarters += 2
		default:
			quarters += 4
		}
	}
	return (quarters + 3) / 4
}

// Tokens estimates the size of the message, without its reasoning.
func (m *Message) Tokens() int {
	n := framingTokens
	for _, p := range m.Parts {
		n += EstimateTokens(p.Text)
		if p.Image != nil {
			n += imageTokens
		}
	}
	for _, c := range m.Calls {
		n += framingTokens + EstimateTokens(c.Name) + EstimateTokens(string(c.Input))
	}
	for _, r := range m.Results {
		n += framingTokens + EstimateTokens(r.Text)
	}
	return n
}

// Tokens estimates the size of the request.
func (r *Request) Tokens() int {
	n := EstimateTokens(r.System)
	for _, t := range r.Tools {
		n += framingTokens + EstimateTokens(t.Description) + EstimateTokens(string(t.Schema))
	}
	for _, m := range r.Messages {
		n += m.Tokens()
	}
	return n
}
