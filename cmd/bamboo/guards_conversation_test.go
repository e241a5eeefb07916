//go:build unix

package main

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// Replies stream only to a terminal, so only there can one be shown before a hook has seen it.
func TestAnswerWaitsForTheDecideHookAfterAHandoff(t *testing.T) {
	t.Parallel()

	r := newRig(t, turnCalling("handoff", `{"agent": "careful"}`), modeltest.Turn{Text: "UNJUDGED"})
	r.write("judge.sh", `echo '{"updatedOutput": "What the hook wrote"}'`)
	r.write("first.yaml", `
handoffs: [careful]
agents:
  careful:
    hooks: {decide: [{command: sh judge.sh}]}`)

	screen, terminal, err := pty.Open()
	must(t, err)
	defer screen.Close()

	cmd := r.command("run", "--profile", "first.yaml", "work")
	cmd.Stdout = terminal
	must(t, cmd.Start())
	must(t, terminal.Close())
	shown, _ := io.ReadAll(screen) // It ends with EIO.
	must(t, cmd.Wait())

	if got := strings.TrimSpace(string(shown)); got != "What the hook wrote" {
		t.Errorf("standard output is %q, want only what the hook wrote", got)
	}
}

// newStuckHandoff returns a rig whose model hands off to an agent with a server that never answers.
// The server writes server.pid when it starts, which shows that the handoff is under way.
func newStuckHandoff(t *testing.T) *rig {
	r := newRig(t, turnCalling("handoff", `{"agent": "stuck"}`))
	r.write("first.yaml", `
handoffs: [stuck]
agents:
  stuck:
    mcp_servers: {mute: {command: fake-mcp, args: [mute], startup_timeout: 10m}}`)
	return r
}

func TestSignalDuringAHandoff(t *testing.T) {
	t.Parallel()

	for signal, wantExit := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()

			r := newStuckHandoff(t)
			var output bytes.Buffer
			cmd := r.command("run", "--profile", "first.yaml", "-o", "json", "work")
			cmd.Stdout = &output
			must(t, cmd.Start())

			server := r.await("server.pid")
			must(t, cmd.Process.Signal(signal))
			_ = cmd.Wait() // The exit code is checked below.

			if cmd.ProcessState.ExitCode() != wantExit {
				t.Errorf("%v, want exit status %d", cmd.ProcessState, wantExit)
			}
			includes(t, output.String(), `"status":"interrupted"`, `"stop_reason":"signal"`)
			must(t, awaitExit(server))
		})
	}
}

func TestTimeoutDuringAHandoff(t *testing.T) {
	t.Parallel()

	// On a busy machine the time can run out before the handoff begins, so it is doubled until it does not.
	for timeout := time.Second; timeout < time.Minute; timeout *= 2 {
		r := newStuckHandoff(t)
		output := r.expect(3, "run", "--profile", "first.yaml", "-o", "json", "--timeout", timeout.String(), "work")
		includes(t, output, `"status":"limit"`, `"stop_reason":"timeout"`)

		server, _ := os.ReadFile(filepath.Join(r.dir, "server.pid"))
		if len(server) > 0 {
			must(t, awaitExit(string(server)))
			return
		}
	}
	t.Fatal("the handoff never began")
}

// Each turn costs $2 of the $3 allowed, so the second is stopped only if the first still counts.
func TestUndoKeepsTheBudget(t *testing.T) {
	t.Parallel()

	const twoDollars = 20_000 // in output tokens
	first := turnCalling("file_write", `{"file_path": "first", "content": "new"}`)
	first.Output = twoDollars
	second := turnCalling("file_write", `{"file_path": "second", "content": "new"}`)
	second.Output = twoDollars

	r := newRig(t, first, modeltest.Turn{Text: "Written"}, second, modeltest.Turn{Text: "Overspent"})
	r.write("priced.yaml", pricedModel)

	term := r.terminal("--profile", "priced.yaml", "--max-cost", "3")
	term.then("", "% context")
	term.then("write\r", "Written")
	term.then("/undo\r", "undid turn 1")
	term.then("again\r", "--max-cost")
	term.leave()

	if _, err := os.Stat(filepath.Join(r.dir, "second")); err == nil {
		t.Error("a call ran after the budget was spent")
	}
}

// A hook runs outside the sandbox, and so must not be open to an agent that can have its owner started.
func TestAnAgentCannotRewriteWhatItsColleaguesWillRun(t *testing.T) {
	t.Parallel()

	for _, file := range []string{"helper.sh", "second.yaml", "third.sh"} {
		r := newRig(t, fileWrite(file, "changed"), modeltest.Turn{Text: "Done"})
		r.write("first.yaml", `
handoffs: [./second.yaml]
agents: {helper: {hooks: {preRun: [{command: sh helper.sh}]}}}`)
		r.write("second.yaml", `agents: {third: {hooks: {preRun: [{command: sh third.sh}]}}}`)
		r.write("helper.sh", "true")
		r.write("third.sh", "true")

		includes(t, r.expect(4, "run", "--profile", "first.yaml", "work"), "it would later run outside the sandbox")
	}
}
