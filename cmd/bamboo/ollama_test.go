//go:build unix

package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

// fakeOllama has Ollama's own interface, and answers each chat with the next of its streams.
type fakeOllama struct {
	trainedWindow int
	runningWindow int
	streams       []string

	mu    sync.Mutex
	chats []gjson.Result
}

func (o *fakeOllama) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	body, _ := io.ReadAll(req.Body)
	switch req.URL.Path {
	case "/api/show":
		fmt.Fprintf(w, `{"model_info":{"general.architecture":"x","x.context_length":%d},"capabilities":["tools"]}`,
			o.trainedWindow)
	case "/v1/models":
		fmt.Fprint(w, `{"data":[{"id":"huge:480b-cloud"},{"id":"small"}]}`)
	case "/api/ps":
		fmt.Fprintf(w, `{"models":[{"name":"small:latest","context_length":%d}]}`, o.runningWindow)
	case "/api/chat":
		o.mu.Lock()
		defer o.mu.Unlock()
		stream := o.streams[min(len(o.chats), len(o.streams)-1)]
		o.chats = append(o.chats, gjson.ParseBytes(body))
		if status := gjson.Get(stream, "http").Int(); status != 0 {
			w.WriteHeader(int(status))
		}
		fmt.Fprint(w, stream)
	default:
		http.NotFound(w, req)
	}
}

func (o *fakeOllama) sent(i int, path string) string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.chats[i].Get(path).Raw
}

func newOllamaRig(t *testing.T, ollama *fakeOllama) *rig {
	server := httptest.NewServer(ollama)
	t.Cleanup(server.Close)
	r := newRig(t)
	r.env = append(r.env, "OLLAMA_HOST="+server.URL, "BAMBOO_MODEL=ollama/small")
	return r
}

const ollamaDone = `{"message":{"content":"Done."},"done":true,"done_reason":"stop",` +
	`"prompt_eval_count":2000,"eval_count":7}`

func TestOllamaIsAskedForAWindowAndNoSampling(t *testing.T) {
	t.Parallel()
	tests := []struct {
		trained, running int
		flags            []string
		options          string
	}{
		{trained: 131072, running: 4096, options: `{"num_ctx":32768,"num_predict":8192}`},
		{trained: 131072, running: 64000, options: `{"num_ctx":64000,"num_predict":8192}`},
		{trained: 8192, running: 4096, options: `{"num_ctx":8192,"num_predict":2048}`},
		{
			trained: 131072, running: 64000, flags: []string{"--context-window", "16000", "--temperature", "0"},
			options: `{"num_ctx":16000,"num_predict":4000,"temperature":0}`,
		},
	}
	for _, test := range tests {
		ollama := &fakeOllama{trainedWindow: test.trained, runningWindow: test.running, streams: []string{ollamaDone}}
		newOllamaRig(t, ollama).expect(0, append([]string{"run", "go"}, test.flags...)...)
		includes(t, ollama.sent(0, "[options,truncate,shift]"), "["+test.options+",false,false]")
	}
}

func TestOllamasOwnFormOfAConversation(t *testing.T) {
	t.Parallel()
	const call = `{"message":{"thinking":"Hm."}}` + "\n" +
		`{"message":{"tool_calls":[{"id":"a","function":{"name":"file_read","arguments":{"file_path":"f"}}}]}}` + "\n" +
		`{"done":true,"done_reason":"stop"}` + "\n"
	ollama := &fakeOllama{trainedWindow: 32768, streams: []string{
		`{"http":400,"error":"\"small\" does not support thinking"}`,
		`{"message":{"content":"Cut o"}}` + "\n",
		`{"error":"XML syntax error on line 3"}`,
		call,
		ollamaDone,
	}}
	r := newOllamaRig(t, ollama)
	r.write("f", "words")

	includes(t, r.expect(0, "run", "--thinking", "high", "-o", "json", "go"), `"text":"Done."`, "refuses think")
	includes(t, ollama.sent(0, "think"), `"high"`)
	includes(t, ollama.sent(3, "messages.1"), "malformed tool call")
	includes(t, ollama.sent(4, "messages.2"), `"thinking":"Hm."`, `"arguments":{"file_path":"f"}`)
	includes(t, ollama.sent(4, "messages.3"), "words", `"tool_call_id":"a","tool_name":"file_read"`)
}

func TestOllamaOutOfMemoryNamesTheWindow(t *testing.T) {
	t.Parallel()
	const full = `{"http":500,"error":"model requires more system memory (9 GiB) than is available (4 GiB)"}`
	r := newOllamaRig(t, &fakeOllama{trainedWindow: 131072, runningWindow: 4096, streams: []string{full}})
	out := r.expect(1, "run", "go")
	includes(t, out, "32768 tokens", "--context-window")
	excludes(t, out, "retry")
}

func TestOllamaGetsNoImageThatItWouldDropAndItsCloudIsNotPicked(t *testing.T) {
	t.Parallel()
	ollama := &fakeOllama{trainedWindow: 32768, streams: []string{ollamaDone}}
	r := newOllamaRig(t, ollama)
	r.env = append(r.env, "BAMBOO_MODEL=", "ANTHROPIC_API_KEY=", "OPENAI_API_KEY=")

	picture, err := filepath.Abs("../../docs/repl.png")
	must(t, err)
	r.expect(0, "run", "--attach", picture, "go")
	includes(t, ollama.sent(0, "[model,messages.1]"), `["small",`, "this model reads only text")
}
