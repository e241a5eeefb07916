package main

import (
	"os"
	"slices"
	"testing"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// strayScript leaves the command's process group, and says who it is.
const strayScript = `timeout 60 sh -c 'echo $$ >pid; exec sleep 60' | tail`

// leavingScript exits once it has left a stray behind.
const leavingScript = `bash stray.sh >/dev/null 2>&1 & until [ -s pid ]; do sleep 0.01; done`

// strayRuns are the ways to have a run start work.sh.
var strayRuns = map[string][]string{
	"a command":          {"run", "go"},
	"an unconfined one":  {"run", "go", "--sandbox", "none"},
	"a hook":             {"run", "go", "--profile", "hook.yaml", "--deny", "shell"},
	"a check":            {"run", "go", "--verify", "bash work.sh", "--deny", "shell"},
	"a flow's step":      {"flow", "run", "flow.yaml"},
	"an unconfined step": {"flow", "run", "flow.yaml", "--sandbox", "none"},
}

// leavesItsStrays are the runs in which the command is the user's own and unconfined.
var leavesItsStrays = []string{"a hook", "an unconfined step"}

// waitingScript ends at once, and leaves a process that answers when it is told to, or gives up within a minute.
const waitingScript = `timeout 60 sh -c 'until [ -e go-on ]; do sleep 0.02; done; echo $$ >pid' >/dev/null 2>&1 &`

func newStrayRig(t *testing.T, work string) *rig {
	r := newRig(t, shell("bash work.sh"), modeltest.Turn{Text: "Done"})
	r.write("stray.sh", strayScript)
	r.write("work.sh", work)
	r.write("hook.yaml", `hooks: {preRun: [{command: "bash work.sh"}]}`)
	r.write("flow.yaml", `steps: [{id: a, run: "bash work.sh"}]`)
	return r
}

func TestNothingOutlivesARun(t *testing.T) {
	t.Parallel()
	for name, args := range strayRuns {
		if !slices.Contains(leavesItsStrays, name) {
			t.Run(name+"/the end", func(t *testing.T) {
				r := newStrayRig(t, leavingScript)
				r.expect(0, args...)
				must(t, awaitExit(r.await("pid")))
			})
		}

		for _, signal := range []os.Signal{os.Interrupt, os.Kill} {
			t.Run(name+"/"+signal.String(), func(t *testing.T) {
				r := newStrayRig(t, strayScript)
				bamboo := r.start(args...)
				pid := r.await("pid")
				must(t, bamboo.Process.Signal(signal))
				must(t, awaitExit(pid))
			})
		}
	}
}

func TestWhatTheUsersOwnCommandLeavesLivesOn(t *testing.T) {
	t.Parallel()
	for _, name := range leavesItsStrays {
		t.Run(name, func(t *testing.T) {
			r := newStrayRig(t, waitingScript)
			r.expect(0, strayRuns[name]...)
			r.write("go-on", "")
			must(t, awaitExit(r.await("pid")))
		})
	}
}

func TestAStoppedJobIsGoneAtOnce(t *testing.T) {
	t.Parallel()
	r := newStrayRig(t, "! grep -qs RssAnon /proc/$(cat pid)/status && echo the stray has gone")
	r.serveTurns(
		turnCalling("shell", `{"command": "bash stray.sh", "background": true}`),
		shell("until [ -s pid ]; do sleep 0.01; done"),
		turnCalling("shell", `{"job": 1, "stop": true}`),
		shell("bash work.sh"),
		modeltest.Turn{Text: "Done"},
	)
	r.expect(0, "run", "go")
	includes(t, r.lastRequest(), "the stray has gone")
}
