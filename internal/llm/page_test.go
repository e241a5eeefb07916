package llm

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// encodeForTest gives a message no item, one or two, which show the origin and the form.
func encodeForTest(origin string) func(*Message, Form) []json.RawMessage {
	return func(m *Message, form Form) []json.RawMessage {
		content := m.Parts[0].Text
		item := fmt.Appendf(nil, `"%s %t %t %s"`, origin, form.Native, form.TextOnly, content)
		return slices.Repeat([]json.RawMessage{item}, len(content)%3)
	}
}

// stepForTest returns a reply with one call, and its result.
func stepForTest(number int) []*Message {
	id := fmt.Sprint("call_", number)
	reply := Say(Assistant, fmt.Sprint(number))
	reply.Calls = []Call{{ID: id}}
	reply.Native = &Native{Origin: "a"}
	result := Say(User, fmt.Sprint("r", number))
	result.Results = []Result{{CallID: id}}
	return []*Message{reply, result}
}

func TestPagesChangeNoRequest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		req := &Request{Messages: []*Message{Say(User, "go")}}
		origin := "a"
		steps := 0
		anyIndex := func(t *rapid.T) int { return rapid.IntRange(0, len(req.Messages)-1).Draw(t, "index") }

		t.Repeat(map[string]func(*rapid.T){
			"grow": func(t *rapid.T) {
				for range rapid.SampledFrom([]int{1, 5, 33}).Draw(t, "steps") {
					req.Messages = append(req.Messages, stepForTest(steps)...)
					steps++
				}
			},
			"replace": func(t *rapid.T) {
				i := rapid.SampledFrom([]int{anyIndex(t), min(pageSize, len(req.Messages)) - 1}).Draw(t, "replaced")
				req.Messages[i] = Say(req.Messages[i].Role, "new!")
			},
			"drop":      func(t *rapid.T) { req.Messages = req.Messages[min(anyIndex(t), pageSize):] },
			"origin":    func(t *rapid.T) { origin = rapid.SampledFrom([]string{"a", "b"}).Draw(t, "origin") },
			"text only": func(*rapid.T) { req.TextOnly = !req.TextOnly },
			"neutral":   func(*rapid.T) { req.Quirks.NoNativeForms = !req.Quirks.NoNativeForms },
			"": func(t *rapid.T) {
				encode := encodeForTest(origin)
				var plain []json.RawMessage
				for i, message := range req.Messages {
					plain = append(plain, encode(message, req.Form(origin, i))...)
				}
				head := map[string]int{"n": 1}
				got := bytes.Join(req.NewBody(head, "items", req.Encode(origin, encode)), nil)
				if want := bytes.Join(req.NewBody(head, "items", plain), nil); !bytes.Equal(got, want) {
					t.Fatalf("got  %s\nwant %s", got, want)
				}

				id := fmt.Sprint("call_", rapid.IntRange(0, steps).Draw(t, "id"))
				isUsed := slices.ContainsFunc(req.Messages, func(m *Message) bool { return m.hasCall(id) })
				if isKept := req.AddCall(&Message{}, id, "shell", "").ID == id; isKept == isUsed {
					t.Fatalf("%s: used %t, kept %t", id, isUsed, isKept)
				}
			},
		})
	})
}

func TestALongHistoryIsSentInFewPieces(t *testing.T) {
	req := &Request{}
	for number := range 1000 {
		req.Messages = append(req.Messages, stepForTest(number)...)
	}
	first := req.Encode("a", encodeForTest("a"))
	second := req.Encode("a", encodeForTest("a"))
	if len(first) > 100 || &first[0][0] != &second[0][0] {
		t.Errorf("%d messages went in %d pieces, or were joined again", len(req.Messages), len(first))
	}
}
