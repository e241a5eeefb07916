//go:build unix

package main

import (
	"os"
	"strings"
	"syscall"
	"testing"
)

func (r *rig) hasLogged(want string) {
	r.t.Helper()
	if got := strings.Join(strings.Fields(r.await("log")), " "); got != want {
		r.t.Errorf("the steps have logged %q, want %q", got, want)
	}
}

func TestAWholeRollbackIsRedone(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	run := r.runFlow(1, `
steps:
  - {id: deploy, run: "echo deploy >>log; false"}
  - {id: first, needs: deploy, when: failed, run: "echo first >>log"}
  - {id: second, needs: first, run: "echo second >>log"}
  - {id: third, needs: second, run: "echo third >>log"}`).Get("run").Str

	excludes(t, r.expect(1, "flow", "run", "--resume", run), "undone")
	r.hasLogged("deploy first second third deploy first second third")
}

func TestARollbackAsksAfterEachFailure(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	run := r.runFlow(6, `
steps:
  - {id: prepare, run: "true"}
  - {id: deploy, needs: prepare, run: "echo deploy >>log; false"}
  - {id: ask, needs: deploy, when: failed, approval: "Roll back?"}
  - {id: rollback, needs: ask, run: "echo rollback >>log"}`).Get("run").Str
	excludes(t, r.expect(1, "approvals", "allow", r.awaitQuestion()), "undone")

	includes(t, r.expect(6, "flow", "run", "--resume", run), "rollback has run", "kept as done: prepare;")
	r.expect(1, "approvals", "allow", r.awaitQuestion())
	r.hasLogged("deploy rollback deploy rollback")
}

func TestResumingWarnsOfAReleasedLock(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const flow = `
steps:
  - {id: lock, run: "true"}
  - {id: ask, needs: lock, approval: "Go?"}
  - {id: work, needs: ask, run: "test -e fixed"}
  - {id: alert, needs: work, when: failed, run: "true"}
  - {id: unlock, needs: alert, when: always, run: "true"}`
	const warning = "unlock has run, and may have undone what is kept as done: lock;"
	run := r.runFlow(6, flow).Get("run").Str
	r.expect(1, "approvals", "allow", r.awaitQuestion())

	r.write("fixed", "")
	out := r.expect(0, "flow", "run", "--resume", run)
	includes(t, out, warning)
	if strings.Index(out, warning) > strings.Index(out, "work begins again") {
		t.Errorf("the warning follows the work: %s", out)
	}

	// A run that has ended well has released its lock too. The work is not named, since it is done again.
	r.write("flow.yaml", strings.Replace(flow, "test -e", "test -f", 1))
	includes(t, r.expect(6, "flow", "run", "--resume", run), warning)
	includes(t, r.expect(0, "approvals", "allow", r.awaitQuestion()), warning)
}

func TestTheDeployRunbookRollsBackAfterASignal(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	shipped, err := os.ReadFile("../../configs/deploy/flow.yaml")
	must(t, err)
	const check = `test "$(cat live)"`
	const slowCheck = "test -e up || { echo up >up; sleep 600; }; " + check
	r.write("flow.yaml", strings.Replace(string(shipped), check, slowCheck, 1))
	r.write("site/live", "1\n")
	run := r.outputAsJSON(6, "flow", "run", "flow.yaml", "--set", "version=2").Get("run").Str

	answer := r.start("approvals", "allow", r.awaitQuestion())
	r.await("site/up")
	must(t, answer.Process.Signal(syscall.SIGINT))
	if code := awaitExitCode(answer); code != 130 || r.await("site/live") != "1" {
		t.Errorf("exit code %d, and %s is live", code, r.await("site/live"))
	}
	includes(t, r.expect(1, "flow", "run", "--resume", run),
		"record has run, and may have undone what is kept as done: build, previous, deploy;")
}

func TestASignalSparesAHandlerThatHasStarted(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	run := r.startFlow(t, `
steps:
  - {id: witness, run: "echo $$ >witness; exec sleep 600"}
  - {id: deploy, run: "false"}
  - id: rollback
    needs: deploy
    when: failed
    for_each: [a, b]
    parallel: 1
    run: echo up >rolling; until test -e go; do sleep 0.01; done
  - {id: late, needs: witness, when: failed, run: "true"}`)
	pid := r.await("witness")
	r.await("rolling")
	run.signal(syscall.SIGINT)
	must(t, awaitExit(pid))

	r.write("go", "")
	hasFields(t, run.report(130), `steps.rollback.items.#.status=["ok","ok"]`, "steps.late.status=skipped")
}

func TestAHandlerHasOnlyTheCleanUpTime(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	run := r.startFlow(t, `
cleanup_timeout: 200ms
steps:
  - {id: deploy, run: "false"}
  - {id: rollback, needs: deploy, when: failed, run: "echo up >rolling; sleep 600"}`)
	r.await("rolling")
	run.signal(syscall.SIGINT)
	includes(t, run.report(130).Raw, "raise the flow's cleanup_timeout", "the clean-up failed too: rollback")
}

func TestAnApprovalCoversTheStepsThatItGates(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const flow = `
steps:
  - {id: ask, approval: "Restart staging?"}
  - {id: drain, needs: ask, run: "true"}
  - {id: restart, needs: drain, env: {host: staging}, run: "echo $host >>log; false"}`
	run := r.runFlow(6, flow).Get("run").Str

	r.write("flow.yaml", strings.Replace(flow, "host: staging", "host: prod", 1))
	includes(t, r.expect(6, "approvals", "allow", r.awaitQuestion()), "its question is withdrawn")
	r.write("flow.yaml", flow)
	r.expect(6, "flow", "run", "--resume", run)

	// Neither the place of a step nor a step that it does not gate is part of it.
	r.write("flow.yaml", "# A comment\n"+flow+"\n  - {id: other, run: pwd}")
	r.expect(1, "approvals", "allow", r.awaitQuestion())

	r.write("flow.yaml", strings.Replace(flow, "echo $host", "echo prod", 1))
	r.expect(6, "flow", "run", "--resume", run)
	r.hasLogged("staging")
}

func TestShownRunsMaskSecretInputs(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const password = "hunter2-0123456789"
	r.write("profile.yaml", "secrets: [DEPLOY_PHRASE]")
	usual := r.env
	r.env = append(r.env, "DEPLOY_PHRASE="+guardedSecret)
	run := r.runFlow(0, `
inputs: {word: {}, phrase: {}, version: {}}
steps: [{id: a, env: {DB_PASSWORD: "{{.inputs.word}}"}, run: "echo $DB_PASSWORD"}]`, "--profile", "profile.yaml",
		"--set", "word="+password, "--set", "phrase="+guardedSecret, "--set", "version=1.4").Get("run").Str
	r.env = usual

	hasFields(t, r.outputAsJSON(0, "flow", "list").Get("0.inputs"), "word=[redacted]", "phrase=[redacted]",
		"version=1.4")
	shown := r.expect(0, "flow", "show", run) + r.expect(0, "flow", "show", run, "-o", "json")
	refusal := r.expect(2, "flow", "run", "--resume", run, "--set", "word=other")
	excludes(t, shown+refusal, password, guardedSecret)
	hasFields(t, r.outputAsJSON(0, "flow", "run", "--resume", run), "began_again=")
}

func TestShownRunsGiveTheStateOfTheirQuestions(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const flow = `
steps:
  - {id: ask, timeout: 1h, approval: "Go?"}
  - {id: unlock, needs: ask, when: always, run: "true"}`
	advises := func(run string, wants ...string) {
		t.Helper()
		shown := r.outputAsJSON(0, "flow", "show", run)
		includes(t, shown.Get("message").Str, wants...)
		includes(t, shown.Get("steps.ask.message").Str, wants...)
		includes(t, r.outputAsJSON(0, "flow", "list").Get("0.message").Str, wants...)
	}

	run := r.runFlow(6, flow).Get("run").Str
	id := r.awaitQuestion()
	r.expect(0, "approvals", "allow", id, "--no-resume")
	advises(run, id+" is allowed", "`bamboo approvals resume "+run)

	run = r.runFlow(6, strings.Replace(flow, "1h", "1ms", 1)).Get("run").Str
	id = r.outputAsJSON(0, "approvals", "list", "--all").Get(`#(run=="` + run + `").id`).Str
	advises(run, id+" is expired", "`bamboo approvals resume "+run, "`bamboo approvals deny "+id)
	hasFields(t, r.outputAsJSON(1, "approvals", "deny", id), "steps.ask.status=failed", "steps.unlock.status=ok")
}

func TestFailedCommandsNameTheirCause(t *testing.T) {
	t.Parallel()
	steps := newRig(t).runFlow(1, `
steps:
  - {id: pipe, strict: true, run: "yes | head -1"}
  - {id: lost, cwd: nowhere, run: "true"}`).Get("steps")
	includes(t, steps.Get("pipe.message").Str, "exit code 141", "SIGPIPE", "pipefail")
	includes(t, steps.Get("lost.message").Str, "cwd: cannot enter", "nowhere")
	excludes(t, steps.Get("lost.message").Str, "as the workspace")
}
