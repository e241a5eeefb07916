//go:build unix

package main

import (
	"slices"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/modeltest"
)

// These name the paths with a pause. On the first, it is the guarded call itself that waits.
const (
	approvedCall   = "call that runs after an approval"
	callAfterPause = "later call of a run that has paused"
)

// These are for the guards that have nothing to show on those paths.
var (
	answeredByApproval = map[string]string{approvedCall: "it asks for an approval, and the call has one"}
	endsBeforePause    = map[string]string{approvedCall: "it stops the call before anyone is asked"}
	endsBeforeAnyCall  = map[string]string{
		approvedCall:         "no call is made",
		callAfterPause:       "no call is made",
		servedCallAfterPause: "no call is made",
	}
)

// startApprovedCall pauses at the guarded call. The guard's profile and files are written only then, so they hold
// only if the call is judged again when its approval is used.
func startApprovedCall(c *cell) {
	c.writeProfile("")
	for name := range c.guard.files {
		c.writeFile(name, "{}")
	}
	rule := "shell(bash *)"
	if c.path.patch != nil {
		rule = "edit(ran)"
	}
	id := c.pauseAt(rule)
	c.writeGuard()
	c.allow(id)
}

// startAfterPause pauses at an earlier call, so that the guarded one is made in the process that goes on.
func startAfterPause(c *cell) {
	c.allow(c.pauseAt("file_read"))
}

func readTheScript(*cell) modeltest.Turn {
	return turnCalling("file_read", `{"file_path": "work.sh"}`)
}

// pauseAt runs bamboo as far as a call that matches the rule, and returns the id of its approval. That is empty if
// the cell's timeout came first.
func (c *cell) pauseAt(rule string) string {
	args := []string{"run", "-o", "json", "--no-stdin", "--on-ask", "pause", "--ask", rule, guardedPrompt}
	c.process = c.command("bamboo", slices.Concat(args, c.flags)...)
	result, err := c.process.Output()

	if c.process.ProcessState.ExitCode() != event.ExitPaused && c.guard.timeout == 0 {
		c.t.Fatalf("the run has not paused: %v: %s", err, result)
	}
	return gjson.GetBytes(result, "approvals.0.id").Str
}

// allow answers with none of the cell's flags, so a guard holds only if the paused run has kept them.
func (c *cell) allow(id string) {
	c.flags = nil
	c.start("bamboo", "approvals", "allow", "-o", "json", id)
}

// pausingOutcome is the guard's outcome in a run where a question waits, rather than being denied.
func pausingOutcome(g guard) outcome {
	if g.want != blocked("denied") {
		return g.want
	}
	return outcome{status: "paused", stopReason: "approval", exitCode: 6, processExit: 6}
}
