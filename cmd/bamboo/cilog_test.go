//go:build unix

package main

import (
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// inCI runs bamboo with that value of CI, and returns its two outputs apart.
func (r *rig) inCI(value string, args ...string) (stdout, stderr string) {
	r.t.Helper()
	var log strings.Builder
	cmd := r.command(args...)
	cmd.Env = append(cmd.Env, "CI="+value)
	cmd.Stderr = &log
	out, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("%q: %v\n%s", args, err, &log)
	}
	return string(out), log.String()
}

func TestACILogShowsProgressWhileJSONRuns(t *testing.T) {
	// The command ends well only if its own start is in the log by then.
	r := newRig(t, shell("grep -q 'shell grep' log"), modeltest.Turn{Text: "the answer"})
	r.bash("CI=true bamboo run -o json go >result 2>log")

	if result := resultIn(t, []byte(r.await("result"))); result.Text != "the answer" {
		t.Errorf("the result is %+v", result)
	}
	includes(t, r.await("log"), "→ started with anthropic/", "→ shell grep", "✓ shell grep", "not checked")
	excludes(t, r.await("log"), "\x1b", "\r", "the answer")
}

func TestACILogThatIsATerminalShowsProgress(t *testing.T) {
	r := newRig(t, shell("true"), modeltest.Turn{Text: "ok"})
	r.env = append(r.env, "CI=true")
	term := r.terminal("run", "-o", "json", "go")
	term.shows("", "→ shell true")
	term.shows("", `"type":"result"`)
}

func TestJSONStaysSilentOutsideCIAndWhenToldTo(t *testing.T) {
	for _, c := range []struct{ ci, flag string }{
		{ci: "", flag: "--output=json"},
		{ci: "false", flag: "--output=json"},
		{ci: "true", flag: "--quiet"},
		{ci: "true", flag: "--output=stream-json"},
	} {
		r := newRig(t, shell("true"), modeltest.Turn{Text: "ok"})
		if _, log := r.inCI(c.ci, "run", "-o", "json", c.flag, "go"); log != "" {
			t.Errorf("%+v logged %q", c, log)
		}
	}
}

func TestAScriptThatParsesBothOutputsInCIGetsOnlyJSON(t *testing.T) {
	r := newRig(t, shell("true"), modeltest.Turn{Text: "ok"})
	r.env = append(r.env, "CI=true")
	if result := resultIn(t, []byte(r.expect(0, "run", "-o", "json", "go"))); result.Text != "ok" {
		t.Errorf("the result is %+v", result)
	}
}

func TestACILogHoldsNoCommandForTheRunner(t *testing.T) {
	const forgery = "a\n::add-mask::a\n\u00a0 :::error::b\r::error::c ##[error]d ##vso[task.complete] std::vector\n"
	call := shell("echo '" + forgery + "'; exit 1")
	call.Text = forgery
	call.Thinking = forgery
	r := newRig(t, call, modeltest.Turn{Text: forgery})

	out, log := r.inCI("true", "run", "-o", "json", "-v", "go")
	for line := range strings.Lines(log) {
		if strings.HasPrefix(strings.TrimSpace(line), "::") {
			t.Errorf("the log has %q", line)
		}
	}
	excludes(t, log, "##[", "##vso[", "\r")
	includes(t, log, ": :add-mask::a", "## [error]d", "std::vector")
	if answer := resultIn(t, []byte(out)).Text; answer != forgery {
		t.Errorf("the answer became %q", answer)
	}
}

func TestACILogFollowsFlowsAndBatches(t *testing.T) {
	r := newRig(t, modeltest.Turn{Text: "one"}, modeltest.Turn{Text: "two"})
	r.write("flow.yaml", "steps:\n  - id: build\n    run: \"echo '##[error]a' >&2\"\n")
	r.write("rows.jsonl", `{"id": "a", "prompt": "a"}`+"\n"+`{"id": "b", "prompt": "b"}`+"\n")

	_, log := r.inCI("true", "flow", "run", "flow.yaml", "-o", "json")
	includes(t, log, "→ build started", "✓ build", "## [error]a")

	_, log = r.inCI("true", "batch", "rows.jsonl", "--jobs", "1", "--out", "out.jsonl", "-o", "json")
	includes(t, log, "1/2 done", "2 ok, 0 failed")
}
