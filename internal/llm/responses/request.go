package responses

import (
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/llm"
)

// minOutputTokens is the lowest output cap that the server accepts.
const minOutputTokens = 16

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
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	// Strict must be sent as false for a function. It defaults to true, which makes the model fill in optional
	// arguments.
	Strict *bool `json:"strict,omitempty"`
}

type item struct {
	Type      string          `json:"type"`
	Role      string          `json:"role,omitempty"`
	Phase     string          `json:"phase,omitempty"`
	Content   json.RawMessage `json:"content,omitempty"`
	CallID    string          `json:"call_id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Arguments string          `json:"arguments,omitempty"`
	Input     *string         `json:"input,omitempty"`
	Output    *string         `json:"output,omitempty"`
}

type part struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	ImageURL string `json:"image_url,omitempty"`
	Detail   string `json:"detail,omitempty"`
}

// Encode implements [llm.Encoder].
func (c *Client) Encode(req *llm.Request) llm.Body {
	encode := func(m *llm.Message, form llm.Form) []json.RawMessage { return c.encode(req, m, form) }
	items := req.Encode(c.origin, encode)

	// The system prompt is not sent as "instructions", because the newest models place that after
	// the input, where it is never cached.
	if req.System != "" {
		system := item{
			Type:    "message",
			Role:    "developer",
			Content: encodeContent(llm.User, []llm.Part{{Text: req.System}}),
		}
		if req.Quirks.NoDeveloperRole {
			system.Role = "system"
		}
		items = slices.Insert(items, 0, llm.JSON(system))
	}
	return req.NewBody(c.head(req), "input", items)
}

// head returns every field of a request but its input.
func (c *Client) head(req *llm.Request) request {
	head := request{
		Stream:      true,
		Model:       c.model,
		MaxTokens:   max(req.MaxTokens, minOutputTokens),
		Temperature: req.Temperature,
		Reasoning:   c.reasoningField(req.Thinking),
	}
	if head.Reasoning != nil {
		head.Include = []string{"reasoning.encrypted_content"}
	}
	if req.Cache != llm.CacheNone {
		head.CacheKey = req.CacheKey
	}

	for _, spec := range req.Tools {
		declared := tool{Type: freeformTool, Name: spec.Name, Description: spec.Description}
		if spec.Freeform == "" || !llm.KnowsPatches(c.model) {
			declared.Type = "function"
			declared.Parameters = spec.Schema
			declared.Strict = new(false)
		}
		head.Tools = append(head.Tools, declared)
	}
	if req.NoTools && len(req.Tools) > 0 {
		head.ToolChoice = "none"
	}
	return head
}

// reasoningField spells a level as this generation of model accepts it, or is nil to send nothing.
func (c *Client) reasoningField(level llm.Level) *reasoning {
	switch {
	case c.reasoning == llm.NeverThinks:
		return nil
	case c.reasoning == llm.OffByDefault && level == "":
		return nil
	case level != llm.ThinkNone:
		return &reasoning{Effort: level, Summary: "auto"}
	case c.reasoning == llm.AlwaysThinks:
		return &reasoning{Effort: llm.ThinkLow, Summary: "auto"}
	default:
		return &reasoning{Effort: llm.ThinkNone}
	}
}

// encode returns the input items that stand for one message: its results, its parts, then its calls.
func (c *Client) encode(req *llm.Request, m *llm.Message, form llm.Form) []json.RawMessage {
	if m.Role == llm.Assistant && form.Native {
		return m.Native.Items
	}

	var items []json.RawMessage
	for _, result := range m.Results {
		output := item{Type: "function_call_output", CallID: form.ID(result.CallID), Output: &result.Text}
		if c.answersFreeform(req, result, form) {
			output.Type = freeformOutput
		}
		items = append(items, llm.JSON(output))
	}
	for _, parts := range splitByPhase(form.Parts(m)) {
		items = append(items, llm.JSON(item{
			Type:    "message",
			Role:    string(m.Role),
			Phase:   parts[0].Phase,
			Content: encodeContent(m.Role, parts),
		}))
	}
	for _, call := range m.Calls {
		sent := item{Type: "function_call", CallID: form.ID(call.ID), Name: llm.WireToolName(call.Name)}
		if argument := c.freeformArgument(req, call.Name); argument != "" {
			sent.Type = freeformCall
			sent.Input = new(gjson.GetBytes(call.Input, argument).Str)
		} else {
			sent.Arguments = string(call.Input)
		}
		items = append(items, llm.JSON(sent))
	}
	return items
}

// splitByPhase groups the parts that follow one another in the same phase. A model that is shown its commentary
// as an answer learns to stop early.
func splitByPhase(parts []llm.Part) [][]llm.Part {
	var groups [][]llm.Part
	for i, p := range parts {
		if i == 0 || p.Phase != parts[i-1].Phase {
			groups = append(groups, nil)
		}
		last := len(groups) - 1
		groups[last] = append(groups[last], p)
	}
	return groups
}

// encodeContent gives a reply as a string. As a list it would be an output item, which needs an id from the server.
func encodeContent(role llm.Role, parts []llm.Part) json.RawMessage {
	if role == llm.Assistant {
		reply := llm.Message{Parts: parts}
		return llm.JSON(reply.Text())
	}

	content := make([]part, len(parts))
	for i, p := range parts {
		if p.Image != nil {
			content[i] = part{Type: "input_image", ImageURL: p.Image.URL(), Detail: "auto"}
		} else {
			content[i] = part{Type: "input_text", Text: p.Text}
		}
	}
	return llm.JSON(content)
}
