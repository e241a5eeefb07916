package modeltest

import (
	"encoding/json"
	"strings"
)

// requestBody is the JSON of a request in any protocol.
type requestBody struct {
	Model      string          `json:"model"`
	Version    string          `json:"anthropic_version"`
	Stream     bool            `json:"stream"`
	Store      *bool           `json:"store"`
	MaxTokens  int             `json:"max_tokens"`
	ToolChoice json.RawMessage `json:"tool_choice"`
	Tools      []node          `json:"tools"`
	System     nodes           `json:"system"`
	Messages   []node          `json:"messages"`
	Input      []node          `json:"input"`
}

// node is any JSON object inside a request. One type serves for all of them, because the three
// protocols never give one name two shapes.
type node struct {
	// These belong to messages and their content.
	Type    string          `json:"type"`
	Role    string          `json:"role"`
	Text    string          `json:"text"`
	Content nodes           `json:"content"`
	Cache   json.RawMessage `json:"cache_control"`

	// These belong to tools, calls and results.
	ID         string          `json:"id"`
	Name       string          `json:"name"`
	Strict     *bool           `json:"strict"`
	Parameters json.RawMessage `json:"parameters"`
	Function   *node           `json:"function"`
	Calls      []node          `json:"tool_calls"`
	Input      json.RawMessage `json:"input"`
	Arguments  json.RawMessage `json:"arguments"`
	Output     nodes           `json:"output"`
	CallID     string          `json:"call_id"`
	ToolCallID string          `json:"tool_call_id"`
	ToolUseID  string          `json:"tool_use_id"`

	// These belong to reasoning.
	Thinking  *string `json:"thinking"`
	Signature string  `json:"signature"`
	Summary   nodes   `json:"summary"`
	Encrypted string  `json:"encrypted_content"`
	Reasoning string  `json:"reasoning_content"`
}

// nodes is a list of blocks, or a string that stands for one text block.
type nodes []node

func (n *nodes) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]node)(n))
	}

	var text string
	if err := json.Unmarshal(data, &text); err != nil {
		return err
	}
	*n = nodes{{Type: "text", Text: text}}
	return nil
}

// text joins the text of the blocks.
func (n nodes) text() string {
	var b strings.Builder
	for _, block := range n {
		b.WriteString(block.Text)
	}
	return b.String()
}
