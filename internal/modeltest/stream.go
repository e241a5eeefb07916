package modeltest

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
)

// stream renders a turn as server-sent events.
func (r *Request) stream(t Turn) string {
	t.Input, t.Output = cmp.Or(t.Input, r.Tokens()), cmp.Or(t.Output, len(t.Text)/4+1)
	t.Calls = slices.Clone(t.Calls)
	for i := range t.Calls {
		t.Calls[i].ID = cmp.Or(t.Calls[i].ID, "call_"+rand.Text())
	}
	var out events
	map[Protocol]func(Turn, *events){Messages: r.messagesEvents, Responses: r.responsesEvents, Chat: r.chatEvents}[r.Protocol](t, &out)
	return out.String()
}

type events struct{ strings.Builder }

// add writes an event of the given type, whose other fields are formatted from fields.
func (e *events) add(kind, fields string, args ...any) {
	fmt.Fprintf(e, "event: %s\ndata: {\"type\":%q%s}\n\n", kind, kind, fmt.Sprintf(fields, args...))
}

// pieces splits text into a few quoted deltas, so that a client has to join them.
func pieces(text string) (quoted []string) {
	runes := []rune(text)
	for piece := range slices.Chunk(runes, len(runes)/3+1) {
		quoted = append(quoted, quote(string(piece)))
	}
	return quoted
}

func (r *Request) messagesEvents(t Turn, e *events) {
	e.add("message_start", `,"message":{"role":"assistant","content":[],"usage":{"input_tokens":%d,"cache_read_input_tokens":%d,"output_tokens":1}}`,
		t.Input-t.Cached, t.Cached)
	e.add("ping", "")
	index := -1
	block := func(start, kind, field, content string) {
		index++
		e.add("content_block_start", `,"index":%d,"content_block":%s`, index, start)
		for _, piece := range pieces(content) {
			e.add("content_block_delta", `,"index":%d,"delta":{"type":%q,%q:%s}`, index, kind, field, piece)
		}
		if kind == "thinking_delta" {
			e.add("content_block_delta", `,"index":%d,"delta":{"type":"signature_delta","signature":%q}`, index, r.sign(content))
		}
		e.add("content_block_stop", `,"index":%d`, index)
	}
	if t.Thinking != "" {
		block(`{"type":"thinking","thinking":"","signature":""}`, "thinking_delta", "thinking", t.Thinking)
	}
	if t.Text != "" {
		block(`{"type":"text","text":""}`, "text_delta", "text", t.Text)
	}
	stop := "end_turn"
	for _, call := range t.Calls {
		block(fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":{}}`, call.ID, call.Name), "input_json_delta", "partial_json", call.Args)
		stop = "tool_use"
	}
	if !t.Cut && !t.Stall {
		e.add("message_delta", `,"delta":{"stop_reason":%q},"usage":{"output_tokens":%d}`, cmp.Or(t.Stop, stop), t.Output)
		e.add("message_stop", "")
	}
}

func (r *Request) responsesEvents(t Turn, e *events) {
	e.add("response.created", `,"response":{"status":"in_progress","error":null}`)
	var output []string
	item := func(done, kind, content string) {
		for _, piece := range pieces(content) {
			e.add("response."+kind+".delta", `,"delta":%s`, piece)
		}
		e.add("response.output_item.done", `,"item":%s`, done)
		output = append(output, done)
	}
	if t.Thinking != "" {
		item(fmt.Sprintf(`{"type":"reasoning","id":"rs_%d","summary":[{"type":"summary_text","text":%s}],"encrypted_content":%q}`,
			r.Number, quote(t.Thinking), r.sign(t.Thinking)), "reasoning_summary_text", t.Thinking)
	}
	if t.Text != "" {
		item(fmt.Sprintf(`{"type":"message","id":"msg_%d","role":"assistant","phase":"commentary","content":[{"type":"output_text","text":%s}]}`,
			r.Number, quote(t.Text)), "output_text", t.Text)
	}
	for _, call := range t.Calls {
		item(fmt.Sprintf(`{"type":"function_call","id":"fc_%s","call_id":%[1]q,"name":%q,"arguments":%s,"status":"completed"}`,
			call.ID, call.Name, quote(call.Args)), "function_call_arguments", call.Args)
	}
	status, details := "completed", "null"
	if t.Stop != "" {
		reason := cmp.Or(map[string]string{"max_tokens": "max_output_tokens", "refusal": "content_filter"}[t.Stop], t.Stop)
		status, details = "incomplete", `{"reason":`+quote(reason)+`}`
	}
	if !t.Cut && !t.Stall {
		e.add("response."+status, `,"response":{"status":%q,"incomplete_details":%s,"output":[%s],`+
			`"usage":{"input_tokens":%d,"output_tokens":%d,"input_tokens_details":{"cached_tokens":%d}}}`,
			status, details, strings.Join(output, ","), t.Input, t.Output, t.Cached)
	}
}

func (r *Request) chatEvents(t Turn, e *events) {
	deltas := func(format, content string) {
		for _, piece := range pieces(content) {
			fmt.Fprintf(e, `data: {"choices":[{"delta":`+format+`,"finish_reason":null}]}`+"\n\n", piece)
		}
	}
	deltas(`{"reasoning_content":%s}`, t.Thinking)
	deltas(`{"content":%s}`, t.Text)
	finish := "stop"
	for i, call := range t.Calls {
		fmt.Fprintf(e, `data: {"choices":[{"delta":{"tool_calls":[{"index":%d,"id":%q,"function":{"name":%q}}]}}]}`+"\n\n", i, call.ID, call.Name)
		deltas(fmt.Sprintf(`{"tool_calls":[{"index":%d,"function":{"arguments":%%s}}]}`, i), call.Args)
		finish = "tool_calls"
	}
	if t.Cut || t.Stall {
		return
	}
	finish = cmp.Or(map[string]string{"max_tokens": "length", "refusal": "content_filter"}[t.Stop], t.Stop, finish)
	fmt.Fprintf(e, `data: {"choices":[{"delta":{},"finish_reason":%q}]}`+"\n\n", finish)
	if strings.Contains(string(r.Body), `"include_usage":true`) {
		fmt.Fprintf(e, `data: {"choices":[],"usage":{"prompt_tokens":%d,"completion_tokens":%d,"prompt_tokens_details":{"cached_tokens":%d}}}`+"\n\n",
			t.Input, t.Output, t.Cached)
	}
	e.WriteString("data: [DONE]\n\n")
}

// Stream is a turn as a protocol sends it, for a server that must not spend time on checking requests.
func Stream(p Protocol, t Turn) string { return (&Request{Protocol: p}).stream(t) }
