//go:build unix

package main

import (
	"strings"
	"testing"
)

func TestCheckWarnsOfStepsThatCannotRun(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	neverRuns := func(first, second, join string) bool {
		r.write("flow.yaml", `
inputs: {x: {}, y: {}}
steps:
  - {id: a, if: '`+first+`', run: "true"}
  - {id: b, if: '`+second+`', run: "true"}
  - {id: after_b, needs: b, run: "true"}
  - {id: join, needs: [a, after_b], when: `+join+`, run: "true"}`)
		warnings := r.outputAsJSON(0, "flow", "check", "flow.yaml").Get("warnings").Raw
		return strings.Contains(warnings, "flow.yaml:7: step join: it can never run, since it needs both a and b")
	}

	for _, pair := range []struct {
		first, second string
		exclude       bool
	}{
		{first: `.inputs.x`, second: `{{ not .inputs.x }}`, exclude: true},
		{first: `eq .inputs.x "prod"`, second: `ne .inputs.x "prod"`, exclude: true},
		{first: `eq .inputs.x "prod"`, second: `eq "test" .inputs.x`, exclude: true},
		{first: `gt .inputs.x 0`, second: `eq .inputs.x 0`, exclude: true},
		{first: `gt .inputs.x 5`, second: `eq .inputs.x 2`, exclude: true},
		{first: `lt .inputs.x .inputs.y`, second: `le .inputs.y .inputs.x`, exclude: true},
		{first: `contains .inputs.x "a"`, second: `not (contains .inputs.x "a")`, exclude: true},
		{first: `and .inputs.x .inputs.y`, second: `not (or .inputs.y false)`, exclude: true},
		{first: `.inputs.x`, second: `not .inputs.y`},
		{first: `ge .inputs.x 0`, second: `le .inputs.x 0`},
		{first: `eq .inputs.x 1`, second: `eq .inputs.x 1.0`},
		{first: `eq .inputs.x "a" "b"`, second: `eq .inputs.x "b"`},
		{first: `or .inputs.x .inputs.y`, second: `not .inputs.x`},
		{first: `ne .inputs.x "a"`, second: `ne .inputs.x "b"`},
	} {
		if neverRuns(pair.first, pair.second, "ok") != pair.exclude {
			t.Errorf("%+v is misjudged", pair)
		}
	}
	if neverRuns(`.inputs.x`, `not .inputs.x`, "not_failed") {
		t.Error("a join is said never to run")
	}
}

func TestCheckWarnsOfLikelySlips(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.write("flow.yaml", `
steps:
  - {id: deploy, run: "true"}
  - {id: health, needs: deploy, run: "true"}
  - {id: rollback, needs: [deploy, health], when: failed, run: "true"}
  - {id: both_ways, needs: [health, rollback], run: "true"}
  - {id: by_status, needs: deploy, if: eq .steps.deploy.status "failed", run: "true"}
  - {id: behind, needs: by_status, run: "true"}
  - {id: watches_nothing, when: failed, run: "true"}
  - {id: runs_first, when: always, run: "true"}
  - {id: lines, run: "cd x\nmake"}
  - {id: variable, env: {PATH: "bin:$PATH"}, run: "true"}
  - {id: comment, run: "set -x  # be-verbose; set -e\nmake"}
  - {id: unset, run: "set +o errexit\nmake"}
  - {id: ask, approval: Deploy, continue_on_error: true}
  - {id: fine_long, run: "set -x; set -o pipefail -o errexit\nmake"}
  - {id: fine_continued, run: "make \\\n  all &&\n  make test\n# done"}
  - {id: fine_set, run: "set -euo pipefail\ncd x\nmake"}
  - {id: fine_lenient, strict: false, run: "cd x\nmake"}
  - {id: fine_status, needs: rollback, when: always, if: eq .steps.deploy.status "failed", run: "true"}`)

	out := r.expect(0, "flow", "check", "flow.yaml")
	includes(t, out, "ok, 18 steps, 10 warnings",
		"step comment: its `run`", "step unset: its `run`", "step ask: it has `continue_on_error`",
		"step both_ways: it can never run, since it needs rollback, which runs after a failure",
		"step by_status: it can never run, since its `if` and its `when` disagree",
		"step behind: it can never run, since it needs by_status",
		"step watches_nothing: it can never run", "step runs_first: it has `when: always` and needs nothing",
		"step lines: its `run` has several lines", "step variable: the value of PATH")
	excludes(t, out, "fine_")
}

func TestCheckRefusesKeysThatCannotWork(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for step, fault := range map[string]string{
		`run: a, when: failure`:                  "use one of: ok, not_failed, failed, always",
		`run: a, parallel: 2`:                    "about the items of a `for_each`",
		`run: a, for_each: [1], parallel: 0`:     "the least is 1",
		`run: a, retry_delay: 5`:                 "give a unit",
		`run: a, approval: b`:                    "give either",
		`approval: b, retries: 1`:                "give `retries` to a step that needs it",
		`approval: "{{.inputs.x}}"`:              `there is no input "x"`,
		`run: a, cwd: "{{.item}}"`:               "a step with for_each",
		`run: a, env: {A: "{{.steps.b.text}}"}`:  `there is no step "b"`,
		`run: a, env: [A=b]`:                     "expected `key: value`",
		`run: a, env: {A-B: c}`:                  "not the name of a variable",
		`run: a, env: {BASH_ENV: b}`:             "a shell reads BASH_ENV as code",
		`run: a, env: {BAMBOO_AGENT: ""}`:        "bamboo's own",
		`run: a, env: {BAMBOO_VALUE_0: replace}`: "bamboo's own",
	} {
		r.write("flow.yaml", "steps: [{id: a, "+step+"}]")
		includes(t, r.expect(2, "flow", "check", "flow.yaml"), "flow.yaml:1", fault)
	}

	r.write("flow.yaml", "steps: [{id: a, approval: Deploy?}]")
	includes(t, r.expect(2, "flow", "check", "flow.yaml"), "a question mark")
}
