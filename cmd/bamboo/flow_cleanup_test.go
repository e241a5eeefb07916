//go:build unix

package main

import (
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// backgroundFlow is a run that a test sends signals to.
type backgroundFlow struct {
	t      *testing.T
	cmd    *exec.Cmd
	stdout strings.Builder
}

func (r *rig) startFlow(t *testing.T, flow string) *backgroundFlow {
	r.write("flow.yaml", flow)
	run := &backgroundFlow{t: t, cmd: r.command("flow", "run", "flow.yaml", "-o", "json")}
	run.cmd.Stdout = &run.stdout
	must(t, run.cmd.Start())
	return run
}

func (f *backgroundFlow) signal(sig syscall.Signal) { must(f.t, f.cmd.Process.Signal(sig)) }

func (f *backgroundFlow) report(code int) gjson.Result {
	f.t.Helper()
	if got := awaitExitCode(f.cmd); got != code {
		f.t.Fatalf("exit code %d, want %d: %s", got, code, &f.stdout)
	}
	return gjson.Parse(f.stdout.String())
}

const flowWithCleanUp = `
steps:
  - {id: lock, run: "true"}
  - {id: work, needs: lock, continue_on_error: true, run: "echo up >working; test -e quick || sleep 600"}
  - {id: later, needs: work, run: "true"}
  - {id: handler, needs: work, when: failed, run: "true"}
  - {id: unlock, needs: [lock, later], when: always, run: "echo {{.steps.work.status}} >>unlocked"}`

func TestCleanUpFollowsASignal(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	run := r.startFlow(t, flowWithCleanUp)
	r.await("working")
	run.signal(syscall.SIGTERM)

	report := run.report(143)
	hasFields(t, report, "status=interrupted", "steps.later.status=skipped", "steps.handler.status=skipped",
		"steps.unlock.status=ok")

	// The clean-up is done again after the steps that are, and not after those that are kept.
	r.write("quick", "")
	id := report.Get("run").Str
	includes(t, r.expect(0, "flow", "run", "--resume", id), "may have undone what is kept as done: lock",
		"work begins again", "unlock begins again")
	excludes(t, r.expect(0, "flow", "run", "--resume", id), "again", "undone")
	if unlocked := r.await("unlocked"); unlocked != "failed\nok" {
		t.Errorf("the clean-up has written %q", unlocked)
	}
}

func TestCleanUpFollowsTheTimeLimit(t *testing.T) {
	t.Parallel()

	// The clean-up takes longer than any other command may outlast its limit.
	flow := strings.Replace(flowWithCleanUp, "echo {{", "sleep 7; echo {{", 1)
	report := newRig(t).runFlow(3, flow, "--timeout", "3s")
	hasFields(t, report, "status=limit", "steps.later.status=skipped", "steps.unlock.status=ok")
}

func TestCleanUpFollowsASpentBudget(t *testing.T) {
	t.Parallel()
	r := newRig(t, modeltest.Turn{Text: "costly", Output: 5000})
	report := r.runFlow(3, `
steps:
  - {id: think, prompt: Think}
  - {id: act, needs: think, run: "true"}
  - {id: unlock, needs: act, when: always, retries: 1, retry_delay: 0s, run: "test -e tried || ! touch tried"}
  - {id: sum_up, needs: act, when: always, prompt: Sum up}`, "--max-total-tokens", "1000")

	hasFields(t, report.Get("steps"), "act.status=skipped", "unlock.status=ok", "sum_up.status=failed")
	includes(t, report.Get("message").Str, "--max-total-tokens", "the clean-up failed too: sum_up")
	if requests := len(r.script.Requests()); requests != 1 {
		t.Errorf("%d requests were paid for", requests)
	}
}

const flowWithStuckCleanUp = `
steps:
  - {id: work, run: "echo up >working; sleep 600"}
  - {id: stuck, needs: work, when: always, run: "echo $$ >cleaning; exec sleep 600"}
  - {id: last, needs: stuck, when: always, run: "true"}`

func TestASecondSignalEndsTheCleanUp(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	run := r.startFlow(t, "cleanup_timeout: 1h"+flowWithStuckCleanUp)
	r.await("working")
	run.signal(syscall.SIGINT)
	pid := r.await("cleaning")
	run.signal(syscall.SIGTERM)

	report := run.report(130)
	hasFields(t, report, "steps.stuck.message=stopped by a second signal", "steps.last.status=failed")
	includes(t, report.Get("message").Str, "the clean-up failed too: stuck, last")
	must(t, awaitExit(pid))
}

func TestCleanUpIsBounded(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	run := r.startFlow(t, "cleanup_timeout: 200ms"+flowWithStuckCleanUp)
	r.await("working")
	run.signal(syscall.SIGINT)
	includes(t, run.report(130).Get("steps.stuck.message").Str, "raise the flow's cleanup_timeout")
}

func TestASignalSparesACleanUpUnderWay(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	run := r.startFlow(t, `
steps:
  - {id: witness, run: "echo $$ >witness; exec sleep 600"}
  - {id: unlock, when: always, run: "echo up >cleaning; until test -e go; do sleep 0.01; done"}`)
	pid := r.await("witness")
	r.await("cleaning")
	run.signal(syscall.SIGINT)
	must(t, awaitExit(pid))

	r.write("go", "")
	hasFields(t, run.report(130), "steps.unlock.status=ok")
}

func TestNoAnswerCanFollowTheCleanUp(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	run := r.startFlow(t, `
steps:
  - {id: busy, run: "sleep 600"}
  - {id: ask, approval: "Deploy?"}
  - {id: deploy, needs: ask, run: "true"}
  - {id: unlock, needs: deploy, when: always, run: "true"}`)
	id := r.awaitQuestion()
	run.signal(syscall.SIGINT)

	hasFields(t, run.report(130), "steps.deploy.status=skipped", "steps.unlock.status=ok")
	includes(t, r.expect(2, "approvals", "allow", id), "withdrawn")
}
