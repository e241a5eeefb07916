//go:build unix

package main

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/modeltest"
)

func TestTwoWayJSON(t *testing.T) {
	t.Parallel()
	r := newRig(t,
		shell("rm -f a"), shell("rm -f b"), modeltest.Turn{Text: "One", Input: 10},
		shell("sleep 600"),
		modeltest.Turn{Text: "Two", Input: 7},
		shell("rm -f c"), modeltest.Turn{Text: "Three"})
	for _, name := range []string{"a", "b", "c"} {
		r.write(name, "") // Outside a repository, undo could not bring them back.
	}
	cmd := r.command("run", "--input", "stream-json")
	stdin, err := cmd.StdinPipe()
	must(t, err)
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())

	send := func(line string) { fmt.Fprintln(stdin, line) }
	lines := bufio.NewScanner(stdout)
	next := func(eventType string) gjson.Result {
		t.Helper()
		for lines.Scan() {
			if event := gjson.Parse(lines.Text()); event.Get("type").Str == eventType {
				return event
			}
		}
		t.Fatalf("no %s event came", eventType)
		return gjson.Result{}
	}

	warnings := map[string]string{
		"oops":            "not a JSON object",
		`{"type":"usr"}`:  `did you mean "user"`,
		`{"type":"user"}`: "needs text",
		`{"type":"permission_response","id":"x","allow":true}`: "open permission_request",
		strings.Repeat("x", 11e6):                              "over the limit",
	}
	for badLine, want := range warnings {
		send(badLine)
		includes(t, next("warning").Get("message").Str, want)
	}

	// One turn, with a BOM and CRLF on its first line, a message on the way, an approval and a refusal.
	send("\ufeff" + `{"type":"user","text":"first"}` + "\r")
	id := next("permission_request").Get("id").Raw
	send(`{"type":"user","text":"steer"}`)
	send(`{"type":"permission_response","allow":true,"id":` + id + `}`)
	id = next("permission_request").Get("id").Raw
	send(`{"type":"permission_response","allow":false,"reason":"keep b","id":` + id + `}`)
	includes(t, next("result").Get("[status,text,denied.#]").Raw, `["ok","One",1]`)
	includes(t, r.lastRequest(), "result: [no output]\nuser: steer", "denied by the user: keep b")

	// The conversation goes on after an interrupt, and each result counts only its own turn.
	send(`{"type":"user","text":"second"}`)
	next("tool_start")
	send(`{"type":"interrupt"}`)
	includes(t, next("result").Get("status").Str, "interrupted")
	send(`{"type":"user","text":"third"}`)
	includes(t, next("result").Get("[text,usage.input_tokens]").Raw, `["Two",7]`)

	// Once the input has ended there is nobody to ask, and what was sent is still answered.
	fmt.Fprint(stdin, `{"type":"user","text":"last"}`)
	must(t, stdin.Close())
	includes(t, next("result").Get("stop_reason").Str, "denied")
	if code := awaitExitCode(cmd); code != 4 {
		t.Errorf("exit code %d, want 4", code)
	}
}

func TestExampleClient(t *testing.T) {
	t.Parallel()
	r := newRig(t, shell("rm -f a"), modeltest.Turn{Text: "One"}, modeltest.Turn{Text: "Two"})
	r.write("a", "")
	client, err := os.ReadFile("../../examples/client.py")
	must(t, err)

	cmd := r.program("python3", "-c", string(client), "first", "second")
	cmd.Stdin = strings.NewReader("y\n")
	out, err := cmd.CombinedOutput()
	must(t, err)
	includes(t, string(out), "rm -f a", "One\n[ok]\nTwo\n[ok]")
}
