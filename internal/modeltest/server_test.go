package modeltest

import (
	"strings"
	"testing"
)

// A server that refused nothing would make every other test pass.
func TestRefusesInvalidHistories(t *testing.T) {
	const (
		messages  = `{"model":"m","stream":true,"max_tokens":9,"messages":[{"role":"user","content":"hi"},`
		responses = `{"model":"m","stream":true,"store":false,"input":[{"role":"user","content":"hi"},`
		chat      = `{"model":"m","stream":true,"messages":[{"role":"user","content":"hi"},`
	)
	for _, c := range []struct {
		protocol   Protocol
		body, want string
	}{
		{Messages, messages + `{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"x","input":{}}]}]}`, "have no results"},
		{Messages, messages + `{"role":"user","content":[{"type":"tool_result","tool_use_id":"a"}]}]}`, "does not follow its call"},
		{Messages, messages + `{"role":"assistant","content":[{"type":"thinking","thinking":"t","signature":"x"}]}]}`, "different conversation"},
		{Messages, messages + `{"role":"assistant","content":[{"type":"text","text":" "}]}]}`, "blank"},
		{Responses, responses + `{"type":"function_call","call_id":"a","name":"x","arguments":"{"}]}`, "not an object"},
		{Responses, responses + `{"type":"reasoning","summary":[]}]}`, "parted"},
		{Chat, chat + `{"role":"system","content":"late"}]}`, "one system message"},
		{Chat, chat + `{"role":"assistant","content":""}]}`, "no content"},
		{Chat, chat + `{"role":"user","content":"` + "\xff" + `"}]}`, "UTF-8"},
	} {
		r := &Request{Protocol: c.protocol, Body: []byte(c.body)}
		if got := strings.Join(r.read(), "; "); !strings.Contains(got, c.want) {
			t.Errorf("%s\ngot %q, want %q", c.body, got, c.want)
		}
	}
}
