package responses

import (
	"encoding/json"
	"slices"

	"github.com/bamboo/bamboo/internal/llm"
)

type request struct {
	Stream      bool       `json:"stream"`
	Model       string     `json:"model"`
	Store       bool       `json:"store"`
	MaxTokens   int        `json:"max_output_tokens"`
	Temperature *float64   `json:"temperature,omitempty"`
	Reasoning   *reasoning `json:"reasoning,omitempty"`
	Include     []string   `json:"include,omitempty"`
	CacheKey    string     `json:"prompt_cache_key,omitempty"`
	ToolChoice  string     `json:"tool_choice,omitempty"`
	Tools       []tool     `json:"tools,omitempty"`
}

type reasoning struct {
	Effort  llm.Level `json:"effort,omitempty"`
	Summary string    `json:"summary,omitempty"`
}

type tool struct {
	Type        string          `json:"type"`
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
	Strict      bool            `json:"strict"` // left out, it means true, and optional arguments get filled in
}

type item struct {
	Type      string  `json:"type"`
	Role      string  `json:"role,omitempty"`
	Content   []part  `json:"content,omitempty"`
	CallID    string  `json:"call_id,omitempty"`
	Name      string  `json:"name,omitempty"`
	Arguments string  `json:"arguments,omitempty"`
	Output    *string `json:"output,omitempty"`
}

type part struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	ImageURL string `json:"image_url,omitempty"`
}

func (c *Client) body(req *llm.Request) llm.Body {
	head := request{Stream: true, Model: c.model, MaxTokens: max(req.MaxTokens, 16), Temperature: req.Temperature}
	if head.Reasoning = c.think(req.Thinking); head.Reasoning != nil {
		head.Include = []string{"reasoning.encrypted_content"}
	}
	if req.Cache != llm.CacheNone {
		head.CacheKey = req.CacheKey
	}
	for _, t := range req.Tools {
		head.Tools = append(head.Tools, tool{Type: "function", Name: t.Name, Description: t.Description, Parameters: t.Schema})
	}
	if req.NoTools && len(req.Tools) > 0 {
		head.ToolChoice = "none"
	}
	items := req.Encode(c.origin, encode)
	if req.System != "" {
		// Not "instructions": the newest models place that after the input, where it is never cached.
		system := item{Type: "message", Role: "developer", Content: []part{{Type: "input_text", Text: req.System}}}
		items = slices.Insert(items, 0, llm.JSON(system))
	}
	return llm.NewBody(head, "input", items)
}

func (c *Client) think(level llm.Level) *reasoning {
	switch {
	case c.reasoning == llm.NeverThinks, c.reasoning == llm.OffByDefault && level == "":
		return nil
	case level != llm.ThinkNone:
		return &reasoning{Effort: level, Summary: "auto"}
	case c.reasoning == llm.AlwaysThinks:
		return &reasoning{Effort: llm.ThinkLow, Summary: "auto"}
	default:
		return &reasoning{Effort: llm.ThinkNone}
	}
}

func encode(m *llm.Message, form llm.Form) []json.RawMessage {
	if m.Role == llm.Assistant && form.Native {
		return m.Native.Items
	}
	var items []json.RawMessage
	for _, r := range m.Results {
		items = append(items, llm.JSON(item{Type: "function_call_output", CallID: form.ID(r.CallID), Output: &r.Text}))
	}
	said := item{Type: "message", Role: string(m.Role)}
	for _, p := range form.Parts(m) {
		switch {
		case p.Image != nil:
			said.Content = append(said.Content, part{Type: "input_image", ImageURL: p.Image.URL()})
		case m.Role == llm.Assistant:
			said.Content = append(said.Content, part{Type: "output_text", Text: p.Text})
		default:
			said.Content = append(said.Content, part{Type: "input_text", Text: p.Text})
		}
	}
	if len(said.Content) > 0 {
		items = append(items, llm.JSON(said))
	}
	for _, call := range m.Calls {
		items = append(items, llm.JSON(item{
			Type: "function_call", CallID: form.ID(call.ID), Name: llm.Name(call.Name), Arguments: string(call.Input),
		}))
	}
	return items
}
