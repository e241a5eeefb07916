//go:build unix

package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/modeltest"
)

func TestTwoWayJSON(t *testing.T) {
	t.Parallel()
	r := newRig(t, shell("rm -f a"), shell("rm -f b"), modeltest.Turn{Text: "One", Input: 10}, shell("sleep 600"), modeltest.Turn{Text: "Two", Input: 7},
		shell("rm -f c"), modeltest.Turn{Text: "Three"})
	cmd := r.command("run", "--input", "stream-json")
	stdin, err := cmd.StdinPipe()
	must(t, err)
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	events := bufio.NewScanner(stdout)
	exchange := func(line, kind string) gjson.Result {
		t.Helper()
		for fmt.Fprintln(stdin, line); events.Scan(); {
			if e := gjson.Parse(events.Text()); e.Get("type").Str == kind {
				return e
			}
		}
		t.Fatalf("no %s event after %.100s", kind, line)
		return gjson.Result{}
	}
	for line, want := range map[string]string{
		"oops": "not a JSON object", `{"type":"usr"}`: `did you mean "user"`, `{"type":"user"}`: "needs text",
		`{"type":"permission_response","id":"x","allow":true}`: "open permission_request", strings.Repeat("x", 11e6): "over the limit",
	} {
		includes(t, exchange(line, "warning").Get("message").Str, want)
	}

	asked := exchange("\ufeff"+`{"type":"user","text":"first"}`+"\r", "permission_request")
	asked = exchange(`{"type":"user","text":"steer"}`+"\n"+`{"type":"permission_response","allow":true,"id":`+asked.Get("id").Raw+`}`, "permission_request")
	result := exchange(`{"type":"permission_response","allow":false,"reason":"keep b","id":`+asked.Get("id").Raw+`}`, "result")
	includes(t, result.Get("[status,text,denied.#]").Raw, `["ok","One",1]`)
	includes(t, r.lastRequest(), "result: [no output]\nuser: steer", "denied by the user: keep b")

	exchange(`{"type":"user","text":"second"}`, "tool_start")
	includes(t, exchange(`{"type":"interrupt"}`, "result").Get("status").Str, "interrupted")
	includes(t, exchange(`{"type":"user","text":"third"}`, "result").Get("[text,usage.input_tokens]").Raw, `["Two",7]`)

	// Once the input has ended there is nobody to ask, and what was sent is still answered.
	fmt.Fprint(stdin, `{"type":"user","text":"last"}`)
	must(t, stdin.Close())
	includes(t, exchange("", "result").Get("stop_reason").Str, "denied")
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 4 {
		t.Error(cmd.ProcessState)
	}
}

func TestExampleClient(t *testing.T) {
	t.Parallel()
	r := newRig(t, shell("rm -f a"), modeltest.Turn{Text: "One"}, modeltest.Turn{Text: "Two"})
	client, err := os.ReadFile("../../examples/client.py")
	must(t, err)
	cmd := exec.Command("python3", "-c", string(client), "first", "second")
	cmd.Dir, cmd.Env, cmd.Stdin = r.dir, r.env, strings.NewReader("y\n")
	out, err := cmd.CombinedOutput()
	must(t, err)
	includes(t, string(out), "rm -f a", "One\n[ok]\nTwo\n[ok]")
}
