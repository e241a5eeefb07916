package chat

import (
	"encoding/json"
	"slices"

	"github.com/bamboo/bamboo/internal/llm"
)

type request struct {
	Stream        bool          `json:"stream"`
	Model         string        `json:"model"`
	StreamOptions streamOptions `json:"stream_options"`
	MaxTokens     int           `json:"max_tokens,omitempty"`
	MaxCompletion int           `json:"max_completion_tokens,omitempty"`
	Temperature   *float64      `json:"temperature,omitempty"`
	CacheKey      string        `json:"prompt_cache_key,omitempty"`
	Cache         *cacheControl `json:"cache_control,omitempty"`
	Format        *format       `json:"response_format,omitempty"`
	ToolChoice    string        `json:"tool_choice,omitempty"`
	Tools         []tool        `json:"tools,omitempty"`
	thinkingFields
}

type streamOptions struct {
	IncludeUsage bool `json:"include_usage"`
}

type cacheControl struct {
	Type string    `json:"type"`
	TTL  llm.Cache `json:"ttl,omitempty"`
}

type format struct {
	Type   string      `json:"type"`
	Schema namedSchema `json:"json_schema"`
}

type namedSchema struct {
	Name   string          `json:"name"`
	Schema json.RawMessage `json:"schema"`
}

type tool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"parameters"`
}

type message struct {
	Role             string            `json:"role"`
	Content          json.RawMessage   `json:"content"` // a string, unless there are images
	ReasoningContent *string           `json:"reasoning_content,omitempty"`
	Reasoning        string            `json:"reasoning,omitempty"`
	ReasoningDetails []json.RawMessage `json:"reasoning_details,omitempty"`
	Calls            []toolCall        `json:"tool_calls,omitempty"`
	CallID           string            `json:"tool_call_id,omitempty"`
}

type toolCall struct {
	ID       string          `json:"id"`
	Type     string          `json:"type"`
	Function functionCall    `json:"function"`
	Extra    json.RawMessage `json:"extra_content,omitempty"` // Gemini's thought signature
}

type functionCall struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

type part struct {
	Type  string    `json:"type"`
	Text  string    `json:"text,omitempty"`
	Image *imageURL `json:"image_url,omitempty"`
}

type imageURL struct {
	URL string `json:"url"`
}

// foreignSignature tells Gemini that another model made a call.
const foreignSignature = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

// Encode implements [llm.Encoder].
func (c *Client) Encode(req *llm.Request) llm.Body {
	joined := *req
	joined.Messages = joinUserMessages(req.Messages)
	items := joined.Encode(c.origin, c.encode)

	if req.System != "" {
		system := message{Role: "system", Content: llm.JSON(req.System)}
		items = slices.Insert(items, 0, llm.JSON(system))
	}
	return req.NewBody(c.head(req), "messages", items)
}

// head returns every field of a request but its messages.
func (c *Client) head(req *llm.Request) request {
	head := request{
		Stream:         true,
		Model:          c.model,
		StreamOptions:  streamOptions{IncludeUsage: true},
		Temperature:    req.Temperature,
		thinkingFields: c.dialect.thinking(req.Thinking),
	}

	useCompletionField := c.dialect == OpenAI
	if req.Quirks.OtherCapField {
		useCompletionField = !useCompletionField
	}
	if useCompletionField {
		head.MaxCompletion = req.MaxTokens
	} else {
		head.MaxTokens = req.MaxTokens
	}

	if req.Cache != llm.CacheNone {
		if c.dialect == OpenAI {
			head.CacheKey = req.CacheKey
		}
		if c.dialect.needsCacheMark(c.model) {
			head.Cache = &cacheControl{Type: "ephemeral", TTL: req.Cache}
		}
	}

	head.Tools = declareTools(req.Tools)
	if req.NoTools && len(req.Tools) > 0 {
		head.ToolChoice = "none"
	}

	// The schema is not sent beside tools, because the grammar made from it would forbid calls.
	if req.Format != nil && len(req.Tools) == 0 && c.dialect.enforcesSchemas() {
		head.Format = &format{
			Type:   "json_schema",
			Schema: namedSchema{Name: "answer", Schema: req.Format},
		}
	}
	return head
}

func declareTools(specs []llm.ToolSpec) []tool {
	var declared []tool
	for _, spec := range specs {
		declared = append(declared, tool{
			Type:     "function",
			Function: function{Name: spec.Name, Description: spec.Description, Schema: spec.Schema},
		})
	}
	return declared
}

// joinUserMessages joins user messages that follow one another, which some chat templates refuse.
// A message that holds only results is left alone, since results are sent in the role of the tool.
func joinUserMessages(messages []*llm.Message) []*llm.Message {
	joined := make([]*llm.Message, 0, len(messages))
	for _, m := range messages {
		last := len(joined) - 1
		followsUser := last >= 0 && joined[last].Role == llm.User && len(joined[last].Parts) > 0
		if m.Role != llm.User || !followsUser {
			joined = append(joined, m)
			continue
		}

		both := joined[last].Neutral() // a copy, since the history must not change
		both.Parts = slices.Concat(both.Parts, m.Parts)
		joined[last] = both
	}
	return joined
}

// encode returns the wire messages that stand for one message of the history.
func (c *Client) encode(m *llm.Message, form llm.Form) []json.RawMessage {
	if m.Role != llm.Assistant {
		return encodeUser(m, form)
	}
	if form.Native {
		return m.Native.Items
	}

	wire := c.assistantMessage(m, form)
	if c.dialect == Gemini {
		for i := range wire.Calls {
			wire.Calls[i].Extra = json.RawMessage(foreignSignature)
		}
	}
	return []json.RawMessage{llm.JSON(wire)}
}

// encodeUser returns a tool message for each result, and then a user message if there are parts.
func encodeUser(m *llm.Message, form llm.Form) []json.RawMessage {
	var items []json.RawMessage
	for _, result := range m.Results {
		items = append(items, llm.JSON(message{
			Role:    "tool",
			CallID:  form.ID(result.CallID),
			Content: llm.JSON(result.Text),
		}))
	}
	if len(m.Parts) > 0 {
		items = append(items, llm.JSON(message{Role: "user", Content: encodeContent(form.Parts(m))}))
	}
	return items
}

// assistantMessage returns the wire form of a reply, without its reasoning.
func (c *Client) assistantMessage(m *llm.Message, form llm.Form) message {
	wire := message{Role: "assistant", Content: llm.JSON(m.Text())}
	if c.dialect.needsReasoning() {
		wire.ReasoningContent = new("")
	}
	for _, call := range m.Calls {
		wire.Calls = append(wire.Calls, toolCall{
			ID:       form.ID(call.ID),
			Type:     "function",
			Function: functionCall{Name: llm.WireToolName(call.Name), Arguments: string(call.Input)},
		})
	}
	return wire
}

// encodeContent returns the parts as one string or, if there are images among them, as a list.
func encodeContent(parts []llm.Part) json.RawMessage {
	hasImage := slices.ContainsFunc(parts, func(p llm.Part) bool { return p.Image != nil })
	if !hasImage {
		textOnly := llm.Message{Parts: parts}
		return llm.JSON(textOnly.Text())
	}

	wire := make([]part, len(parts))
	for i, p := range parts {
		if p.Image != nil {
			wire[i] = part{Type: "image_url", Image: &imageURL{URL: p.Image.URL()}}
		} else {
			wire[i] = part{Type: "text", Text: p.Text}
		}
	}
	return llm.JSON(wire)
}
