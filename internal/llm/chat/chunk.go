package chat

import (
	"cmp"
	"encoding/json"

	"github.com/bamboo/bamboo/internal/llm"
)

// chunk is one event of a stream, or a whole answer, in all the shapes that servers give it.
type chunk struct {
	Error   json.RawMessage `json:"error"`
	Usage   *usage          `json:"usage"`
	Choices []choice        `json:"choices"`
}

type choice struct {
	Delta   *delta `json:"delta"`
	Message *delta `json:"message"` // takes the place of Delta in an answer that is not streamed
	Finish  string `json:"finish_reason"`
	Usage   *usage `json:"usage"` // Kimi puts it here
	// NativeFinish is the reason that the provider behind OpenRouter gave.
	NativeFinish string `json:"native_finish_reason"`
}

type delta struct {
	Content          contentText       `json:"content"`
	Refusal          string            `json:"refusal"`
	ReasoningContent string            `json:"reasoning_content"`
	Reasoning        string            `json:"reasoning"`
	ReasoningDetails []reasoningDetail `json:"reasoning_details"`
	Calls            []callDelta       `json:"tool_calls"`
	LegacyCall       *functionDelta    `json:"function_call"`
}

type callDelta struct {
	Index    *int            `json:"index"`
	ID       string          `json:"id"`
	Function functionDelta   `json:"function"`
	Extra    json.RawMessage `json:"extra_content"`
}

type functionDelta struct {
	Name      string    `json:"name"`
	Arguments arguments `json:"arguments"`
}

// reasoningDetail is an entry of OpenRouter's reasoning_details, whose fields differ by model.
type reasoningDetail map[string]json.RawMessage

// arguments are the arguments of a call. Servers send either a string of JSON or the JSON itself.
type arguments string

func (a *arguments) UnmarshalJSON(data []byte) error {
	if err := json.Unmarshal(data, (*string)(a)); err != nil {
		*a = arguments(data)
	}
	return nil
}

// contentText is the text of a message. Servers send either a string or a list of text parts.
type contentText string

func (c *contentText) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(c))
	}

	var parts []part
	if err := json.Unmarshal(data, &parts); err != nil {
		return err
	}
	for _, p := range parts {
		*c += contentText(p.Text)
	}
	return nil
}

type usage struct {
	Prompt     int `json:"prompt_tokens"`
	Completion int `json:"completion_tokens"`
	Total      int `json:"total_tokens"`
	Details    struct {
		Cached  int `json:"cached_tokens"`
		Written int `json:"cache_write_tokens"`
	} `json:"prompt_tokens_details"`
	DeepSeekCached int `json:"prompt_cache_hit_tokens"`
	KimiCached     int `json:"cached_tokens"`
}

func (u *usage) neutral() llm.Usage {
	output := max(u.Completion, u.Total-u.Prompt) // some servers leave reasoning out of completion_tokens
	cached := cmp.Or(u.Details.Cached, u.DeepSeekCached, u.KimiCached)
	return llm.InclusiveUsage(u.Prompt, output, cached, u.Details.Written)
}

// isPresent reports whether a field was sent with a value other than null.
func isPresent(field json.RawMessage) bool {
	return len(field) > 0 && string(field) != "null"
}
