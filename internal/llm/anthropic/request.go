package anthropic

import (
	"encoding/json"
	"strings"

	"github.com/bamboo/bamboo/internal/llm"
)

type request struct {
	Stream       bool          `json:"stream"`
	Model        string        `json:"model"`
	MaxTokens    int           `json:"max_tokens"`
	Temperature  *float64      `json:"temperature,omitempty"`
	Thinking     *thinking     `json:"thinking,omitempty"`
	OutputConfig *outputConfig `json:"output_config,omitempty"`
	ToolChoice   *toolChoice   `json:"tool_choice,omitempty"`
	Tools        []tool        `json:"tools,omitempty"`
	System       []block       `json:"system,omitempty"`
}

type thinking struct {
	Type    string `json:"type"`
	Display string `json:"display,omitempty"`
	Budget  int    `json:"budget_tokens,omitempty"`
}

type outputConfig struct {
	Effort llm.Level `json:"effort"`
}

type toolChoice struct {
	Type string `json:"type"`
}

type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"input_schema"`
}

type message[B block | json.RawMessage] struct {
	Role    llm.Role `json:"role"`
	Content []B      `json:"content"`
}

type block struct {
	Type      string          `json:"type"`
	Text      string          `json:"text,omitempty"`
	Source    *imageSource    `json:"source,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	ToolUseID string          `json:"tool_use_id,omitempty"`
	Content   string          `json:"content,omitempty"`
	IsError   bool            `json:"is_error,omitempty"`
	Cache     *cacheControl   `json:"cache_control,omitempty"`
}

type imageSource struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

type cacheControl struct {
	Type string    `json:"type"`
	TTL  llm.Cache `json:"ttl,omitempty"`
}

func (c *Client) body(req *llm.Request) llm.Body {
	head := request{Stream: true, Model: c.model, MaxTokens: req.MaxTokens, Temperature: req.Temperature}
	head.Thinking, head.OutputConfig = c.think(req.Thinking, req.MaxTokens)
	for _, t := range req.Tools {
		head.Tools = append(head.Tools, tool(t))
	}
	if req.NoTools && len(req.Tools) > 0 {
		head.ToolChoice = &toolChoice{"none"}
	}
	mark := cacheMark(req.Cache)
	if strings.TrimSpace(req.System) != "" {
		head.System = []block{{Type: "text", Text: req.System, Cache: mark}}
	}
	items := req.Encode(c.origin, func(m *llm.Message, form llm.Form) []json.RawMessage {
		return []json.RawMessage{encode(m, form, nil)}
	})
	// Mark the end of this request and of the one before. A mark looks back only 20 blocks for a
	// cached prefix, and one round of parallel calls can be longer than that.
	for i, marks := len(items)-1, 0; mark != nil && i >= 0 && marks < 2; i-- {
		if m := req.Messages[i]; m.Role == llm.User {
			items[i] = encode(m, req.Form(c.origin, i), mark)
			marks++
		}
	}
	return llm.NewBody(head, "messages", items)
}

func cacheMark(cache llm.Cache) *cacheControl {
	switch cache {
	case llm.CacheNone:
		return nil
	case llm.CacheLong:
		return &cacheControl{Type: "ephemeral", TTL: cache}
	default:
		return &cacheControl{Type: "ephemeral"}
	}
}

// think picks the one spelling of a level that this generation of model accepts.
func (c *Client) think(level llm.Level, maxTokens int) (*thinking, *outputConfig) {
	// Without "summarized" thinking arrives empty, and so do the remarks between tool calls.
	adaptive := &thinking{Type: "adaptive", Display: "summarized"}
	switch {
	case c.reasoning == llm.NeverThinks:
		return nil, nil
	case c.reasoning == llm.Budgeted:
		budgets := map[llm.Level]int{llm.ThinkLow: 2048, llm.ThinkMedium: 8192, llm.ThinkHigh: 16384}
		if budget := min(budgets[level], maxTokens*3/4); budget >= 1024 {
			return &thinking{Type: "enabled", Budget: budget}, nil
		}
		return nil, nil
	case level != "" && level != llm.ThinkNone:
		return adaptive, &outputConfig{level}
	case c.reasoning == llm.OffByDefault:
		return nil, nil
	case level == "":
		return adaptive, nil
	case c.reasoning == llm.OffBetweenTools:
		return &thinking{Type: "between_tools"}, nil
	case c.reasoning == llm.OffOnRequest:
		return &thinking{Type: "disabled"}, nil
	default:
		return adaptive, &outputConfig{llm.ThinkLow}
	}
}

func encode(m *llm.Message, form llm.Form, mark *cacheControl) json.RawMessage {
	if m.Role == llm.Assistant && form.Native {
		return llm.JSON(message[json.RawMessage]{m.Role, m.Native.Items})
	}
	var blocks []block
	for _, r := range m.Results {
		blocks = append(blocks, block{Type: "tool_result", ToolUseID: form.ID(r.CallID), Content: r.Text, IsError: r.IsError})
	}
	for _, p := range form.Parts(m) {
		if p.Image != nil {
			blocks = append(blocks, block{Type: "image", Source: &imageSource{"base64", p.Image.MediaType, p.Image.Data}})
		} else {
			blocks = append(blocks, block{Type: "text", Text: p.Text})
		}
	}
	for _, call := range m.Calls {
		blocks = append(blocks, block{Type: "tool_use", ID: form.ID(call.ID), Name: llm.Name(call.Name), Input: call.Input})
	}
	if len(blocks) == 0 { // a paused reply that held only what another model cannot read
		blocks = []block{{Type: "text", Text: "…"}}
	}
	blocks[len(blocks)-1].Cache = mark
	return llm.JSON(message[block]{m.Role, blocks})
}
