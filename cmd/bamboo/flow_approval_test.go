//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// awaitQuestion returns the id of the oldest approval that waits, once there is one.
func (r *rig) awaitQuestion() string {
	r.t.Helper()
	var id string
	must(r.t, eventually(func() bool {
		id = r.outputAsJSON(0, "approvals", "list").Get("0.id").Str
		return id != ""
	}))
	return id
}

func TestTheDeployRunbook(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	must(t, os.CopyFS(r.dir, os.DirFS("../../configs/deploy")))
	hasFields(t, r.outputAsJSON(0, "flow", "check", "flow.yaml"), "warnings=[]")
	propose := func(version, page string) string {
		paused := r.outputAsJSON(6, "flow", "run", "flow.yaml", "--set", "version="+version, "--set", "page="+page)
		hasFields(t, paused, "status=paused", "steps.approve.status=paused", "steps.record.status=skipped")
		return paused.Get("approvals.0.id").Str
	}

	id := propose("1", "ok")
	includes(t, r.expect(0, "approvals", "show", id), "Deploy 1 in place of none?")
	hasFields(t, r.outputAsJSON(0, "approvals", "allow", id), "text=1: deploy ok, health ok, rollback skipped")
	includes(t, r.expect(2, "approvals", "allow", id), "used already")

	report := r.outputAsJSON(1, "approvals", "allow", propose("2", "broken"))
	hasFields(t, report, "steps.health.retries=2", "steps.health.stderr=the site is not healthy")

	report = r.outputAsJSON(1, "approvals", "deny", propose("3", "ok"), "--by", "Ann", "--reason", "a freeze")
	includes(t, report.Get("steps.approve.message").Str, "denied by Ann", ": a freeze")

	const history = "1: deploy ok, health ok, rollback skipped\n" +
		"2: deploy ok, health failed, rollback ok\n" +
		"3: deploy skipped, health skipped, rollback skipped"
	if r.await("site/live") != "1" || r.await("site/history") != history {
		t.Errorf("%s is live after:\n%s", r.await("site/live"), r.await("site/history"))
	}
	hasFields(t, r.outputAsJSON(0, "flow", "list"), `#.status=["error","error","ok"]`, "1.inputs.version=2",
		"1.counts.failed=1", "1.exit_code=1")

	// A run that was denied asks again when it is resumed.
	r.expect(6, "flow", "run", "--resume", report.Get("run").Str)
	r.expect(0, "approvals", "allow", r.awaitQuestion())
}

func TestApprovalStepsAreAnsweredOneByOne(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.write("tell.sh", "cat >>told")
	paused := r.runFlow(6, `
steps:
  - {id: lint, continue_on_error: true, run: "echo ran >>count; seq 2000; false"}
  - {id: first, needs: lint, approval: "Go on, with {{len .steps.lint.text}} bytes of findings?"}
  - {id: second, needs: first, approval: "{{.steps.first.output.by}} agrees. Do you?"}
  - {id: act, needs: second, run: "echo acted"}`, "--no-session", "--hook", "onPause=sh tell.sh")
	run := paused.Get("run").Str
	first := paused.Get("approvals.0.id").Str

	hasFields(t, r.outputAsJSON(0, "approvals", "list"), "#=1", "0.run="+run, "0.step=first",
		"0.input.text=Go on, with 8892 bytes of findings?")
	hasFields(t, r.outputAsJSON(0, "flow", "show", run), "status=paused", "approvals.0.id="+first)

	elsewhere := r.command("approvals", "allow", first, "--by", "Ann")
	elsewhere.Dir = t.TempDir()
	out, _ := elsewhere.CombinedOutput()
	includes(t, string(out), "agrees. Do you?")

	r.expect(0, "approvals", "allow", r.awaitQuestion(), "--no-resume")
	hasFields(t, r.outputAsJSON(0, "approvals", "resume", run), "text=acted")
	hasFields(t, gjson.Get(r.await("told"), "..#.agent"), `@this=["first","second"]`)
	if count := r.await("count"); count != "ran" {
		t.Errorf("an answer has set off a step that failed: %q", count)
	}
}

func TestAnApprovalHoldsOnlyForWhatWasAsked(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const flow = `
steps:
  - {id: plan, run: echo small}
  - {id: ask, needs: plan, approval: "Apply the plan?"}
  - {id: apply, needs: ask, run: touch applied}`
	paused := r.runFlow(6, flow)
	id := paused.Get("approvals.0.id").Str
	hasFields(t, r.outputAsJSON(6, "flow", "run", "--resume", paused.Get("run").Str), "approvals.0.id="+id)

	r.write("flow.yaml", strings.Replace(flow, "small", "huge", 1))
	includes(t, r.expect(6, "approvals", "allow", id), "ask has changed since it paused")

	// One that has expired cannot be allowed, and is asked afresh.
	expired := r.runFlow(6, strings.Replace(flow, "approval:", "timeout: 1ms, approval:", 1)).Get("run").Str
	askedIn := func() []gjson.Result {
		return r.outputAsJSON(0, "approvals", "list", "--all").Get(`#(run=="` + expired + `")#.id`).Array()
	}
	includes(t, r.expect(2, "approvals", "allow", askedIn()[0].Str), "expired")
	r.expect(6, "approvals", "resume", expired)
	if len(askedIn()) != 2 || r.exists("applied") {
		t.Errorf("the questions are %v", askedIn())
	}
}

func TestARunningFlowTakesUpItsAnswer(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	run := r.startFlow(t, `
steps:
  - {id: busy, run: "until test -e go; do sleep 0.01; done"}
  - {id: ask, approval: "Deploy?"}
  - {id: deploy, needs: ask, run: echo deployed}`)
	includes(t, r.expect(0, "approvals", "allow", r.awaitQuestion()), "still running")

	r.write("go", "")
	hasFields(t, run.report(0), "text=deployed")
}

func TestAStepCannotAnswerAnApproval(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	id := r.runFlow(6, "steps: [{id: ask, approval: Deploy}]").Get("approvals.0.id").Str
	report := r.runFlow(1, "steps: [{id: a, run: bamboo approvals allow "+id+"}]", "--sandbox", "none")
	includes(t, report.Get("steps.a.stderr").Str, "only a person")
}

func TestRunsAreShownWhileRunningAndAfterAKill(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	data := r.useDataFolder()
	hasFields(t, r.outputAsJSON(0, "flow", "list"), "@this=[]")
	includes(t, r.expect(2, "flow", "show", "ffff"), "`bamboo flow list`")

	run := r.startFlow(t, `
steps:
  - {id: each, for_each: [a, b], parallel: 1, run: "test {{.item}} = a -o -e go || { echo up >up; sleep 600; }"}
  - {id: last, needs: each, run: "true"}`)
	r.await("up")
	id := r.outputAsJSON(0, "flow", "list").Get(`#(status=="running").id`).Str
	hasFields(t, r.outputAsJSON(0, "flow", "show", id), `steps.each.items.#.status=["ok","running"]`,
		"steps.last.status=pending", `order=["each","last"]`)

	must(t, run.cmd.Process.Kill())
	awaitExitCode(run.cmd)
	hasFields(t, r.outputAsJSON(0, "flow", "show", id), "status=unfinished", "steps.each.items.1.status=unfinished")

	r.write("go", "")
	out := r.expect(0, "flow", "run", "--resume", id)
	includes(t, out, "each[1] begins again, since it was under way")
	excludes(t, out, "each[0]", "last begins")

	// A run of format 1 is listed too, and a damaged one hides no other.
	must(t, os.CopyFS(filepath.Join(data, "flows"), os.DirFS("../../testdata/ops-v1/flows")))
	writeWithFolders(t, filepath.Join(data, "flows", "bad.jsonl"), "not JSON\n")
	includes(t, r.expect(0, "flow", "list"), id+"  ok", "0123456789abcdef  unknown", "bad.jsonl is damaged")
	hasFields(t, r.outputAsJSON(0, "flow", "show", "0123"), "steps.a.output.n=7")
}

func TestSecondFlowFormatsOpen(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	data := r.useDataFolder()
	for _, pattern := range []string{"flow.yaml", "order.json", "flows/*", "paused/*.json", "paused/groups/*"} {
		samples, err := filepath.Glob("../../testdata/flows-v2/" + pattern)
		must(t, err)
		for _, sample := range samples {
			content, err := os.ReadFile(sample)
			must(t, err)
			folder := r.dir
			if strings.Contains(pattern, "/") {
				folder = filepath.Join(data, filepath.Dir(pattern))
			}
			here := strings.ReplaceAll(string(content), "/workspace", r.dir)
			writeWithFolders(t, filepath.Join(folder, filepath.Base(sample)), here)
		}
	}

	run := r.outputAsJSON(0, "flow", "list").Get(`#(status=="paused").id`).Str
	hasFields(t, r.outputAsJSON(0, "flow", "show", run), "steps.lint.stderr=untidy", "steps.lint.continued=true")
	report := r.outputAsJSON(0, "approvals", "allow", r.awaitQuestion())
	hasFields(t, report, "text=shipped 1.4", "began_again=")

	r.write("api/file", "")
	outcome, err := r.program("bamboo-with-file-broker", "worker").Output()
	must(t, err)
	hasFields(t, gjson.ParseBytes(outcome), "text=prod file", "command.exit_code=1")
}
