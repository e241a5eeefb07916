//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/modeltest"
)

// shellCalls is a reply that calls the shell with each of the arguments.
func shellCalls(arguments ...string) modeltest.Turn {
	var turn modeltest.Turn
	for _, args := range arguments {
		turn.Calls = append(turn.Calls, modeltest.Call{Name: "shell", Args: args})
	}
	return turn
}

// step is a call of the shell, and a part of the result that it must have.
type step struct{ args, want string }

func typed(input, want string) step {
	quoted, _ := json.Marshal(input)
	return step{fmt.Sprintf(`{"job": 1, "input": %s}`, quoted), want}
}

// play has the model make one call a reply, and checks the results.
func (r *rig) play(code int, flags []string, steps ...step) event.Result {
	r.t.Helper()
	var turns []modeltest.Turn
	for _, s := range steps {
		turns = append(turns, shellCalls(s.args))
	}
	r.serveTurns(append(turns, modeltest.Turn{Text: "Done"})...)

	cmd := r.command(append([]string{"run", "-o", "json", "go"}, flags...)...)
	out, _ := cmd.Output()
	if cmd.ProcessState.ExitCode() != code {
		r.t.Fatalf("%v, want exit code %d: %s", cmd.ProcessState, code, out)
	}
	result := resultIn(r.t, out)
	for i, s := range steps {
		if got := result.ToolCalls[i].Output; !strings.Contains(got, s.want) {
			r.t.Errorf("%s: got %q, want %q in it", s.args, got, s.want)
		}
	}
	return result
}

func TestOutputIsWhatATerminalLeaves(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.env = append(r.env, "API_TOKEN=tok-0123456789abcdef")
	r.write("bar.sh", `for i in $(seq 3000); do printf '\r\033[32m%d of 3000\033[0m' $i; done; echo`)

	result := r.play(0, []string{"--verify", "bash bar.sh"},
		step{`{"command": "bash bar.sh"}`, "3000 of 3000\n"},
		step{`{"command": "printf 'a\\tb \\r\\nc\\r\\n'"}`, "a\tb \r\nc\r\n"},
		step{`{"command": "printf 'tok-01234\\033[1m56789abcdef\\n'"}`, "[redacted]\n"},
		step{`{"command": "printf \"$API_TOKEN\\rX\\n\""}`, "Xredacted]\n"},
		step{`{"command": "yes $'50%\\r' | tr -d '\\n' | head -c 9000000; echo done"}`, "not kept]\ndone\n"},
	)
	for _, output := range []string{result.ToolCalls[0].Output, result.Verify.Output} {
		if output != "3000 of 3000\n" {
			t.Errorf("got %.100q", output)
		}
	}
}

func TestProgramsOnATerminal(t *testing.T) {
	t.Parallel()
	sessions := map[string][]step{
		"python": {
			{`{"command": "python3", "tty": true}`, ">>> \n[job 1 is running"},
			{`{"job": 1, "input": "print(6 * 7, 'is it')\n", "until": "is it"}`, "42 is it\n"},
			{`{"job": 1, "input": "import time; print('zz'); time.sleep(600)\n", "until": "zz"}`, "zz\n"},
			{`{"job": 1, "input": "\u0003", "until": ">>> "}`, "KeyboardInterrupt"},
			{`{"job": 1, "input": "\u0004", "until": "never"}`, "[no match for until]\n[job 1 ended"},
			typed("1\n", "[the input was not typed]"),
		},
		"password": {
			{`{"command": "python3 -c 'import getpass; print(len(getpass.getpass()))'", "tty": true}`, "Password: "},
			{`{"job": 1, "input": "abc\n", "timeout": 60}`, "\n3\n[job 1 ended with exit code 0]"},
		},
		"input at the start": {
			{`{"command": "read -p 'Name? ' n; echo hi $n", "tty": true, "input": "Al\n", "timeout": 60}`, "hi Al\n"},
		},
		"its own": {
			{`{"command": "stty size </dev/tty; test $(tty) -ef /dev/stdin", "tty": true}`,
				"50 200\n[job 1 ended with exit code 0]"},
		},
		"git add -p": {
			{`{"command": "git init -q; seq 30 >f; git add f; (echo a; seq 30; echo b) >f"}`, ""},
			{`{"command": "git add -p", "tty": true, "until": "Stage this hunk"}`, "+a\n"},
			{`{"job": 1, "input": "n\n", "until": "Stage this hunk"}`, "+b\n"},
			{`{"job": 1, "input": "y\n", "until": "never"}`, "ended with exit code 0"},
			{`{"command": "git diff --stat"}`, "1 insertion"},
		},
	}
	for name, steps := range sessions {
		for place, flags := range map[string][]string{"confined": nil, "unconfined": {"--sandbox", "none"}} {
			t.Run(name+" "+place, func(t *testing.T) {
				t.Parallel()
				newRig(t).play(0, flags, steps...)
			})
		}
	}
}

func TestAProgramOnATerminalThatNeverPrompts(t *testing.T) {
	t.Parallel()
	result := newRig(t).play(0, nil,
		step{`{"command": "read word; echo got $word", "tty": true}`, "job 1 is running"},
		step{`{"job": 1, "input": "it\n", "until": "never"}`, "got it\n"},
	)
	excludes(t, result.ToolCalls[0].Output, "timed out")
}

func TestInputWithoutATerminal(t *testing.T) {
	t.Parallel()
	flood := strings.Repeat("x", 120_000)
	newRig(t).play(0, nil,
		step{`{"command": "sort", "input": "b\na\n"}`, "a\nb\n"},
		step{`{"command": "echo unread", "input": "` + flood + `"}`, "unread\n"},
		step{`{"command": "cat; echo closed", "background": true}`, "job 1 is running"},
		step{`{"job": 1, "input": "one\n", "until": "^one$"}`, "one\n[job 1 is running"},
		step{`{"job": 1, "input": "tw", "until": "tw"}`, "did not end with a newline"},
		step{`{"job": 1, "input": "o\n\u0004", "timeout": 60}`, "o\nclosed\n[job 1 ended"},
		step{`{"command": "sleep 600", "until": "x", "timeout": 0.1, "input": "` + flood + `"}`, "job 2 is running"},
		step{`{"job": 2, "input": "\u0003", "timeout": 60}`, "exit code 130"},
		step{`{"job": 9, "input": "x"}`, "there is no job 9"},
		step{`{"command": "cat", "tty": true, "input": "` + flood + `"}`, "bytes in a line"},
	)
}

func TestAJobThatWaitsForTheEndOfItsInput(t *testing.T) {
	t.Parallel()
	result := newRig(t).play(0, nil,
		step{`{"command": "cat; echo closed", "background": true}`, "job 1 is running"},
		step{`{"job": 1, "timeout": 0.1}`, `its stdin is open; if it is waiting for that, give input, or \u0004`},
		step{`{"job": 1, "timeout": 0.1}`, "waiting for the end]\n[job 1 is running"},
		step{`{"job": 1, "input": "\u0004", "timeout": 60}`, "closed\n[job 1 ended with exit code 0]"},
	)
	excludes(t, result.ToolCalls[0].Output, "stdin")
}

func TestWaitingForOutput(t *testing.T) {
	t.Parallel()
	newRig(t).play(0, nil,
		step{`{"command": "sleep 0.5; printf 're\\033[1mady\\n'; sleep 600", "until": "^ready$"}`,
			"ready\n[job 1 is running"},
		step{`{"job": 1, "until": "ready", "timeout": 0.1}`,
			"[timed out after 100ms with no match for until; its stdin is open"},
		step{`{"job": 1, "timeout": 0.1}`, "waiting for the end]\n[job 1 is running"},
		step{`{"job": 1, "until": "("}`, "not an RE2 expression"},
		// The match is in the part of the output that is not kept.
		step{`{"command": "seq 900000; sleep 600", "until": "^450000$"}`, "\n[job 2 is running"},
	)
	excludes(t, newRig(t).play(0, nil,
		step{`{"command": "echo up; sleep 600", "background": true}`, ""},
		step{`{"job": 1, "until": "up", "timeout": 20}`, "job 1 is running"},
	).ToolCalls[1].Output, "timed out")
}

// endingJob is a job that ends during the call after its own.
var endingJob = []step{
	{`{"command": "echo $$ >pid; until test -e go; do sleep 0.01; done; cat log; exit 3", "background": true}`, ""},
	{`{"command": "touch go; until test -s pid; do sleep 0.01; done; ` +
		`while ps -p $(cat pid) >/dev/null; do sleep 0.01; done; sleep 0.5"}`, ""},
}

func TestTheEndOfAJobIsToldOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.env = append(r.env, "API_TOKEN=tok-0123456789abcdef")
	r.write("log", "first\n"+strings.Repeat("filler\n", 1000)+"bad tok-0123456789abcdef\n")

	r.play(0, nil, endingJob[0], endingJob[1],
		step{`{"command": "sleep 0.5; exit 4", "background": true}`, ""},
		step{`{"job": 2, "timeout": 60}`, "job 2 ended"},
		step{`{"command": "sleep 600", "background": true}`, ""},
		step{`{"job": 3, "stop": true}`, "stopped"},
	)
	includes(t, r.script.Requests()[2].String(), "[job 1 ended with exit code 3;", "> bad [redacted]")
	last := r.lastRequest()
	excludes(t, last, "tok-0123456789abcdef", "> first", "job 3 ended")
	for _, news := range []string{"job 1 ended", "job 2 ended"} {
		if count := strings.Count(last, news); count != 1 {
			t.Errorf("%q was told %d times", news, count)
		}
	}
}

func TestTheEndOfAJobMeetsTheGuardsOnOutput(t *testing.T) {
	t.Parallel()
	for profile, code := range map[string]int{
		`guardrails: [{on: output, match: "card-[0-9]+", action: redact}]`:                0,
		`guardrails: [{on: output, match: "card-[0-9]+", action: block}]`:                 4,
		`hooks: {postToolUse: [{matcher: shell, command: "! grep -q card-4 || exit 2"}]}`: 0,
	} {
		r := newRig(t)
		r.write("log", guardedCard)
		r.write("guard.yaml", profile)
		r.play(code, []string{"--profile", "guard.yaml"}, endingJob...)
		excludes(t, r.lastRequest(), guardedCard)
		if code == 0 {
			includes(t, r.lastRequest(), "job 1 ended with exit code 3")
		}
	}
}

func TestTypedInputIsUnderTheRules(t *testing.T) {
	t.Parallel()
	const denied = "denied by policy (shell(touch bad*))"
	r := newRig(t)
	result := r.play(0, []string{"--deny", "shell(touch bad*)"},
		step{`{"command": "sh", "tty": true}`, "job 1 is running"},
		typed("touch bad\n", denied),
		typed("touch bxx\x7f\x7fad\r", denied),
		step{`{"job": 1, "input": "tou", "timeout": 0.1}`, "job 1 is running"},
		typed("ch bad\n", denied),
		step{`{"job": 1, "input": "ch good; exit\n", "until": "never"}`, "job 1 ended"},
	)
	if r.exists("bad") || !r.exists("good") {
		t.Errorf("the wrong line ran: %+v", result.ToolCalls)
	}

	// Calls of one reply are judged in their order.
	r.serveTurns(shellCalls(
		`{"command": "sh", "background": true}`,
		`{"job": 1, "input": "tou", "timeout": 0.1}`,
		`{"job": 1, "input": "ch bad\n"}`,
	), modeltest.Turn{Text: "Done"})
	r.expect(0, "run", "go", "--deny", "shell(touch bad*)")
	includes(t, r.lastRequest(), denied)
}

func TestTypedInputCanBeUndone(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	must(t, r.program("git", "init", "-q").Run())
	r.write("f", "before")
	result := r.play(0, nil,
		step{`{"command": "sh", "background": true}`, ""},
		step{`{"job": 1, "input": "echo after >f; exit\n", "timeout": 60}`, "job 1 ended"},
	)
	if len(result.Changed) != 1 {
		t.Errorf("changed: %+v", result.Changed)
	}
	r.expect(0, "undo")
	content, err := os.ReadFile(filepath.Join(r.dir, "f"))
	must(t, err)
	includes(t, string(content), "before")
}

func TestAHookForClaudeCodeSeesTypedInput(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	writeWithFolders(t, filepath.Join(r.dir, ".claude/settings.json"), `{"hooks": {"PreToolUse": [{"matcher": "Bash",
		"hooks": [{"type": "command", "command": "! grep -q '\"command\":\"touch' || exit 2"}]}]}}`)
	r.play(0, []string{"--trust"},
		step{`{"command": "sh", "background": true}`, "job 1 is running"},
		typed("touch bad\n", "blocked"),
	)
}
