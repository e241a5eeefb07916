package llm_test

import (
	"cmp"
	"net/http"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/llm/anthropic"
	"github.com/bamboo/bamboo/internal/llm/chat"
	"github.com/bamboo/bamboo/internal/llm/responses"
	"github.com/bamboo/bamboo/internal/modeltest"
)

// newClient makes a client of one protocol, given an endpoint at the root of a test server.
type newClient func(*llm.Endpoint) llm.Client

func claude(reasoning llm.Reasoning) newClient {
	return func(endpoint *llm.Endpoint) llm.Client {
		return anthropic.New(endpoint, "origin", "m", reasoning)
	}
}

func gpt(reasoning llm.Reasoning) newClient {
	return func(endpoint *llm.Endpoint) llm.Client {
		endpoint.BaseURL += "/v1"
		return responses.New(endpoint, "origin", "m", reasoning)
	}
}

func compat(dialect chat.Dialect) newClient {
	return func(endpoint *llm.Endpoint) llm.Client {
		endpoint.BaseURL += "/v1"
		return chat.New(endpoint, "origin", "anthropic/m", dialect)
	}
}

// outcome is what came of one call of Stream.
type outcome struct {
	sent  gjson.Result // the body of the last request
	reply *llm.Reply
	err   error
}

// exchange sends req, with a greeting before its messages, to a server that answers with the turns.
// The test fails unless each turn is used by a valid request.
func exchange(t *testing.T, connect newClient, req llm.Request, turns ...modeltest.Turn) outcome {
	t.Helper()
	script := &modeltest.Script{Turns: turns}
	server := modeltest.Start(script.Next)
	defer server.Close()

	req.MaxTokens = cmp.Or(req.MaxTokens, 32000)
	req.Messages = append([]*llm.Message{llm.Say(llm.User, "hi")}, req.Messages...)
	client := connect(&llm.Endpoint{BaseURL: server.URL, Idle: time.Minute, Transport: &http.Transport{}})
	reply, err := client.Stream(t.Context(), &req, func(llm.Delta) {})

	requests := script.Requests()
	if len(server.Violations()) > 0 || len(requests) != len(turns) {
		t.Fatalf("%d requests; violations: %q", len(requests), server.Violations())
	}
	last := requests[len(requests)-1]
	return outcome{sent: gjson.ParseBytes(last.Body), reply: reply, err: err}
}

var okTurn = modeltest.Turn{Text: "ok"}

func TestThinkingLevels(t *testing.T) {
	const (
		thinkingFields = "{thinking,output_config,reasoning,reasoning_effort,enable_thinking,chat_template_kwargs}"
		adaptive       = `"thinking":{"type":"adaptive","display":"summarized"}`
	)
	tests := []struct {
		client newClient
		level  llm.Level
		want   string
	}{
		{client: claude(llm.AlwaysThinks), level: "", want: adaptive},
		{client: claude(llm.AlwaysThinks), level: "none", want: adaptive + `,"output_config":{"effort":"low"}`},
		{client: claude(llm.OffByDefault), level: "high", want: adaptive + `,"output_config":{"effort":"high"}`},
		{client: claude(llm.OffByDefault), level: "none", want: ``},
		{client: claude(llm.OffBetweenTools), level: "none", want: `"thinking":{"type":"between_tools"}`},
		{client: claude(llm.OffOnRequest), level: "none", want: `"thinking":{"type":"disabled"}`},
		{client: claude(llm.Budgeted), level: "medium", want: `"thinking":{"type":"enabled","budget_tokens":8192}`},
		{client: claude(llm.Budgeted), level: "none", want: ``},

		{client: gpt(llm.AlwaysThinks), level: "", want: `"reasoning":{"summary":"auto"}`},
		{client: gpt(llm.AlwaysThinks), level: "none", want: `"reasoning":{"effort":"low","summary":"auto"}`},
		{client: gpt(llm.OffOnRequest), level: "none", want: `"reasoning":{"effort":"none"}`},
		{client: gpt(llm.NeverThinks), level: "high", want: ``},

		{client: compat(""), level: "", want: ``},
		{client: compat(""), level: "none", want: ``},
		{client: compat(""), level: "high", want: `"reasoning_effort":"high"`},
		{client: compat(chat.DeepSeek), level: "none", want: `"thinking":{"type":"disabled"}`},
		{client: compat(chat.Kimi), level: "medium", want: `"reasoning_effort":"high"`},
		{client: compat(chat.Gemini), level: "none", want: `"reasoning_effort":"low"`},
		{client: compat(chat.OpenRouter), level: "none", want: `"reasoning":{"effort":"none"}`},
		{client: compat(chat.Ollama), level: "none", want: `"reasoning_effort":"none"`},
		{client: compat(chat.Qwen), level: "low", want: `"enable_thinking":true`},
		{client: compat(chat.LlamaCpp), level: "none", want: `"chat_template_kwargs":{"enable_thinking":false}`},
	}
	for i, test := range tests {
		req := llm.Request{Options: llm.Options{Thinking: test.level}}
		result := exchange(t, test.client, req, okTurn)

		got := result.sent.Get(thinkingFields).Raw
		if result.err != nil || got != "{"+test.want+"}" {
			t.Errorf("case %d: sent %s, want {%s}; %v", i, got, test.want, result.err)
		}
	}
}

// conversation returns a request with a system prompt, a call and its result, an answer and a new question.
func conversation(options llm.Options) llm.Request {
	return llm.Request{
		System:  "s",
		Options: options,
		Messages: []*llm.Message{
			{Role: llm.Assistant, Calls: []llm.Call{llm.NewCall("a", "x", "")}},
			{Role: llm.User, Results: []llm.Result{{CallID: "a", Text: "r"}}},
			llm.Say(llm.Assistant, "b"),
			llm.Say(llm.User, "c"),
		},
	}
}

func TestRequestFields(t *testing.T) {
	tests := map[string]struct {
		client newClient
		req    llm.Request
		path   string
		want   string
	}{
		"a long cache": {
			client: claude(llm.AlwaysThinks),
			req:    conversation(llm.Options{Cache: "1h"}),
			path:   "[system.0.cache_control.ttl,messages.#.content.0.cache_control.ttl]",
			want:   `["1h",["1h","1h"]]`,
		},
		"no cache": {
			client: claude(llm.AlwaysThinks),
			req:    conversation(llm.Options{Cache: "none"}),
			path:   "[system.0.cache_control,messages.#.content.0.cache_control]",
			want:   `[[]]`,
		},
		"a budget leaves room for the answer": {
			client: claude(llm.Budgeted),
			req:    llm.Request{MaxTokens: 4000, Options: llm.Options{Thinking: "high"}},
			path:   "thinking.budget_tokens",
			want:   `3000`,
		},
		"the least output cap": {
			client: gpt(llm.AlwaysThinks),
			req:    llm.Request{MaxTokens: 1},
			path:   "max_output_tokens",
			want:   `16`,
		},
		"OpenAI's cap and cache key": {
			client: compat(chat.OpenAI),
			req:    conversation(llm.Options{CacheKey: "k"}),
			path:   "[max_tokens,max_completion_tokens,prompt_cache_key]",
			want:   `[32000,"k"]`,
		},
		"no extensions without a dialect": {
			client: compat(""),
			req:    conversation(llm.Options{CacheKey: "k", Format: []byte("{}")}),
			path:   "@keys",
			want:   `["stream","model","stream_options","max_tokens","messages"]`,
		},
		"OpenRouter's cache mark": {
			client: compat(chat.OpenRouter),
			req:    conversation(llm.Options{}),
			path:   "cache_control.type",
			want:   `"ephemeral"`,
		},
		"llama.cpp's schema": {
			client: compat(chat.LlamaCpp),
			req:    conversation(llm.Options{Format: []byte("{}")}),
			path:   "response_format.type",
			want:   `"json_schema"`,
		},
		"DeepSeek's empty reasoning": {
			client: compat(chat.DeepSeek),
			req:    conversation(llm.Options{}),
			path:   "messages.2.reasoning_content",
			want:   `""`,
		},
		"Gemini's signature for a foreign call": {
			client: compat(chat.Gemini),
			req:    conversation(llm.Options{}),
			path:   "messages.2.tool_calls.0.extra_content.google.thought_signature",
			want:   `"skip_thought_signature_validator"`,
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			result := exchange(t, test.client, test.req, okTurn)
			if result.err != nil {
				t.Fatal(result.err)
			}
			if got := result.sent.Get(test.path).Raw; got != test.want {
				t.Errorf("%s is %s, want %s", test.path, got, test.want)
			}
		})
	}
}

func TestMessagesGetsAliasesForOddArguments(t *testing.T) {
	const schema = `{"properties":{"$limit":{"type":"integer"},"_limit":{},"tags[]":{}},"required":["tags[]"]}`
	req := llm.Request{
		Tools: []llm.ToolSpec{{Name: "find", Schema: []byte(schema)}},
		Messages: []*llm.Message{
			{Role: llm.Assistant, Calls: []llm.Call{llm.NewCall("a", "find", `{"$limit":1}`)}},
			{Role: llm.User, Results: []llm.Result{{CallID: "a", Text: "r"}}},
		},
	}
	call := modeltest.Call{Name: "find", Args: `{"_limit_2":2,"_limit":3,"tags__":["$limit"]}`}
	result := exchange(t, claude(llm.AlwaysThinks), req, modeltest.Turn{Calls: []modeltest.Call{call}})
	if result.err != nil {
		t.Fatal(result.err)
	}

	const wantSent = `[{"properties":{"_limit_2":{"type":"integer"},"_limit":{},"tags__":{}},"required":["tags__"]},` +
		`{"_limit_2":1}]`
	if got := result.sent.Get("[tools.0.input_schema,messages.1.content.0.input]").Raw; got != wantSent {
		t.Errorf("sent %s, want %s", got, wantSent)
	}
	const wantInput = `{"$limit":2,"_limit":3,"tags[]":["$limit"]}`
	if got := string(result.reply.Message.Calls[0].Input); got != wantInput {
		t.Errorf("the call has %s, want %s", got, wantInput)
	}
}
