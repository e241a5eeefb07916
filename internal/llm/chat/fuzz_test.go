package chat

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/llm"
)

// However a stream is broken, reading it gives an error or a reply that can be saved.
func FuzzStream(f *testing.F) {
	f.Add(`data: {"choices":[{"delta":{"content":"<think>a</think>b",` +
		`"tool_calls":[{"index":0,"id":"x","function":{"name":"f","arguments":"{}"}}]},"finish_reason":"stop"}]}` +
		"\n\ndata: [DONE]")
	f.Add(`data: {"choices":[{"delta":{"reasoning_details":[{}]}}],` + "\r\n" +
		`data: "usage":{"prompt_tokens":1}}` + "\n" +
		": comment\n" +
		`data: {"error":{}}`)

	f.Fuzz(func(t *testing.T, stream string) {
		r := &reader{onDelta: func(llm.Delta) {}}
		if err := r.readStream(strings.NewReader(stream)); err != nil || !r.complete {
			return
		}
		reply, err := new(Client).reply(&llm.Request{}, r)
		if err != nil {
			return
		}

		if _, err := json.Marshal(reply.Message); err != nil {
			t.Errorf("%+v cannot be saved: %v", reply.Message, err)
		}
	})
}

// Where a reply is cut into pieces does not change what is thought and what is answer.
func FuzzThinkTags(f *testing.F) {
	f.Add(" <think>a < b</think>\n\nc <think>", uint8(2))
	f.Add("\n</think>\n\na </think>", uint8(2))

	f.Fuzz(func(t *testing.T, reply string, size uint8) {
		wantThought, wantAnswer := splitInPieces(reply, len(reply)+1)
		thought, answer := splitInPieces(reply, int(size)+1)
		if thought != wantThought || answer != wantAnswer {
			t.Errorf("got %q and %q, want %q and %q", thought, answer, wantThought, wantAnswer)
		}
	})
}

// splitInPieces separates a reply that arrives in pieces of the given size.
func splitInPieces(reply string, size int) (thought, answer string) {
	collect := func(delta llm.Delta) {
		if delta.Thinking {
			thought += delta.Text
		} else {
			answer += delta.Text
		}
	}

	var tags thinkTags
	for piece := range slices.Chunk([]byte(reply), size) {
		tags.split(string(piece), collect)
	}
	tags.flush(collect)
	return thought, answer
}
