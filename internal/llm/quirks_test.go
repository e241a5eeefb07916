package llm_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/modeltest"
)

// quirk is an unusual stream, and a part of the summary of what a client must make of it.
type quirk struct {
	body string
	want string
}

func checkQuirks(t *testing.T, client newClient, quirks map[string]quirk) {
	for name, test := range quirks {
		t.Run(name, func(t *testing.T) {
			got := exchange(t, client, llm.Request{}, modeltest.Turn{Body: test.body}).summary()
			if !strings.Contains(got, test.want) {
				t.Errorf("got %.500s\nwant %s", got, test.want)
			}
		})
	}
}

// summary puts the error, or else the reply's stop, text, usage, calls and native form, on one line.
func (o outcome) summary() string {
	if o.err != nil {
		return "error: " + o.err.Error()
	}

	message := o.reply.Message
	parts := []string{fmt.Sprintf("stop %d %q usage %v", o.reply.Stop, message.Text(), o.reply.Usage)}
	for _, call := range message.Calls {
		parts = append(parts, call.Name+string(call.Input))
	}
	native, _ := json.Marshal(message.Native)
	parts = append(parts, string(native))
	return strings.Join(parts, " ")
}

// events returns a stream with an event for each piece of data, named after its type if it has one.
func events(data ...string) string {
	var stream strings.Builder
	for _, line := range data {
		name := cmp.Or(gjson.Get(line, "type").Str, "message")
		fmt.Fprintf(&stream, "event: %s\ndata: %s\n\n", name, line)
	}
	return stream.String()
}

// delta wraps a delta in a Chat chunk.
func delta(object string) string {
	return `{"choices":[{"delta":` + object + `}]}`
}

// done ends a Chat stream.
const done = "[DONE]"

func TestChatCallQuirks(t *testing.T) {
	const (
		callA     = `"function":{"name":"a","arguments":"{\"n\":1}"}`
		callB     = `"function":{"name":"a","arguments":"{\"n\":2}"}`
		bothCalls = ` a{"n":1} a{"n":2} `
	)
	checkQuirks(t, compat(""), map[string]quirk{
		"no index": {
			body: events(delta(`{"tool_calls":[{"id":"1",`+callA+`},{"id":"2",`+callB+`}]}`), done),
			want: bothCalls,
		},
		"index always 0": {
			body: events(
				delta(`{"tool_calls":[{"index":0,"id":"1",`+callA+`}]}`),
				delta(`{"tool_calls":[{"index":0,"id":"2",`+callB+`}]}`),
				done,
			),
			want: bothCalls,
		},
		"no index and no id": {
			body: events(
				delta(`{"tool_calls":[{`+callA+`}]}`),
				delta(`{"tool_calls":[{`+callB+`}]}`),
				done,
			),
			want: bothCalls,
		},
		"one id for all": {
			body: events(
				delta(`{"tool_calls":[{"index":0,"id":"1",`+callA+`},{"index":1,"id":"1",`+callB+`}]}`),
				done,
			),
			want: bothCalls,
		},
		"interleaved": {
			body: events(
				delta(`{"tool_calls":[{"index":0,"id":"1","function":{"name":"a","arguments":"{\"n\""}},`+
					`{"index":1,"id":"2","function":{"name":"a","arguments":"{\"n\""}}]}`),
				delta(`{"tool_calls":[{"index":0,"id":"","function":{"name":"","arguments":":1}"}},`+
					`{"index":1,"function":{"name":"a","arguments":":2}"}}]}`),
				done,
			),
			want: bothCalls,
		},
		"object arguments": {
			body: events(
				delta(`{"tool_calls":[{"function":{"name":"a","arguments":{"n":1}}}]}`),
				done,
			),
			want: `"arguments":"{\"n\":1}"`,
		},
		"legacy call": {
			body: events(delta(`{"function_call":{"name":"a","arguments":""}}`), done),
			want: " a{} ",
		},
		"signature": {
			body: events(delta(`{"tool_calls":[{`+callA+`,"extra_content":{"s":1}}]}`), done),
			want: `"extra_content":{"s":1}`,
		},
	})
}

func TestChatFramingQuirks(t *testing.T) {
	checkQuirks(t, compat(""), map[string]quirk{
		"finish alone": {
			body: `data: {"error":null,"choices":[{"delta":{"content":"a"},"finish_reason":"stop"}]}`,
			want: `stop 0 "a"`,
		},
		"no end at all": {
			body: events(delta(`{"content":"a"}`)),
			want: "broke off",
		},
		"half an event": {
			body: `data: {"choices":[{"del`,
			want: "broke off",
		},
		"malformed event": {
			body: events(`{oops`, done),
			want: "malformed event",
		},
		"comments and CRLF": {
			body: ": hi\r\nretry: 5\r\n\r\n" +
				"data:\r\n\r\n" +
				`data:{"choices":[{"delta":` + "\r\n" +
				`data: {"content":"a"}}]}` + "\r\n" +
				"data: [DONE]",
			want: `"a"`,
		},
		"a line of 3 MB": {
			body: events(delta(`{"reasoning":"`+strings.Repeat("x", 3e6)+`","content":"a"}`), done),
			want: `stop 0 "a"`,
		},
		"error chunk": {
			body: events(delta(`{"content":"a"}`), `{"error":{"message":"boom"}}`, done),
			want: "error: boom",
		},
	})
}

func TestChatReasoningQuirks(t *testing.T) {
	checkQuirks(t, compat(""), map[string]quirk{
		"both reasonings": {
			body: events(delta(`{"reasoning_content":"r","reasoning":"r","content":"a"}`), done),
			want: `"reasoning_content":"r"}`,
		},
		"short reasoning": {
			body: events(delta(`{"reasoning":"r"}`), delta(`{"reasoning":"s","content":"a"}`), done),
			want: `"reasoning":"rs"`,
		},
		"details": {
			body: events(
				delta(`{"reasoning_details":[{"type":"t","index":0,"text":"a"}]}`),
				delta(`{"reasoning_details":[{"type":"t","index":0,"text":"b","signature":"s"},`+
					`{"type":"e","data":"d"}]}`),
				done,
			),
			want: `"reasoning_details":[{"index":0,"signature":"s","text":"ab","type":"t"},{"data":"d","type":"e"}]`,
		},
		"think tags": {
			body: events(
				delta(`{"content":"\n<thi"}`),
				delta(`{"content":"nk>hm</th"}`),
				delta(`{"content":"ink>\n\na <think>b"}`),
				done,
			),
			want: `stop 0 "a <think>b"`,
		},
		"not a tag": {
			body: events(delta(`{"content":"<thi"}`), done),
			want: `"<thi"`,
		},
	})
}

func TestChatStopAndUsageQuirks(t *testing.T) {
	checkQuirks(t, compat(""), map[string]quirk{
		"refusal": {
			body: events(delta(`{"refusal":"no"}`), done),
			want: fmt.Sprint("stop ", llm.StopRefusal),
		},
		"full window": {
			body: events(`{"choices":[{"delta":{},"finish_reason":"length"}]}`),
			want: fmt.Sprint("stop ", llm.StopOverflow),
		},
		"DeepSeek usage": {
			body: events(
				`{"choices":[],`+
					`"usage":{"prompt_tokens":10,"completion_tokens":2,"total_tokens":15,"prompt_cache_hit_tokens":4}}`,
				done,
			),
			want: "usage {6 5 4 0}",
		},
		"Kimi usage": {
			body: events(
				`{"choices":[{"usage":{"prompt_tokens":10,"completion_tokens":2,"cached_tokens":4}}]}`,
				done,
			),
			want: "usage {6 2 4 0}",
		},
	})
}

func TestResponsesQuirks(t *testing.T) {
	const completed = `{"type":"response.completed","response":{"status":"completed"}}`
	checkQuirks(t, gpt(llm.AlwaysThinks), map[string]quirk{
		"late encryption": {
			body: events(
				`{"type":"response.output_item.done",`+
					`"item":{"type":"reasoning","id":"r","summary":[],"content":[{"text":"x"}]}}`,
				`{"type":"response.completed",`+
					`"response":{"output":[{"type":"reasoning","id":"r","encrypted_content":"e"}]}}`,
			),
			want: `[{"encrypted_content":"e","id":"r","summary":[],"type":"reasoning"}]`,
		},
		"no encryption": {
			body: events(
				`{"type":"response.output_item.done","item":{"type":"reasoning","id":"r"}}`,
				completed,
			),
			want: `"items":null`,
		},
		"no closing blank": {
			body: "data: " + completed,
			want: "stop 0",
		},
		"refusal part": {
			body: events(
				`{"type":"response.output_item.done","item":{"type":"message","content":[{"type":"refusal"}]}}`,
				completed,
			),
			want: fmt.Sprint("stop ", llm.StopRefusal),
		},
		"failed": {
			body: events(
				`{"type":"response.failed","response":{"error":{"code":"server_error","message":"boom"}}}`,
			),
			want: "error: boom",
		},
		"nested error": {
			body: events(`{"type":"error","error":{"message":"boom"}}`),
			want: "error: boom",
		},
		"flat error": {
			body: events(`{"type":"error","message":"boom"}`),
			want: "error: boom",
		},
		"cache writes": {
			body: events(
				`{"type":"response.completed","response":{"usage":{"input_tokens":10,"output_tokens":1,` +
					`"input_tokens_details":{"cached_tokens":3,"cache_write_tokens":2}}}}`,
			),
			want: "usage {5 1 3 2}",
		},
	})
}

func TestMessagesQuirks(t *testing.T) {
	const stop = `{"type":"message_stop"}`
	checkQuirks(t, claude(llm.AlwaysThinks), map[string]quirk{
		"empty and redacted thinking": {
			body: events(
				`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":"","new":1}}`,
				`{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"s"}}`,
				`{"type":"content_block_start","index":1,"content_block":{"type":"redacted_thinking","data":"d"}}`,
				`{"type":"content_block_start","index":2,"content_block":{"type":"thinking","thinking":"unsigned"}}`,
				`{"type":"novel"}`,
				stop,
			),
			want: `[{"new":1,"signature":"s","thinking":"","type":"thinking"},{"data":"d","type":"redacted_thinking"}]`,
		},
		"running totals": {
			body: events(
				`{"type":"message_start",`+
					`"message":{"usage":{"input_tokens":5,"output_tokens":1,"cache_creation_input_tokens":7}}}`,
				`{"type":"message_delta","delta":{},"usage":{"output_tokens":4}}`,
				`{"type":"message_delta","delta":{},"usage":{"output_tokens":9,"input_tokens":null}}`,
				stop,
			),
			want: "usage {5 9 0 7}",
		},
		"error event": {
			body: events(`{"type":"error","error":{"type":"overloaded_error","message":"boom"}}`),
			want: "error: boom",
		},
	})
}

func jsonTurn(body string) modeltest.Turn {
	return modeltest.Turn{Body: body, Headers: map[string]string{"Content-Type": "application/json"}}
}

func TestChatAcceptsAWholeAnswer(t *testing.T) {
	turn := jsonTurn(`{"choices":[{"message":{"content":[{"type":"text","text":"whole"}]}}]}`)

	got := exchange(t, compat(""), llm.Request{}, turn).summary()
	if !strings.Contains(got, `"whole"`) {
		t.Errorf("got %s, want the text of the answer", got)
	}
}

func TestOtherAnswersThatAreNotStreamsFail(t *testing.T) {
	clients := []newClient{claude(llm.AlwaysThinks), gpt(llm.AlwaysThinks), compat("")}
	turns := []modeltest.Turn{jsonTurn(`{"error":{"message":"boom"}}`), {Body: "\n"}}

	for _, client := range clients {
		for _, turn := range turns {
			if result := exchange(t, client, llm.Request{}, turn); result.err == nil {
				t.Errorf("%q was taken for %s", turn.Body, result.summary())
			}
		}
	}
}
