package modeltest

import (
	"strings"
	"testing"
)

// A server that refused nothing would make every other test pass.
func TestRefusesInvalidHistories(t *testing.T) {
	// Each opening is a valid request whose history is still open after its first message.
	openings := map[Protocol]string{
		Messages:  `{"model":"m","stream":true,"max_tokens":9,"messages":[{"role":"user","content":"hi"},`,
		Responses: `{"model":"m","stream":true,"store":false,"input":[{"role":"user","content":"hi"},`,
		Chat:      `{"model":"m","stream":true,"messages":[{"role":"user","content":"hi"},`,
	}
	tests := []struct {
		protocol Protocol
		next     string
		want     string
	}{
		{
			protocol: Messages,
			next:     `{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"x","input":{}}]}`,
			want:     "have no results",
		},
		{
			protocol: Messages,
			next:     `{"role":"user","content":[{"type":"tool_result","tool_use_id":"a"}]}`,
			want:     "does not follow its call",
		},
		{
			protocol: Messages,
			next:     `{"role":"assistant","content":[{"type":"thinking","thinking":"t","signature":"x"}]}`,
			want:     "different conversation",
		},
		{
			protocol: Messages,
			next:     `{"role":"assistant","content":[{"type":"text","text":" "}]}`,
			want:     "blank",
		},
		{
			protocol: Responses,
			next:     `{"type":"function_call","call_id":"a","name":"x","arguments":"{"}`,
			want:     "not an object",
		},
		{
			protocol: Responses,
			next:     `{"type":"reasoning","summary":[]}`,
			want:     "parted",
		},
		{
			protocol: Chat,
			next:     `{"role":"system","content":"late"}`,
			want:     "one system message",
		},
		{
			protocol: Chat,
			next:     `{"role":"assistant","content":""}`,
			want:     "no content",
		},
		{
			protocol: Chat,
			next:     `{"role":"user","content":"` + "\xff" + `"}`,
			want:     "UTF-8",
		},
	}
	for _, test := range tests {
		body := openings[test.protocol] + test.next + "]}"
		request := &Request{Protocol: test.protocol, Body: []byte(body)}

		problems := strings.Join(request.read(), "; ")
		if !strings.Contains(problems, test.want) {
			t.Errorf("%s\ngot %q, want %q", body, problems, test.want)
		}
	}
}
