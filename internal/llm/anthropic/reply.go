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
	onDelta func(llm.Delta)

	id         string
	model      string
	blocks     map[int64]*partialBlock // by index
	stopReason string
	stopDetail string
	usage      llm.Usage
}

// partialBlock is a content block as it grows.
type partialBlock struct {
	kind      string
	id        string
	name      string
	content   strings.Builder // text, thinking or arguments
	signature string
	// fields are those of the block's start event. They are kept so that unknown ones are replayed too.
	fields map[string]json.RawMessage
}

func (r *reader) read(event *sdk.MessageStreamEventUnion) {
	switch event.Type {
	case "message_start":
		r.id = event.Message.ID
		r.model = event.Message.Model
		r.updateUsage(event.Message.Usage.RawJSON())
	case "message_delta":
		r.stopReason = cmp.Or(string(event.Delta.StopReason), r.stopReason)
		r.stopDetail = cmp.Or(event.Delta.StopDetails.Explanation, r.stopDetail)
		r.updateUsage(event.Usage.RawJSON())
	case "content_block_start":
		r.startBlock(event)
	case "content_block_delta":
		r.extendBlock(event)
	}
}

func (r *reader) startBlock(event *sdk.MessageStreamEventUnion) {
	start := &event.ContentBlock
	var fields map[string]json.RawMessage
	if err := json.Unmarshal([]byte(start.RawJSON()), &fields); err != nil || fields == nil {
		return
	}

	block := &partialBlock{
		kind:      start.Type,
		id:        start.ID,
		name:      start.Name,
		signature: start.Signature,
		fields:    fields,
	}
	r.blocks[event.Index] = block
	r.addText(block, start.Text+start.Thinking)
}

func (r *reader) extendBlock(event *sdk.MessageStreamEventUnion) {
	block, ok := r.blocks[event.Index]
	if !ok {
		return
	}

	// A delta has one of these fields, and the others are empty.
	r.addText(block, event.Delta.Text+event.Delta.Thinking)
	block.content.WriteString(event.Delta.PartialJSON)
	if grown := len(event.Delta.PartialJSON); grown > 0 {
		r.onDelta(llm.Delta{Tool: block.name, ArgumentBytes: grown})
	}
	block.signature += event.Delta.Signature
}

func (r *reader) addText(block *partialBlock, text string) {
	if text == "" {
		return
	}
	block.content.WriteString(text)
	r.onDelta(llm.Delta{Text: text, Thinking: block.kind == "thinking"})
}

// usage is [llm.Usage] under the names that this protocol gives its fields.
type usage struct {
	Input      int `json:"input_tokens"`
	Output     int `json:"output_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
}

// updateUsage reads running totals. A field that is present replaces the count so far, and one that
// is absent leaves it.
func (r *reader) updateUsage(rawJSON string) {
	totals := usage(r.usage)
	if err := json.Unmarshal([]byte(rawJSON), &totals); err == nil {
		r.usage = llm.Usage(totals)
	}
}

// reply builds the answer to req once the terminal event has arrived.
func (r *reader) reply(req *llm.Request, origin string) (*llm.Reply, error) {
	stop, known := stopReasons[r.stopReason]
	if !known {
		return nil, llm.UnknownStop(r.stopReason)
	}

	answer := &llm.Message{Role: llm.Assistant}
	var nativeItems []json.RawMessage
	for _, index := range slices.Sorted(maps.Keys(r.blocks)) {
		block := r.blocks[index]
		block.finish(req, answer)
		if block.isReplayable() {
			nativeItems = append(nativeItems, llm.JSON(block.fields))
		}
	}
	if len(nativeItems) > 0 {
		answer.Native = &llm.Native{Origin: origin, Items: nativeItems}
	}

	return &llm.Reply{
		Message: answer,
		Stop:    stop,
		Detail:  r.stopDetail,
		Usage:   r.usage,
		ID:      r.id,
		Model:   r.model,
	}, nil
}

// finish adds the block's text or call to answer, and completes its fields with what was streamed.
func (b *partialBlock) finish(req *llm.Request, answer *llm.Message) {
	content := b.content.String()
	switch b.kind {
	case "text":
		answer.AddText(content)
		b.fields["text"] = llm.JSON(content)
	case "thinking":
		b.fields["thinking"] = llm.JSON(content)
		b.fields["signature"] = llm.JSON(b.signature)
	case "tool_use":
		arguments := cmp.Or(content, string(b.fields["input"]))
		call := req.AddCall(answer, b.id, b.name, arguments)
		b.fields["id"] = llm.JSON(call.ID)
		b.fields["name"] = llm.JSON(llm.WireToolName(call.Name))
		b.fields["input"] = call.Input
		answer.Calls[len(answer.Calls)-1].Input = aliasesOf(req, call.Name).fromWire(call.Input)
	default:
		if content != "" { // the input of a tool that the server runs
			b.fields["input"] = llm.NewCall(b.id, b.name, content).Input
		}
	}
}

// isReplayable reports whether the server would accept the block back.
func (b *partialBlock) isReplayable() bool {
	switch b.kind {
	case "text":
		return strings.TrimSpace(b.content.String()) != ""
	case "thinking":
		return b.signature != ""
	default:
		return true
	}
}

var stopReasons = map[string]llm.Stop{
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
