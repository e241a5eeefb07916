package anthropic

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"

	"github.com/bamboo/bamboo/internal/llm"
)

// reader assembles a reply from its events. The SDK's accumulator gives up on arguments that are
// not JSON, which must go back to the model as an error instead.
type reader struct {
	blocks map[int64]*partial
	stop   string
	detail string
	usage  llm.Usage
}

// partial is a content block as it grows.
type partial struct {
	kind, id, name string
	fields         map[string]json.RawMessage // from the start event, so unknown ones are replayed too
	content        strings.Builder            // text, thinking or arguments
	signature      string
}

func (r *reader) read(e *sdk.MessageStreamEventUnion, onDelta func(llm.Delta)) {
	switch e.Type {
	case "message_start":
		r.count(e.Message.Usage.RawJSON())
	case "message_delta":
		r.stop = cmp.Or(string(e.Delta.StopReason), r.stop)
		r.detail = cmp.Or(e.Delta.StopDetails.Explanation, r.detail)
		r.count(e.Usage.RawJSON())
	case "content_block_start":
		start := &e.ContentBlock
		b := &partial{kind: start.Type, id: start.ID, name: start.Name, signature: start.Signature}
		if json.Unmarshal([]byte(start.RawJSON()), &b.fields) != nil || b.fields == nil {
			return
		}
		if r.blocks == nil {
			r.blocks = map[int64]*partial{}
		}
		r.blocks[e.Index] = b
		b.add(start.Text+start.Thinking, onDelta)
	case "content_block_delta":
		if b := r.blocks[e.Index]; b != nil {
			b.add(e.Delta.Text+e.Delta.Thinking, onDelta)
			b.content.WriteString(e.Delta.PartialJSON)
			b.signature += e.Delta.Signature
		}
	}
}

func (b *partial) add(text string, onDelta func(llm.Delta)) {
	if text != "" {
		b.content.WriteString(text)
		onDelta(llm.Delta{Text: text, Thinking: b.kind == "thinking"})
	}
}

// count takes running totals: the fields present overwrite, and never add.
func (r *reader) count(usage string) {
	totals := struct {
		Input      int `json:"input_tokens"`
		Output     int `json:"output_tokens"`
		CacheRead  int `json:"cache_read_input_tokens"`
		CacheWrite int `json:"cache_creation_input_tokens"`
	}(r.usage)
	if json.Unmarshal([]byte(usage), &totals) == nil {
		r.usage = llm.Usage(totals)
	}
}

func (r *reader) reply(req *llm.Request, origin string) (*llm.Reply, error) {
	stop, known := stops[r.stop]
	if !known {
		return nil, llm.UnknownStop(r.stop)
	}
	m := &llm.Message{Role: llm.Assistant, Native: &llm.Native{Origin: origin}}
	for _, index := range slices.Sorted(maps.Keys(r.blocks)) {
		if b := r.blocks[index]; b.finish(req, m) {
			m.Native.Items = append(m.Native.Items, llm.JSON(b.fields))
		}
	}
	if len(m.Native.Items) == 0 {
		m.Native = nil
	}
	return &llm.Reply{Message: m, Stop: stop, Detail: r.detail, Usage: r.usage}, nil
}

// finish adds the block to m, and reports whether the server would accept it back.
func (b *partial) finish(req *llm.Request, m *llm.Message) bool {
	content := b.content.String()
	switch b.kind {
	case "text":
		m.AddText(content)
		b.fields["text"] = llm.JSON(content)
		return strings.TrimSpace(content) != ""
	case "thinking":
		b.fields["thinking"], b.fields["signature"] = llm.JSON(content), llm.JSON(b.signature)
		return b.signature != ""
	case "tool_use":
		call := req.AddCall(m, b.id, b.name, cmp.Or(content, string(b.fields["input"])))
		b.fields["id"], b.fields["name"], b.fields["input"] = llm.JSON(call.ID), llm.JSON(llm.Name(call.Name)), call.Input
	default:
		if content != "" { // the input of a tool that the server runs
			b.fields["input"] = llm.NewCall(b.id, b.name, content).Input
		}
	}
	return true
}

var stops = map[string]llm.Stop{
	"":                              llm.StopEnd,
	"end_turn":                      llm.StopEnd,
	"stop_sequence":                 llm.StopEnd,
	"tool_use":                      llm.StopEnd,
	"max_tokens":                    llm.StopMaxTokens,
	"model_context_window_exceeded": llm.StopOverflow,
	"pause_turn":                    llm.StopPause,
	"refusal":                       llm.StopRefusal,
	"schema_enforcement_failed":     llm.StopInvalid,
}
