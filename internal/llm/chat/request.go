package chat

import (
	"encoding/json"
	"slices"

	"github.com/bamboo/bamboo/internal/llm"
)

type request struct {
	Stream        bool           `json:"stream"`
	Model         string         `json:"model"`
	StreamOptions *streamOptions `json:"stream_options,omitempty"`
	MaxTokens     int            `json:"max_tokens,omitempty"`
	MaxCompletion int            `json:"max_completion_tokens,omitempty"`
	Temperature   *float64       `json:"temperature,omitempty"`
	CacheKey      string         `json:"prompt_cache_key,omitempty"`
	Cache         *cacheControl  `json:"cache_control,omitempty"`
	Format        *format        `json:"response_format,omitempty"`
	ToolChoice    string         `json:"tool_choice,omitempty"`
	Tools         []tool         `json:"tools,omitempty"`
	thinking
}

type streamOptions struct {
	IncludeUsage bool `json:"include_usage"`
}

type cacheControl struct {
	Type string    `json:"type"`
	TTL  llm.Cache `json:"ttl,omitempty"`
}

type format struct {
	Type   string `json:"type"`
	Schema struct {
		Name   string          `json:"name"`
		Schema json.RawMessage `json:"schema"`
	} `json:"json_schema"`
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
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	Extra json.RawMessage `json:"extra_content,omitempty"` // Gemini's thought signature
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

func (c *Client) body(req *llm.Request, use workarounds) llm.Body {
	head := request{Stream: true, Model: c.model, Temperature: req.Temperature, thinking: c.dialect.think(req.Thinking)}
	if !use.noStreamOptions {
		head.StreamOptions = &streamOptions{IncludeUsage: true}
	}
	if (c.dialect == OpenAI) != use.otherCapField {
		head.MaxCompletion = req.MaxTokens
	} else {
		head.MaxTokens = req.MaxTokens
	}
	switch {
	case req.Cache == llm.CacheNone:
	case c.dialect == OpenAI:
		head.CacheKey = req.CacheKey
	case c.dialect.marksCache(c.model):
		head.Cache = &cacheControl{"ephemeral", req.Cache}
	}
	for _, t := range req.Tools {
		head.Tools = append(head.Tools, tool{"function", function(t)})
	}
	if req.NoTools && len(req.Tools) > 0 {
		head.ToolChoice = "none"
	}
	if req.Format != nil && len(req.Tools) == 0 && c.dialect.enforcesSchemas() { // a grammar would forbid calls
		head.Format = &format{Type: "json_schema"}
		head.Format.Schema.Name, head.Format.Schema.Schema = "answer", req.Format
	}
	items := alternating(req).Encode(c.origin, c.encode)
	if req.System != "" {
		items = slices.Insert(items, 0, llm.JSON(message{Role: "system", Content: llm.JSON(req.System)}))
	}
	return llm.NewBody(head, "messages", items)
}

// alternating joins user messages that follow one another, which some chat templates refuse.
func alternating(req *llm.Request) *llm.Request {
	joined := *req
	joined.Messages = make([]*llm.Message, 0, len(req.Messages))
	for _, m := range req.Messages {
		last := len(joined.Messages) - 1
		if last < 0 || m.Role != llm.User || joined.Messages[last].Role != llm.User || len(joined.Messages[last].Parts) == 0 {
			joined.Messages = append(joined.Messages, m)
			continue
		}
		both := joined.Messages[last].Neutral()
		both.Parts = slices.Concat(both.Parts, m.Parts)
		joined.Messages[last] = both
	}
	return &joined
}

func (c *Client) encode(m *llm.Message, form llm.Form) []json.RawMessage {
	if m.Role == llm.Assistant {
		if form.Native {
			return m.Native.Items
		}
		said := c.assistant(m, form)
		for i := 0; c.dialect == Gemini && i < len(said.Calls); i++ {
			said.Calls[i].Extra = json.RawMessage(foreignSignature)
		}
		return []json.RawMessage{llm.JSON(said)}
	}
	var items []json.RawMessage
	for _, r := range m.Results {
		items = append(items, llm.JSON(message{Role: "tool", CallID: form.ID(r.CallID), Content: llm.JSON(r.Text)}))
	}
	if len(m.Parts) > 0 {
		items = append(items, llm.JSON(message{Role: "user", Content: content(form.Parts(m))}))
	}
	return items
}

// assistant is the wire form of a reply, without its reasoning.
func (c *Client) assistant(m *llm.Message, form llm.Form) message {
	said := message{Role: "assistant", Content: llm.JSON(m.Text())}
	if c.dialect.needsReasoning() {
		said.ReasoningContent = new("")
	}
	for _, call := range m.Calls {
		wire := toolCall{ID: form.ID(call.ID), Type: "function"}
		wire.Function.Name, wire.Function.Arguments = llm.Name(call.Name), string(call.Input)
		said.Calls = append(said.Calls, wire)
	}
	return said
}

func content(parts []llm.Part) json.RawMessage {
	if !slices.ContainsFunc(parts, func(p llm.Part) bool { return p.Image != nil }) {
		return llm.JSON((&llm.Message{Parts: parts}).Text())
	}
	wire := make([]part, len(parts))
	for i, p := range parts {
		wire[i] = part{Type: "text", Text: p.Text}
		if p.Image != nil {
			wire[i] = part{Type: "image_url", Image: &imageURL{p.Image.URL()}}
		}
	}
	return llm.JSON(wire)
}
