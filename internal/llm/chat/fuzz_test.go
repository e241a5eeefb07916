package chat

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/llm"
)

// However a stream is broken, reading it gives a reply or an error.
func FuzzStream(f *testing.F) {
	f.Add(`data: {"choices":[{"delta":{"content":"<think>a</think>b","tool_calls":[{"index":0,"id":"x","function":{"name":"f","arguments":"{}"}}]},"finish_reason":"stop"}]}` + "\n\ndata: [DONE]")
	f.Add("data: {\"choices\":[{\"delta\":{\"reasoning_details\":[{}]}}],\r\ndata: \"usage\":{\"prompt_tokens\":1}}\n: comment\ndata: {\"error\":{}}")
	f.Fuzz(func(t *testing.T, stream string) {
		r := reader{onDelta: func(llm.Delta) {}}
		if r.stream(strings.NewReader(stream)) != nil || !r.complete {
			return
		}
		if reply, err := r.reply(&llm.Request{}, &Client{}); err == nil && !json.Valid(llm.JSON(reply.Message)) {
			t.Errorf("%+v cannot be saved", reply)
		}
	})
}

// Where a reply is cut into pieces does not change what is thought and what is answer.
func FuzzThinkTags(f *testing.F) {
	f.Add(" <think>a < b</think>\n\nc <think>", uint8(2))
	f.Fuzz(func(t *testing.T, reply string, size uint8) {
		read := func(size int) (parts [2]string) {
			var tags thinkTags
			say := func(d llm.Delta) { parts[map[bool]int{true: 1}[d.Thinking]] += d.Text }
			for piece := range slices.Chunk([]byte(reply), size) {
				tags.split(string(piece), say)
			}
			tags.flush(say)
			return parts
		}
		if got, want := read(int(size)+1), read(len(reply)+1); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
