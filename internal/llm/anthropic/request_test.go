package anthropic

import (
	"bytes"
	"slices"
	"strconv"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/llm"
)

// Old messages come joined, so the marks must find their places from the end.
func TestTheLastTwoUserMessagesAreMarkedAtAnyLength(t *testing.T) {
	client := New(&llm.Endpoint{BaseURL: DefaultURL}, "origin", "model", llm.OffByDefault)
	req := &llm.Request{}
	for last := range 200 {
		role := llm.User
		if last%2 == 1 {
			role = llm.Assistant
		}
		req.Messages = append(req.Messages, llm.Say(role, strconv.Itoa(last)))
		if role != llm.User || last == 0 {
			continue
		}

		sent := gjson.GetBytes(bytes.Join(client.Encode(req), nil), "messages").Array()
		var marked []int
		for i, message := range sent {
			if message.Get("content.0.text").Str != strconv.Itoa(i) {
				t.Fatalf("message %d of %d is %s", i, len(sent), message.Raw)
			}
			if message.Get("content.0.cache_control").Exists() {
				marked = append(marked, i)
			}
		}
		if len(sent) != last+1 || !slices.Equal(marked, []int{last - 2, last}) {
			t.Fatalf("of %d messages %d were sent, with marks on %v", last+1, len(sent), marked)
		}
	}
}
