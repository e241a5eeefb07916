package llm_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/llm/anthropic"
	"github.com/bamboo/bamboo/internal/llm/chat"
	"github.com/bamboo/bamboo/internal/llm/responses"
	"github.com/bamboo/bamboo/internal/modeltest"
)

type connect func(*llm.Endpoint) llm.Client

func claude(r llm.Reasoning) connect {
	return func(e *llm.Endpoint) llm.Client { return anthropic.New(e, "origin", "m", r) }
}

func gpt(r llm.Reasoning) connect {
	return func(e *llm.Endpoint) llm.Client { e.BaseURL += "/v1"; return responses.New(e, "origin", "m", r) }
}

func compat(d chat.Dialect) connect {
	return func(e *llm.Endpoint) llm.Client { e.BaseURL += "/v1"; return chat.New(e, "origin", "anthropic/m", d) }
}

// exchange sends req to a server that answers with the turns, and returns the last request's body.
func exchange(t *testing.T, to connect, req llm.Request, turns ...modeltest.Turn) (sent gjson.Result, reply *llm.Reply, err error) {
	t.Helper()
	script := &modeltest.Script{Turns: turns}
	server := modeltest.Start(script.Next)
	defer server.Close()
	req.MaxTokens = cmp.Or(req.MaxTokens, 32000)
	req.Messages = append([]*llm.Message{llm.Say(llm.User, "hi")}, req.Messages...)
	client := to(&llm.Endpoint{BaseURL: server.URL, Idle: time.Minute, Transport: &http.Transport{}})
	reply, err = client.Stream(t.Context(), &req, func(llm.Delta) {})
	requests := script.Requests()
	if len(server.Violations()) > 0 || len(requests) != len(turns) {
		t.Fatalf("%d requests; violations: %q", len(requests), server.Violations())
	}
	return gjson.ParseBytes(requests[len(requests)-1].Body), reply, err
}

var ok = modeltest.Turn{Text: "ok"}

func TestThinkingLevels(t *testing.T) {
	const adaptive = `"thinking":{"type":"adaptive","display":"summarized"}`
	for i, c := range []struct {
		to    connect
		level llm.Level
		want  string
	}{
		{claude(llm.AlwaysThinks), "", adaptive},
		{claude(llm.AlwaysThinks), "none", adaptive + `,"output_config":{"effort":"low"}`},
		{claude(llm.OffByDefault), "high", adaptive + `,"output_config":{"effort":"high"}`},
		{claude(llm.OffByDefault), "none", ``},
		{claude(llm.OffBetweenTools), "none", `"thinking":{"type":"between_tools"}`},
		{claude(llm.OffOnRequest), "none", `"thinking":{"type":"disabled"}`},
		{claude(llm.Budgeted), "medium", `"thinking":{"type":"enabled","budget_tokens":8192}`},
		{claude(llm.Budgeted), "none", ``},
		{gpt(llm.AlwaysThinks), "", `"reasoning":{"summary":"auto"}`},
		{gpt(llm.AlwaysThinks), "none", `"reasoning":{"effort":"low","summary":"auto"}`},
		{gpt(llm.OffOnRequest), "none", `"reasoning":{"effort":"none"}`},
		{gpt(llm.NeverThinks), "high", ``},
		{compat(""), "", ``},
		{compat(""), "none", ``},
		{compat(""), "high", `"reasoning_effort":"high"`},
		{compat(chat.DeepSeek), "none", `"thinking":{"type":"disabled"}`},
		{compat(chat.Kimi), "medium", `"reasoning_effort":"high"`},
		{compat(chat.Gemini), "none", `"reasoning_effort":"low"`},
		{compat(chat.OpenRouter), "none", `"reasoning":{"effort":"none"}`},
		{compat(chat.Ollama), "none", `"reasoning_effort":"none"`},
		{compat(chat.Qwen), "low", `"enable_thinking":true`},
		{compat(chat.LlamaCpp), "none", `"chat_template_kwargs":{"enable_thinking":false}`},
	} {
		sent, _, err := exchange(t, c.to, llm.Request{Options: llm.Options{Thinking: c.level}}, ok)
		got := sent.Get("{thinking,output_config,reasoning,reasoning_effort,enable_thinking,chat_template_kwargs}").Raw
		if err != nil || got != "{"+c.want+"}" {
			t.Errorf("case %d: sent %s, want {%s}; %v", i, got, c.want, err)
		}
	}
}

func TestRequestFields(t *testing.T) {
	with := func(o llm.Options) llm.Request {
		return llm.Request{System: "s", Options: o, Messages: []*llm.Message{
			{Role: llm.Assistant, Calls: []llm.Call{llm.NewCall("a", "x", "")}},
			{Role: llm.User, Results: []llm.Result{{CallID: "a", Text: "r"}}},
			llm.Say(llm.Assistant, "b"), llm.Say(llm.User, "c"),
		}}
	}
	for i, c := range []struct {
		to         connect
		req        llm.Request
		path, want string
	}{
		{claude(0), with(llm.Options{Cache: "1h"}), "[system.0.cache_control.ttl,messages.#.content.0.cache_control.ttl]", `["1h",["1h","1h"]]`},
		{claude(0), with(llm.Options{Cache: "none"}), "[system.0.cache_control,messages.#.content.0.cache_control]", `[[]]`},
		{claude(llm.Budgeted), llm.Request{MaxTokens: 4000, Options: llm.Options{Thinking: "high"}}, "thinking.budget_tokens", "3000"},
		{gpt(0), llm.Request{MaxTokens: 1}, "max_output_tokens", "16"},
		{compat(chat.OpenAI), with(llm.Options{CacheKey: "k"}), "[max_tokens,max_completion_tokens,prompt_cache_key]", `[32000,"k"]`},
		{compat(""), with(llm.Options{CacheKey: "k", Format: []byte("{}")}), "@keys", `["stream","model","stream_options","max_tokens","messages"]`},
		{compat(chat.OpenRouter), with(llm.Options{}), "cache_control.type", `"ephemeral"`},
		{compat(chat.LlamaCpp), with(llm.Options{Format: []byte("{}")}), "response_format.type", `"json_schema"`},
		{compat(chat.DeepSeek), with(llm.Options{}), "messages.2.reasoning_content", `""`},
		{compat(chat.Gemini), with(llm.Options{}), "messages.2.tool_calls.0.extra_content.google.thought_signature", `"skip_thought_signature_validator"`},
	} {
		if sent, _, err := exchange(t, c.to, c.req, ok); err != nil || sent.Get(c.path).Raw != c.want {
			t.Errorf("case %d: %s is %s, want %s; %v", i, c.path, sent.Get(c.path).Raw, c.want, err)
		}
	}
}

func TestChatAdaptsToRefusedFields(t *testing.T) {
	sent, _, err := exchange(t, compat(""), llm.Request{},
		modeltest.Turn{Status: 400, Body: `{"error":{"message":"Use max_completion_tokens, not max_tokens"}}`},
		modeltest.Turn{Status: 422, Body: `{"error":"unknown field stream_options"}`}, ok)
	if got := sent.Get("@keys").Raw; err != nil || got != `["stream","model","max_completion_tokens","messages"]` {
		t.Errorf("%s, %v", got, err)
	}
}

// data joins lines into an event stream. One that starts with "+" is a chat delta.
func data(lines ...string) string {
	var b strings.Builder
	for _, line := range lines {
		if delta, ok := strings.CutPrefix(line, "+"); ok {
			line = `{"choices":[{"delta":` + delta + `}]}`
		}
		fmt.Fprintf(&b, "event: %s\ndata: %s\n\n", cmp.Or(gjson.Get(line, "type").Str, "message"), line)
	}
	return b.String()
}

// describe puts all that matters of an outcome on one line.
func describe(reply *llm.Reply, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	parts := []string{fmt.Sprintf("stop %d %q usage %v", reply.Stop, reply.Message.Text(), reply.Usage)}
	for _, call := range reply.Message.Calls {
		parts = append(parts, call.Name+string(call.Input))
	}
	native, _ := json.Marshal(reply.Message.Native)
	return strings.Join(append(parts, string(native)), " ")
}

func TestStreamQuirks(t *testing.T) {
	const (
		done      = "[DONE]"
		callA     = `"function":{"name":"a","arguments":"{\"n\":1}"}`
		callB     = `"function":{"name":"a","arguments":"{\"n\":2}"}`
		bothCalls = ` a{"n":1} a{"n":2} `
		completed = `{"type":"response.completed","response":{"status":"completed"}}`
		stop      = `{"type":"message_stop"}`
	)
	for name, c := range map[string]struct {
		to         connect
		body, want string
	}{
		"no index":           {compat(""), data(`+{"tool_calls":[{"id":"1",`+callA+`},{"id":"2",`+callB+`}]}`, done), bothCalls},
		"index always 0":     {compat(""), data(`+{"tool_calls":[{"index":0,"id":"1",`+callA+`}]}`, `+{"tool_calls":[{"index":0,"id":"2",`+callB+`}]}`, done), bothCalls},
		"no index and no id": {compat(""), data(`+{"tool_calls":[{`+callA+`}]}`, `+{"tool_calls":[{`+callB+`}]}`, done), bothCalls},
		"one id for all":     {compat(""), data(`+{"tool_calls":[{"index":0,"id":"1",`+callA+`},{"index":1,"id":"1",`+callB+`}]}`, done), bothCalls},
		"interleaved": {compat(""), data(
			`+{"tool_calls":[{"index":0,"id":"1","function":{"name":"a","arguments":"{\"n\""}},{"index":1,"id":"2","function":{"name":"a","arguments":"{\"n\""}}]}`,
			`+{"tool_calls":[{"index":0,"id":"","function":{"name":"","arguments":":1}"}},{"index":1,"function":{"name":"a","arguments":":2}"}}]}`, done), bothCalls},
		"object arguments":  {compat(""), data(`+{"tool_calls":[{"function":{"name":"a","arguments":{"n":1}}}]}`, done), `"arguments":"{\"n\":1}"`},
		"legacy call":       {compat(""), data(`+{"function_call":{"name":"a","arguments":""}}`, done), " a{} "},
		"signature":         {compat(""), data(`+{"tool_calls":[{`+callA+`,"extra_content":{"s":1}}]}`, done), `"extra_content":{"s":1}`},
		"finish alone":      {compat(""), `data: {"error":null,"choices":[{"delta":{"content":"a"},"finish_reason":"stop"}]}`, `stop 0 "a"`},
		"no end at all":     {compat(""), data(`+{"content":"a"}`), "broke off"},
		"half an event":     {compat(""), `data: {"choices":[{"del`, "broke off"},
		"malformed event":   {compat(""), data(`{oops`, done), "malformed event"},
		"comments and CRLF": {compat(""), ": hi\r\nretry: 5\r\n\r\ndata:\r\n\r\ndata:{\"choices\":[{\"delta\":\r\ndata: {\"content\":\"a\"}}]}\r\ndata: [DONE]", `"a"`},
		"a line of 3 MB":    {compat(""), data(`+{"reasoning":"`+strings.Repeat("x", 3e6)+`","content":"a"}`, done), `stop 0 "a"`},
		"error chunk":       {compat(""), data(`+{"content":"a"}`, `{"error":{"message":"boom"}}`, done), "error: boom"},
		"both reasonings":   {compat(""), data(`+{"reasoning_content":"r","reasoning":"r","content":"a"}`, done), `"reasoning_content":"r"}`},
		"short reasoning":   {compat(""), data(`+{"reasoning":"r"}`, `+{"reasoning":"s","content":"a"}`, done), `"reasoning":"rs"`},
		"details": {compat(""), data(`+{"reasoning_details":[{"type":"t","index":0,"text":"a"}]}`, `+{"reasoning_details":[{"type":"t","index":0,"text":"b","signature":"s"},{"type":"e","data":"d"}]}`, done),
			`"reasoning_details":[{"index":0,"signature":"s","text":"ab","type":"t"},{"data":"d","type":"e"}]`},
		"think tags":     {compat(""), data(`+{"content":"\n<thi"}`, `+{"content":"nk>hm</th"}`, `+{"content":"ink>\n\na <think>b"}`, done), `stop 0 "a <think>b"`},
		"not a tag":      {compat(""), data(`+{"content":"<thi"}`, done), `"<thi"`},
		"refusal":        {compat(""), data(`+{"refusal":"no"}`, done), fmt.Sprint("stop ", llm.StopRefusal)},
		"full window":    {compat(""), data(`{"choices":[{"delta":{},"finish_reason":"length"}]}`), fmt.Sprint("stop ", llm.StopOverflow)},
		"DeepSeek usage": {compat(""), data(`{"choices":[],"usage":{"prompt_tokens":10,"completion_tokens":2,"total_tokens":15,"prompt_cache_hit_tokens":4}}`, done), "usage {6 5 4 0}"},
		"Kimi usage":     {compat(""), data(`{"choices":[{"usage":{"prompt_tokens":10,"completion_tokens":2,"cached_tokens":4}}]}`, done), "usage {6 2 4 0}"},

		"late encryption": {gpt(0), data(`{"type":"response.output_item.done","item":{"type":"reasoning","id":"r","summary":[],"content":[{"text":"x"}]}}`,
			`{"type":"response.completed","response":{"output":[{"type":"reasoning","id":"r","encrypted_content":"e"}]}}`),
			`[{"encrypted_content":"e","id":"r","summary":[],"type":"reasoning"}]`},
		"no encryption":    {gpt(0), data(`{"type":"response.output_item.done","item":{"type":"reasoning","id":"r"}}`, completed), `"items":null`},
		"no closing blank": {gpt(0), "data: " + completed, "stop 0"},
		"refusal part":     {gpt(0), data(`{"type":"response.output_item.done","item":{"type":"message","content":[{"type":"refusal"}]}}`, completed), fmt.Sprint("stop ", llm.StopRefusal)},
		"failed":           {gpt(0), data(`{"type":"response.failed","response":{"error":{"code":"server_error","message":"boom"}}}`), "error: boom"},
		"nested error":     {gpt(0), data(`{"type":"error","error":{"message":"boom"}}`), "error: boom"},
		"flat error":       {gpt(0), data(`{"type":"error","message":"boom"}`), "error: boom"},
		"cache writes": {gpt(0), data(`{"type":"response.completed","response":{"usage":{"input_tokens":10,"output_tokens":1,"input_tokens_details":{"cached_tokens":3,"cache_write_tokens":2}}}}`),
			"usage {5 1 3 2}"},

		"empty and redacted thinking": {claude(0), data(
			`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":"","new":1}}`,
			`{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"s"}}`,
			`{"type":"content_block_start","index":1,"content_block":{"type":"redacted_thinking","data":"d"}}`,
			`{"type":"content_block_start","index":2,"content_block":{"type":"thinking","thinking":"unsigned"}}`, `{"type":"novel"}`, stop),
			`[{"new":1,"signature":"s","thinking":"","type":"thinking"},{"data":"d","type":"redacted_thinking"}]`},
		"running totals": {claude(0), data(`{"type":"message_start","message":{"usage":{"input_tokens":5,"output_tokens":1,"cache_creation_input_tokens":7}}}`,
			`{"type":"message_delta","delta":{},"usage":{"output_tokens":4}}`, `{"type":"message_delta","delta":{},"usage":{"output_tokens":9,"input_tokens":null}}`, stop), "usage {5 9 0 7}"},
		"error event": {claude(0), data(`{"type":"error","error":{"type":"overloaded_error","message":"boom"}}`), "error: boom"},
	} {
		t.Run(name, func(t *testing.T) {
			_, reply, err := exchange(t, c.to, llm.Request{}, modeltest.Turn{Body: c.body})
			if got := describe(reply, err); !strings.Contains(got, c.want) {
				t.Errorf("got %.500s\nwant %s", got, c.want)
			}
		})
	}
}

func TestAnswersThatAreNotStreams(t *testing.T) {
	asJSON := func(body string) modeltest.Turn {
		return modeltest.Turn{Body: body, Headers: map[string]string{"Content-Type": "application/json"}}
	}
	_, reply, err := exchange(t, compat(""), llm.Request{}, asJSON(`{"choices":[{"message":{"content":[{"type":"text","text":"whole"}]}}]}`))
	if got := describe(reply, err); !strings.Contains(got, `"whole"`) {
		t.Error(got)
	}
	for _, to := range []connect{claude(0), gpt(0), compat("")} {
		for _, turn := range []modeltest.Turn{asJSON(`{"error":{"message":"boom"}}`), {Body: "\n"}} {
			if _, reply, err := exchange(t, to, llm.Request{}, turn); err == nil {
				t.Errorf("%q was taken for %s", turn.Body, describe(reply, nil))
			}
		}
	}
}
