//go:build unix

package main

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/llm"
)

// person is the other end of two-way JSON.
type person struct {
	t      testing.TB
	cmd    *exec.Cmd
	input  io.WriteCloser
	events *bufio.Scanner
}

// converse starts a conversation in two-way JSON.
func (r *rig) converse(flags ...string) *person {
	cmd := r.command(append([]string{"run", "--input", "stream-json"}, flags...)...)
	input, err := cmd.StdinPipe()
	must(r.t, err)
	output, err := cmd.StdoutPipe()
	must(r.t, err)
	must(r.t, cmd.Start())
	return &person{t: r.t, cmd: cmd, input: input, events: bufio.NewScanner(output)}
}

func (p *person) send(message map[string]any) { fmt.Fprintf(p.input, "%s\n", llm.JSON(message)) }

// next returns the next event of a type. A question or a result on the way to it fails the test.
func (p *person) next(wanted string) gjson.Result {
	p.t.Helper()
	for p.events.Scan() {
		event := gjson.Parse(p.events.Text())
		switch event.Get("type").Str {
		case wanted:
			return event
		case "permission_request", "result":
			p.t.Fatalf("got %s, want a %s", event.Raw, wanted)
		}
	}
	p.t.Fatalf("no %s event came", wanted)
	return gjson.Result{}
}

// leave ends the conversation, which must have gone well.
func (p *person) leave() {
	p.t.Helper()
	must(p.t, p.input.Close())
	must(p.t, p.cmd.Wait())
}
