//go:build unix

package main

import (
	"bufio"
	"fmt"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// giveUp is a reply that gives up.
func giveUp(reason string) modeltest.Turn {
	return modeltest.Turn{Calls: []modeltest.Call{{Name: "give_up", Args: fmt.Sprintf(`{"reason": %q}`, reason)}}}
}

func TestGiveUpIsNotOfferedWhereAPersonReadsTheAnswer(t *testing.T) {
	t.Parallel()
	r := newRig(t, modeltest.Turn{Text: "One"}, modeltest.Turn{Text: "Two"})

	e := r.editor()
	e.newSession()
	e.prompt("Hello.").expect(t, "agent_message_chunk: One", "result end_turn")
	e.hangUp()
	excludes(t, r.lastRequest(), "give_up")

	term := r.terminal()
	term.then("", "% context")
	term.then("Hello.\r", "Two")
	term.leave()
	excludes(t, r.lastRequest(), "give_up")
}

func TestGiveUpIsAnErrorToAnMCPClient(t *testing.T) {
	t.Parallel()
	r := newRig(t, giveUp("no such ticket"))
	run := r.serveMCP()

	result := run("Close the ticket.")
	const fields = "[isError,content.0.text,structuredContent.status]"
	includes(t, result.Get(fields).Raw, `[true,"no such ticket","failed"]`)
}

// serveMCP starts `bamboo mcp serve`, and returns a function that gives it a task and waits for the result.
func (r *rig) serveMCP(flags ...string) func(prompt string) gjson.Result {
	cmd := r.command(append([]string{"mcp", "serve"}, flags...)...)
	requests, err := cmd.StdinPipe()
	must(r.t, err)
	output, err := cmd.StdoutPipe()
	must(r.t, err)
	must(r.t, cmd.Start())
	r.t.Cleanup(func() { _ = cmd.Wait() })

	responses := bufio.NewReader(output)
	id := 0
	call := func(method, params string) gjson.Result {
		id++
		_, err := fmt.Fprintf(requests, `{"jsonrpc": "2.0", "id": %d, "method": %q, "params": %s}`+"\n",
			id, method, params)
		must(r.t, err)
		response, err := responses.ReadString('\n')
		must(r.t, err)
		return gjson.Get(response, "result")
	}

	call("initialize", `{"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test"}}`)
	return func(prompt string) gjson.Result {
		return call("tools/call", fmt.Sprintf(`{"name": "run", "arguments": {"prompt": %q}}`, prompt))
	}
}
