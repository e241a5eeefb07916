package modeltest

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// Stream is a turn as a protocol sends it, for a server that must not spend time on checking requests.
func Stream(p Protocol, t Turn) string {
	request := &Request{Protocol: p}
	return request.stream(t)
}

// stream renders the turn that answers r as server-sent events.
func (r *Request) stream(turn Turn) string {
	turn = turn.withCallsAsText()
	turn.Input = cmp.Or(turn.Input, r.Tokens())
	turn.Output = cmp.Or(turn.Output, len(turn.Text)/4+1)
	turn.Calls = slices.Clone(turn.Calls) // the script's own must not change
	for i := range turn.Calls {
		if turn.Calls[i].ID == "" {
			turn.Calls[i].ID = "call_" + rand.Text()
		}
	}

	w := &streamWriter{req: r}
	switch r.Protocol {
	case Messages:
		w.writeMessages(turn)
	case Responses:
		w.writeResponses(turn)
	case Chat:
		w.writeChat(turn)
	}
	return w.out.String()
}

// streamWriter builds the stream that answers one request.
type streamWriter struct {
	req *Request
	out strings.Builder
	// itemsWritten counts the output items of a Responses stream.
	itemsWritten int
}

// event writes a named event, as Messages and Responses do. Its fields other than the type are
// formatted from format, which is empty if it has none.
func (w *streamWriter) event(kind, format string, args ...any) {
	fields := fmt.Sprintf(`"type":%q`, kind)
	if format != "" {
		fields += "," + fmt.Sprintf(format, args...)
	}
	fmt.Fprintf(&w.out, "event: %s\ndata: {%s}\n\n", kind, fields)
}

// data writes an event with no name, as Chat does.
func (w *streamWriter) data(format string, args ...any) {
	fmt.Fprintf(&w.out, "data: %s\n\n", fmt.Sprintf(format, args...))
}

// quotedPieces splits text into a few JSON strings, so that a client has to join them.
func quotedPieces(text string) []string {
	runes := []rune(text)
	var pieces []string
	for piece := range slices.Chunk(runes, len(runes)/3+1) {
		pieces = append(pieces, quote(string(piece)))
	}
	return pieces
}

func (w *streamWriter) writeMessages(turn Turn) {
	usage := fmt.Sprintf(`{"input_tokens":%d,"cache_read_input_tokens":%d,"output_tokens":1}`,
		turn.Input-turn.Cached, turn.Cached)
	w.event("message_start", `"message":{"id":"msg_%d","model":%q,"role":"assistant","content":[],"usage":%s}`,
		w.req.Number, w.req.Model, usage)
	w.event("ping", "")

	index := 0
	if turn.Thinking != "" {
		deltas := blockDeltas("thinking_delta", "thinking", turn.Thinking)
		signature := fmt.Sprintf(`{"type":"signature_delta","signature":%q}`, w.req.sign(turn.Thinking))
		w.writeBlock(index, `{"type":"thinking","thinking":"","signature":""}`, append(deltas, signature))
		index++
	}
	if turn.Text != "" {
		w.writeBlock(index, `{"type":"text","text":""}`, blockDeltas("text_delta", "text", turn.Text))
		index++
	}
	for _, call := range turn.Calls {
		start := fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":{}}`, call.ID, call.Name)
		w.writeBlock(index, start, blockDeltas("input_json_delta", "partial_json", call.Args))
		index++
	}
	if !turn.reachesEnd() {
		return
	}

	w.event("message_delta", `"delta":{"stop_reason":%q},"usage":{"output_tokens":%d}`, messagesStop(turn), turn.Output)
	w.event("message_stop", "")
}

// writeBlock writes one content block of a Messages stream.
func (w *streamWriter) writeBlock(index int, start string, deltas []string) {
	w.event("content_block_start", `"index":%d,"content_block":%s`, index, start)
	for _, delta := range deltas {
		w.event("content_block_delta", `"index":%d,"delta":%s`, index, delta)
	}
	w.event("content_block_stop", `"index":%d`, index)
}

// blockDeltas returns deltas of the given kind, each with a piece of content in the given field.
func blockDeltas(kind, field, content string) []string {
	var deltas []string
	for _, piece := range quotedPieces(content) {
		deltas = append(deltas, fmt.Sprintf(`{"type":%q,%q:%s}`, kind, field, piece))
	}
	return deltas
}

func messagesStop(turn Turn) string {
	switch {
	case turn.Stop != "":
		return turn.Stop
	case len(turn.Calls) > 0:
		return "tool_use"
	default:
		return "end_turn"
	}
}

func (w *streamWriter) writeResponses(turn Turn) {
	identity := fmt.Sprintf(`"id":"resp_%d","object":"response","created_at":1,"model":%q`, w.req.Number, w.req.Model)
	w.event("response.created", `"response":{%s,"status":"in_progress","error":null,"output":[]}`, identity)

	var items []string
	if turn.Thinking != "" {
		summary := fmt.Sprintf(`[{"type":"summary_text","text":%s}]`, quote(turn.Thinking))
		item := fmt.Sprintf(`{"type":"reasoning","id":"rs_%d","summary":%s,"encrypted_content":%q}`,
			w.req.Number, summary, w.req.sign(turn.Thinking))
		w.writeItem("reasoning_summary_text", turn.Thinking, item)
		items = append(items, item)
	}
	if turn.Text != "" {
		content := fmt.Sprintf(`[{"type":"output_text","text":%s,"annotations":[]}]`, quote(turn.Text))
		const format = `{"type":"message","id":"msg_%d","role":"assistant","phase":"commentary","content":%s,` +
			`"status":"completed"}`
		item := fmt.Sprintf(format, w.req.Number, content)
		w.writeItem("output_text", turn.Text, item)
		items = append(items, item)
	}
	for _, call := range turn.Calls {
		if slices.Contains(w.req.Freeform, call.Name) {
			items = append(items, w.writeFreeformCall(call))
			continue
		}
		const format = `{"type":"function_call","id":"fc_%s","call_id":%q,"name":%q,"arguments":%s,` +
			`"status":"completed"}`
		item := fmt.Sprintf(format, call.ID, call.ID, call.Name, quote(call.Args))
		w.writeItem("function_call_arguments", call.Args, item)
		items = append(items, item)
	}
	if !turn.reachesEnd() {
		return
	}

	status := "completed"
	details := "null"
	if turn.Stop != "" {
		status = "incomplete"
		details = fmt.Sprintf(`{"reason":%s}`, quote(responsesStop(turn)))
	}
	const counts = `{"input_tokens":%d,"output_tokens":%d,"total_tokens":%d,` +
		`"input_tokens_details":{"cached_tokens":%d}}`
	usage := fmt.Sprintf(counts, turn.Input, turn.Output, turn.Input+turn.Output, turn.Cached)
	w.event("response."+status, `"response":{%s,"status":%q,"incomplete_details":%s,"output":[%s],"usage":%s}`,
		identity, status, details, strings.Join(items, ","), usage)
}

// writeFreeformCall sends the argument "patch" as the call's text, or else all of its arguments. It returns the item.
func (w *streamWriter) writeFreeformCall(call Call) string {
	args := struct{ Patch string }{Patch: call.Args}
	_ = json.Unmarshal([]byte(call.Args), &args)
	const format = `{"type":"custom_tool_call","id":"ctc_%s","call_id":%q,"name":%q,"input":%s,"status":"completed"}`
	item := fmt.Sprintf(format, call.ID, call.ID, call.Name, quote(args.Patch))
	w.writeItem("custom_tool_call_input", args.Patch, item)
	return item
}

// writeItem writes one output item of a Responses stream: the item without its content, the content in deltas, and
// then the whole item.
func (w *streamWriter) writeItem(deltaKind, content, item string) {
	var opened map[string]json.RawMessage
	_ = json.Unmarshal([]byte(item), &opened) // The caller has written it.
	for field, empty := range map[string]string{"content": `[]`, "summary": `[]`, "arguments": `""`, "input": `""`} {
		if opened[field] != nil {
			opened[field] = json.RawMessage(empty)
		}
	}
	empty, _ := json.Marshal(opened)

	w.event("response.output_item.added", `"output_index":%d,"item":%s`, w.itemsWritten, empty)
	for _, piece := range quotedPieces(content) {
		w.event("response."+deltaKind+".delta", `"output_index":%d,"item_id":%s,"content_index":0,"summary_index":0,`+
			`"delta":%s`, w.itemsWritten, opened["id"], piece)
	}
	w.event("response.output_item.done", `"output_index":%d,"item":%s`, w.itemsWritten, item)
	w.itemsWritten++
}

func responsesStop(turn Turn) string {
	switch turn.Stop {
	case "max_tokens":
		return "max_output_tokens"
	case "refusal":
		return "content_filter"
	default:
		return turn.Stop
	}
}

func (w *streamWriter) writeChat(turn Turn) {
	for _, piece := range quotedPieces(turn.Thinking) {
		w.writeChatDelta(`{"reasoning_content":` + piece + `}`)
	}
	for _, piece := range quotedPieces(turn.Text) {
		w.writeChatDelta(`{"content":` + piece + `}`)
	}
	for i, call := range turn.Calls {
		const opening = `{"tool_calls":[{"index":%d,"id":%q,"type":"function","function":{"name":%q,"arguments":""}}]}`
		w.writeChatDelta(fmt.Sprintf(opening, i, call.ID, call.Name))
		for _, piece := range quotedPieces(call.Args) {
			w.writeChatDelta(fmt.Sprintf(`{"tool_calls":[{"index":%d,"function":{"arguments":%s}}]}`, i, piece))
		}
	}
	if !turn.reachesEnd() {
		return
	}

	w.writeChunk(`"choices":[{"index":0,"delta":{},"finish_reason":%q}]`, chatStop(turn))
	if strings.Contains(string(w.req.Body), `"include_usage":true`) {
		usage := fmt.Sprintf(`{"prompt_tokens":%d,"completion_tokens":%d,"prompt_tokens_details":{"cached_tokens":%d}}`,
			turn.Input, turn.Output, turn.Cached)
		w.writeChunk(`"choices":[],"usage":%s`, usage)
	}
	w.data("[DONE]")
}

func (w *streamWriter) writeChatDelta(delta string) {
	w.writeChunk(`"choices":[{"index":0,"delta":%s}]`, delta)
}

// writeChunk writes an event of Chat, whose own fields are formatted from format.
func (w *streamWriter) writeChunk(format string, args ...any) {
	w.data(`{"id":"chat_%d","object":"chat.completion.chunk","created":1,"model":%q,%s}`,
		w.req.Number, w.req.Model, fmt.Sprintf(format, args...))
}

func chatStop(turn Turn) string {
	switch {
	case turn.Stop == "max_tokens":
		return "length"
	case turn.Stop == "refusal":
		return "content_filter"
	case turn.Stop != "":
		return turn.Stop
	case len(turn.Calls) > 0:
		return "tool_calls"
	default:
		return "stop"
	}
}
