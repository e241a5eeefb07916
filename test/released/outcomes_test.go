//go:build linux

package released

import (
	"os"
	"os/signal"
	"slices"
	"syscall"
	"testing"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// ending is one way for `bamboo run` to end.
type ending struct {
	cause string
	turns []modeltest.Turn
	flags []string
}

func endings() []ending {
	once := func(turn modeltest.Turn) []modeltest.Turn { return []modeltest.Turn{turn} }
	repeat := func(turn modeltest.Turn) []modeltest.Turn { return slices.Repeat(once(turn), 6) }
	costly := shell("true")
	costly.Input = 100_000

	// A hook is a child of bamboo, so this signals bamboo alone, and only once it is under way.
	signalled := func(name string) []string { return []string{"--hook", "preModel=kill -" + name + " $PPID; sleep 60"} }

	return []ending{
		{cause: "an answer"},
		{cause: "a call that a rule denies", turns: once(shell("id")), flags: []string{"--deny", "shell"}},

		{cause: "a server error", turns: repeat(failure(500)), flags: []string{"--max-retries", "0"}},
		{cause: "a rate limit", turns: repeat(failure(429)), flags: []string{"--max-retries", "0"}},
		{cause: "a refused key", turns: repeat(failure(401))},
		{cause: "an unknown flag", flags: []string{"--no-such-flag"}},
		{cause: "a missing profile", flags: []string{"--profile", "missing.yaml"}},

		{cause: "--max-iterations", turns: once(costly), flags: []string{"--max-iterations", "1"}},
		{cause: "--max-cost", turns: repeat(costly), flags: []string{"--max-cost", "0.001"}},
		{cause: "--max-total-tokens", turns: repeat(costly), flags: []string{"--max-total-tokens", "1000"}},
		{cause: "--timeout", turns: repeat(shell("sleep 60")), flags: []string{"--timeout", "200ms"}},
		{cause: "the same call over and over", turns: repeat(shell("true"))},

		{cause: "a failing --verify", flags: []string{"--verify", "false", "--max-revisions", "0"}},
		{cause: "an answer off its schema", flags: []string{"--output-schema", "schema.json", "--max-revisions", "0"}},
		{cause: "a hook that exits 2", flags: []string{"--hook", "preRun=exit 2"}},
		{cause: "a guardrail", turns: repeat(shell("echo forbidden")), flags: []string{"--profile", "guarded.yaml"}},
		{cause: "a refusal", turns: repeat(modeltest.Turn{Text: "No", Stop: "refusal"})},
		{cause: "a question with nobody to ask", turns: once(shell("git push"))},

		{cause: "SIGHUP", flags: signalled("HUP")},
		{cause: "SIGINT", flags: signalled("INT")},
		{cause: "SIGTERM", flags: signalled("TERM")},
	}
}

// probeOutcomes states the exit code, status, stop reason and kind of error for each way that a run can end.
func probeOutcomes(t *testing.T, f *facts) {
	if signal.Ignored(syscall.SIGHUP) { // Under nohup, bamboo would inherit that.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}

	w := newWorkspace(t)
	w.write("schema.json", `{"type": "object"}`)
	w.write("guarded.yaml", "guardrails: [{match: forbidden, action: block}]")
	for _, e := range endings() {
		w.script(e.turns...)
		describeOutcome(f, e.cause, w.run(append([]string{"run", "-o", "json", "go"}, e.flags...)...))
	}

	w.write("note", "before")
	w.script(shell("cat note"))
	session := w.run("run", "-o", "json", "go").get("session").Str
	w.write("note", "after")
	describeOutcome(f, "a replay that differs", w.run("replay", "-o", "json", "--check", session))

	w.script()
	w.write("data/bamboo/sessions", "a file in the place of the folder")
	blockedData := []string{"XDG_DATA_HOME=" + w.dir + "/data"}
	describeOutcome(f, "a session that cannot be saved", w.runWith(blockedData, "run", "-o", "json", "go"))
}

func describeOutcome(f *facts, cause string, out output) {
	f.state("%s: the process exits %d", cause, out.exitCode)
	for _, field := range []string{"exit_code", "status", "stop_reason", "error.kind", "error.retryable"} {
		if value := out.get(field); value.Exists() {
			f.state("%s: %s is %s", cause, field, value)
		}
	}
}
