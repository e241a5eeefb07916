package anthropic

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/llm"
)

type request struct {
	Stream       bool          `json:"stream"`
	Model        string        `json:"model,omitempty"`
	Version      string        `json:"anthropic_version,omitempty"`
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

type message struct {
	Role    llm.Role `json:"role"`
	Content []block  `json:"content"`
}

// nativeMessage is a reply whose blocks go back as the server sent them.
type nativeMessage struct {
	Role    llm.Role          `json:"role"`
	Content []json.RawMessage `json:"content"`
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

// Encode implements [llm.Encoder].
func (c *Client) Encode(req *llm.Request) llm.Body {
	mark := cacheMark(req.Cache)
	items := req.Encode(c.origin, func(m *llm.Message, form llm.Form) []json.RawMessage {
		return []json.RawMessage{encode(req, m, form, nil)}
	})
	// A ban on calls misses the cache of messages, and nothing would read what such a request wrote there.
	if mark != nil && !req.NoTools {
		c.markLastUserMessages(req, items, mark)
	}
	return req.NewBody(c.head(req, mark), "messages", items)
}

// head returns every field of a request but its messages. The mark may be nil.
func (c *Client) head(req *llm.Request, mark *cacheControl) request {
	head := request{
		Stream:      true,
		Model:       c.model,
		MaxTokens:   req.MaxTokens,
		Temperature: req.Temperature,
	}
	if c.onVertex {
		head.Model = ""
		head.Version = vertexVersion
	}
	head.Thinking, head.OutputConfig = c.thinkingFields(req.Thinking, req.MaxTokens)

	for _, spec := range req.Tools {
		declared := tool{Name: spec.Name, Description: spec.Description, Schema: aliasesFor(spec).inSchema(spec.Schema)}
		head.Tools = append(head.Tools, declared)
	}
	if req.NoTools && len(req.Tools) > 0 {
		head.ToolChoice = &toolChoice{Type: "none"}
	}
	if strings.TrimSpace(req.System) != "" {
		head.System = []block{{Type: "text", Text: req.System, Cache: mark}}
	}
	return head
}

// markLastUserMessages encodes the last two user messages again, with a cache mark. Those are the
// ends of this request and of the one before. One mark is not enough: it looks back only 20 blocks
// for a cached prefix, and a round of parallel calls can be longer than that.
func (c *Client) markLastUserMessages(req *llm.Request, items []json.RawMessage, mark *cacheControl) {
	// These last messages have an item each, while older ones may share one.
	shared := len(req.Messages) - len(items)
	marked := 0
	for i, m := range slices.Backward(req.Messages) {
		if m.Role != llm.User {
			continue
		}
		items[i-shared] = encode(req, m, req.Form(c.origin, i), mark)
		marked++
		if marked == 2 {
			return
		}
	}
}

// cacheMark returns the mark that asks for a cache of the given lifetime, or nil for none.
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

// thinkingFields picks the one spelling of a level that this generation of model accepts.
func (c *Client) thinkingFields(level llm.Level, maxTokens int) (*thinking, *outputConfig) {
	// Without "summarized" thinking arrives empty, and so do the remarks between tool calls.
	adaptive := &thinking{Type: "adaptive", Display: "summarized"}

	switch {
	case c.reasoning == llm.NeverThinks:
		return nil, nil
	case c.reasoning == llm.Budgeted:
		return budgetedThinking(level, maxTokens), nil
	case level != "" && level != llm.ThinkNone:
		return adaptive, &outputConfig{Effort: level}
	case c.reasoning == llm.OffByDefault:
		return nil, nil
	case level == "":
		return adaptive, nil
	}

	// The user wants no thinking from a model that thinks unless it is told otherwise.
	switch c.reasoning {
	case llm.OffBetweenTools:
		return &thinking{Type: "between_tools"}, nil
	case llm.OffOnRequest:
		return &thinking{Type: "disabled"}, nil
	default:
		return adaptive, &outputConfig{Effort: llm.ThinkLow}
	}
}

// budgetedThinking turns a level into a budget of tokens that leaves a quarter of the reply for the
// answer. It returns nil if that is less than the server accepts.
func budgetedThinking(level llm.Level, maxTokens int) *thinking {
	const minBudget = 1024

	var budget int
	switch level {
	case llm.ThinkLow:
		budget = 2048
	case llm.ThinkMedium:
		budget = 8192
	case llm.ThinkHigh:
		budget = 16384
	}

	budget = min(budget, maxTokens*3/4)
	if budget < minBudget {
		return nil
	}
	return &thinking{Type: "enabled", Budget: budget}
}

// encode returns the wire form of a message. The mark, which may be nil, goes on its last block.
func encode(req *llm.Request, m *llm.Message, form llm.Form, mark *cacheControl) json.RawMessage {
	if m.Role == llm.Assistant && form.Native {
		return llm.JSON(nativeMessage{Role: m.Role, Content: m.Native.Items})
	}

	var blocks []block
	for _, result := range m.Results {
		blocks = append(blocks, block{
			Type:      "tool_result",
			ToolUseID: form.ID(result.CallID),
			Content:   result.Text,
			IsError:   result.IsError,
		})
	}
	for _, part := range form.Parts(m) {
		blocks = append(blocks, partBlock(part))
	}
	for _, call := range m.Calls {
		blocks = append(blocks, block{
			Type:  "tool_use",
			ID:    form.ID(call.ID),
			Name:  llm.WireToolName(call.Name),
			Input: aliasesOf(req, call.Name).toWire(call.Input),
		})
	}

	// A paused reply may have held only what this model cannot read, and an empty message is refused.
	if len(blocks) == 0 {
		blocks = []block{{Type: "text", Text: "…"}}
	}
	blocks[len(blocks)-1].Cache = mark
	return llm.JSON(message{Role: m.Role, Content: blocks})
}

func partBlock(part llm.Part) block {
	if part.Image == nil {
		return block{Type: "text", Text: part.Text}
	}
	source := &imageSource{Type: "base64", MediaType: part.Image.MediaType, Data: part.Image.Data}
	return block{Type: "image", Source: source}
}
