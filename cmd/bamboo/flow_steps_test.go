//go:build unix

package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// outputAsJSON runs bamboo with -o json. It must exit with the code.
func (r *rig) outputAsJSON(code int, args ...string) gjson.Result {
	r.t.Helper()
	var stderr strings.Builder
	cmd := r.command(append(args, "-o", "json")...)
	cmd.Stderr = &stderr
	stdout, _ := cmd.Output()
	if cmd.ProcessState.ExitCode() != code {
		r.t.Fatalf("%q: %v, want exit code %d: %s%s", args, cmd.ProcessState, code, stdout, &stderr)
	}
	return gjson.ParseBytes(bytes.TrimSpace(stdout))
}

// runFlow writes a flow, runs it, and returns its report.
func (r *rig) runFlow(code int, flow string, flags ...string) gjson.Result {
	r.t.Helper()
	r.write("flow.yaml", flow)
	return r.outputAsJSON(code, append([]string{"flow", "run", "flow.yaml"}, flags...)...)
}

// hasFields checks the values of some JSON, each given as PATH=TEXT.
func hasFields(t *testing.T, got gjson.Result, wants ...string) {
	t.Helper()
	for _, want := range wants {
		path, value, _ := strings.Cut(want, "=")
		if found := got.Get(path).String(); found != value {
			t.Errorf("%s is %q, want %q, in %s", path, found, value, got.Raw)
		}
	}
}

func TestWhenDecidesWhichStepsRun(t *testing.T) {
	t.Parallel()
	report := newRig(t).runFlow(1, `
steps:
  - {id: good, run: "true"}
  - {id: bad, run: "echo half; echo broke >&2; exit 3"}
  - {id: unwanted, if: "false", run: "true"}
  - {id: after_unwanted, needs: unwanted, run: "true"}
  - {id: after_bad, needs: bad, run: "true"}
  - {id: join, needs: [good, unwanted, after_unwanted, idle_handler], when: not_failed, run: "true"}
  - {id: join_bad, needs: [good, bad], when: not_failed, run: "true"}
  - {id: join_behind_bad, needs: [unwanted, after_bad], when: not_failed, run: "true"}
  - {id: idle_handler, needs: [good, unwanted, after_bad], when: failed, run: "true"}
  - id: handler
    needs: [good, bad]
    when: failed
    run: echo {{.steps.bad.status}} {{.steps.bad.exit_code}} {{.steps.bad.text}} {{.steps.bad.stderr}}
  - {id: last, needs: [after_bad], when: always, run: "echo {{.steps.after_bad.message}}"}`)

	hasFields(t, report.Get("steps"),
		"after_unwanted.status=skipped", "after_bad.status=skipped", "idle_handler.status=skipped",
		"join.status=ok", "join_bad.status=skipped", "join_behind_bad.status=skipped",
		"handler.text=failed 3 half broke", "last.text=it needs bad, which is failed")
	hasFields(t, report, "message=failed: bad")
}

func TestContinueOnErrorFailsNothingElse(t *testing.T) {
	t.Parallel()
	report := newRig(t).runFlow(0, `
steps:
  - {id: lint, run: "echo 3 findings; false", continue_on_error: true}
  - {id: next, needs: lint, run: "echo {{.steps.lint.status}}: {{.steps.lint.text}}"}
  - {id: join, needs: lint, when: not_failed, run: "true"}
  - {id: tell, needs: lint, when: failed, run: "true"}`)

	hasFields(t, report, "status=ok", "steps.lint.status=failed", "steps.lint.continued=true",
		"steps.next.text=failed: 3 findings", "steps.join.status=ok", "steps.tell.status=ok")
}

func TestItemsRollOutAFewAtATime(t *testing.T) {
	t.Parallel()
	r := newRig(t)

	// Each item of `pairs` ends only once its partner has begun, and sees no item that has yet to have its turn.
	report := r.runFlow(1, `
strict: true
steps:
  - id: pairs
    for_each: [0, 1, 2, 3]
    parallel: 2
    env: {n: "{{.item}}"}
    run: |
      touch began$n
      until test -e began$((n ^ 1)); do sleep 0.01; done
      test $n -lt 2 || test -e ended0 -o -e ended1
      touch ended$n
  - id: hosts
    for_each: [a, b, c]
    parallel: 1
    fail_fast: true
    run: "echo {{.item}} >>visited; test {{.item}} != b -o -e mended"
  - {id: all_hosts, for_each: [a, b, c], parallel: 1, run: "test {{.item}} != b -o -e mended"}`, "--jobs", "8")

	hasFields(t, report.Get("steps"), "pairs.status=ok", "hosts.status=failed",
		`hosts.items.#.status=["ok","failed","skipped"]`, `all_hosts.items.#.status=["ok","failed","ok"]`)

	r.write("mended", "")
	resumed := r.outputAsJSON(0, "flow", "run", "--jobs", "1", "--resume", report.Get("run").Str)
	hasFields(t, resumed, `began_again=["hosts[1]","all_hosts[1]"]`)
	if visited := r.await("visited"); visited != "a\nb\nb\nc" {
		t.Errorf("visited %q", visited)
	}
}

func TestStrictFailsWhatStderrOnlyShows(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const steps = `
steps:
  - id: lines
    run: |
      cat /no/such/file
      echo deployed
  - {id: pipe, run: "false | cat"}
  - {id: lenient, strict: false, run: "false; true"}`

	report := r.runFlow(0, steps)
	hasFields(t, report, "steps.lines.text=deployed")
	includes(t, report.Get("steps.lines.stderr").Str, "/no/such/file")
	includes(t, r.expect(0, "flow", "run", "flow.yaml"), "│ cat: /no/such/file")
	includes(t, r.expect(0, "flow", "show", report.Get("run").Str), "stderr:\n  │ cat: /no/such/file")

	// What was ok without strict is not kept.
	report = r.runFlow(1, "strict: true"+steps, "--resume", report.Get("run").Str)
	hasFields(t, report.Get("steps"), "lines.status=failed", "lines.text=", "pipe.status=failed", "lenient.status=ok")
}

func TestAWholeStepPrintsAsItDid(t *testing.T) {
	t.Parallel()
	report := newRig(t).runFlow(0, `
steps:
  - {id: a, run: "echo noise >&2; echo word"}
  - {id: b, needs: a, run: "echo {{.steps.a}}"}`)
	hasFields(t, report, `text={"status":"ok","text":"word"}`)
}

func TestEnvAndCwdReachCommandsAndAgents(t *testing.T) {
	t.Parallel()
	r := newRig(t, shell(`echo "$STAGE" >from-agent`), modeltest.Turn{Text: "done"})
	r.write("api/file", "in api")
	report := r.runFlow(0, `
inputs: {value: {}}
steps:
  - id: command
    for_each: [api]
    cwd: "{{.item}}"
    env: {VALUE: "{{.inputs.value}}", PORT: 8080, EMPTY: ""}
    run: 'echo "$(cat file) $VALUE $PORT ${EMPTY-unset}." | tee ../above'
    verify: test -e file -a "$PORT" = 8080
  - {id: agent, cwd: api, env: {STAGE: prod}, prompt: Work}
  - {id: other, needs: [command, agent], run: 'echo "${VALUE-none} ${STAGE-none}"'}`,
		"--set", "value=$(touch ran) ${HOME}")

	hasFields(t, report.Get("steps"), "command.text=in api $(touch ran) ${HOME} 8080 .", "other.text=none none")
	if r.await("api/from-agent") != "prod" || !r.exists("above") || r.exists("api/ran") {
		t.Error("a step ran in the wrong surroundings")
	}
}

func TestEnvAndCwdGainAStepNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	outside := t.TempDir()
	r.env = append(r.env, "DEPLOY_PHRASE="+guardedSecret, "TMPDIR="+t.TempDir())
	r.write("profile.yaml", `{secrets: [DEPLOY_PHRASE], sandbox: {hidden: [private], except: ["touch *"]}}`)
	r.write("private/file", "hidden")
	r.write("api/.env", "DB_PASSWORD=pass-0123456789-word")
	must(t, os.Symlink(outside, filepath.Join(r.dir, "link")))

	report := r.runFlow(1, strings.ReplaceAll(`
steps:
  - {id: excepted, run: touch OUTSIDE/excepted}
  - {id: with_env, env: {A: b}, run: touch OUTSIDE/with_env}
  - {id: with_cwd, cwd: api, run: touch OUTSIDE/with_cwd}
  - {id: outside, cwd: OUTSIDE, run: touch here}
  - {id: agent_outside, cwd: link, prompt: Work}
  - {id: hidden, cwd: private, run: cat file}
  - {id: empty, cwd: '{{""}}', run: "true"}
  - {id: variable, env: {COPY: "${DEPLOY_PHRASE}"}, run: 'echo "$COPY $DEPLOY_PHRASE" >copy'}
  - {id: secrets, cwd: api, env: {API_TOKEN: token-0123456789}, run: 'cat .env >&2; echo $API_TOKEN'}`,
		"OUTSIDE", outside), "--profile", "profile.yaml", "--log-file", "log")

	steps := report.Get("steps")
	hasFields(t, steps, "excepted.status=ok", "with_env.status=failed", "with_cwd.status=failed",
		"secrets.status=ok")
	includes(t, steps.Get("with_env.message").Str, "sandbox.except is not for a step with `env`")
	includes(t, steps.Get("outside.message").Str, "outside the workspace")
	includes(t, steps.Get("agent_outside.message").Str, "outside the workspace")
	includes(t, steps.Get("hidden.message").Str, "the sandbox hides it")
	includes(t, steps.Get("empty.message").Str, "cwd: it is empty")
	excludes(t, report.Raw+r.await("log")+r.await("copy"), guardedSecret, "pass-0123456789", "token-0123456789")

	written, err := os.ReadDir(outside)
	must(t, err)
	if len(written) != 1 {
		t.Errorf("written outside: %v", written)
	}
	r.runFlow(0, "steps: [{id: a, cwd: link, run: touch here}]", "--add-dir", outside)
}

func TestWorkerJudgesAStepWithItsVariables(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.write("profile.yaml", `permissions: {mode: ask, allow: ["shell(touch *)"], deny: ["shell(id *)"]}`)
	r.write("api/file", "")
	work := func(fields string) string {
		r.write(orderFile, `{"run": "r", "name": "n", "origin": "flow", `+fields+`}`)
		out, _ := r.program("bamboo-with-file-broker", "worker", "--profile", "profile.yaml").CombinedOutput()
		return string(out)
	}
	const intact = `"version": 2, "intact": true, `

	includes(t, work(intact+`"command": "touch made", "cwd": "api", "variables": {"stage": "x"}`), `"status":"ok"`)
	if !r.exists("api/made") {
		t.Error("the command did not run in its folder")
	}
	for fields, refusal := range map[string]string{
		intact + `"command": "touch a", "variables": {"PATH": "."}`:      "does not allow",
		intact + `"prompt": "Work", "variables": {"PATH": "."}`:          "does not allow",
		intact + `"command": "$program", "variables": {"program": "id"}`: "shell(id *)",
		intact + `"command": "touch a", "variables": {"BASH_ENV": "x"}`:  "reads BASH_ENV as code",
		intact + `"command": "touch a", "variables": {"a;touch a;": ""}`: "not the name of a variable",
		intact + `"command": "touch a", "cwd": ".."`:                     "outside its workspace",
		intact + `"command": "touch a", "later_field": true`:             "upgrade the worker",
		`"version": 3, "intact": true, "command": "touch a"`:             "upgrade the worker",
		`"version": 2, "command": "touch a"`:                             "upgrade every worker",
	} {
		includes(t, work(fields), refusal)
	}
	if r.exists("a") {
		t.Error("an order that was refused has run")
	}
}

func TestStepsAreInTheStreamAndTheLog(t *testing.T) {
	t.Parallel()
	r := newRig(t, modeltest.Turn{Text: "the agent's answer"})
	r.write("flow.yaml", `
steps:
  - {id: flaky, retries: 2, retry_delay: 7ms, run: "echo out; echo err >&2; test -e tried || ! touch tried"}
  - {id: each, needs: flaky, for_each: [x], prompt: Work}
  - {id: handler, needs: each, when: failed, run: "true"}`)
	var progress strings.Builder
	cmd := r.command("flow", "run", "flow.yaml", "-o", "stream-json", "--log-file", "log")
	cmd.Stderr = &progress
	stream, err := cmd.Output()
	must(t, err)

	events := gjson.GetBytes(stream, `..#(type%"step_*")#`)
	hasFields(t, events,
		`#.type=["step_start","step_retry","step_end","step_start","step_end","step_end","step_end"]`,
		`#.agent=["flaky","flaky","flaky","each[0]","each[0]","each","handler"]`,
		"0.kind=run", "1.attempt=2", "1.attempts=3", "1.delay_ms=7", "1.exit_code=1", "1.stderr=err",
		"2.status=ok", "2.text=out", "3.kind=prompt", "3.step=each", "3.index=0", "6.status=skipped")
	hasFields(t, gjson.GetBytes(stream, `..#(type=="flow_result")`), "steps.flaky.retries=1")

	log := r.await("log")
	hasFields(t, gjson.Get(log, `..#(step=="flaky")#`), `#.msg=["stepStart","stepRetry","stepEnd"]`,
		"1.error=exit code 1: err", "2.text=out", "2.stderr=err", "2.exit_code=0")
	includes(t, log, `"msg":"preModel"`)
	excludes(t, log, "the agent's answer")
	includes(t, progress.String(), "→ flaky started", "↻ flaky try 2 of 3 in 7ms", "- handler skipped")
}

func TestProgressNamesWhatIsRetried(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.write("flow.yaml", `
steps:
  - {id: health, retries: 1, run: "test -e tried || ! touch tried || exit; until test -e go; do sleep 0.01; done"}`)

	term := r.terminal("flow", "run", "flow.yaml")
	term.then("", "1 running", "health (try 2 of 2)")
	r.write("go", "")
	term.then("", "1 ok, 0 failed")
	must(t, term.cmd.Wait())
}
