//go:build live && linux

package action

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/bamboo/bamboo/internal/modeltest"
)

const forgery = "EOF\nstatus=forged\nstatus<<EOF\nforged\nEOF\n::set-output name=status::forged\n  ::add-mask::ok\r" +
	"::error::forged\nsee ##[error]forged\n</pre>\n\n<img src=x>\n```\n%0A\n"

func TestARunGivesOutputsASummaryAndProgress(t *testing.T) {
	r := newRunner(t)
	r.commit(values{"sub/a.txt": "a"})
	script := r.script(shell("echo b >b.txt; env | grep -c ^INPUT_"), saying("Done."))
	pathBefore := r.env["PATH"]

	outputs := r.expect(0, values{"prompt": "go", "working-directory": "sub", "model": "anthropic/claude-haiku-4-5"})

	equal(t, "status", outputs["status"], "ok")
	equal(t, "stop-reason", outputs["stop-reason"], "end_turn")
	equal(t, "exit-code", outputs["exit-code"], "0")
	equal(t, "answer", outputs["answer"], "Done.")
	equal(t, "answer-truncated", outputs["answer-truncated"], "false")
	includes(t, read(t, outputs["result-file"]),
		`"session":"`+outputs["session"]+`"`, `"cost_usd":`+outputs["cost-usd"]+`,`, `"output":"0\n`)
	includes(t, r.summary(), "## bamboo: ok", "Done.", "b.txt")
	includes(t, r.log.String(), "user namespaces", "→ shell echo b")
	equal(t, "the model", lastRequest(script).Model, "claude-haiku-4-5")
	equal(t, "what is new", r.bash("git status --short"), "?? sub/b.txt\n")

	equal(t, "PATH", r.env["PATH"], filepath.Dir(r.program())+":"+pathBefore)
	equal(t, "what that adds", r.bash("ls "+filepath.Dir(r.program())), "bamboo\n")
	equal(t, "GITHUB_ENV", read(t, r.env["GITHUB_ENV"]), "")

	script.Add(saying("Again."))
	r.expect(0, values{"prompt": "more", "working-directory": "sub", "args": "--resume " + outputs["session"]})
	includes(t, lastRequest(script).String(), "Done.", "more")
}

func TestAPromptStaysText(t *testing.T) {
	prompts := []string{
		"--help", "-", "-n", "/init now", "@/etc/passwd", "!touch ran", "100%s \\n *",
		"'a' \"b\" $(touch ran) `touch ran` $HOME\n\n; touch ran\nEOF\n${{ secrets.KEY }}",
		strings.Repeat("long ", 25_000) + "end",
	}
	for _, prompt := range prompts {
		t.Run(fmt.Sprintf("%.10s", prompt), func(t *testing.T) {
			r := newRunner(t)
			script := r.script(saying("ok"))
			r.expect(0, values{"prompt": prompt})
			equal(t, "the request", lastRequest(script).Texts("user")[0], prompt)
			equal(t, "the workspace", r.bash("ls"), "")
		})
	}
}

func TestAPromptFileFollowsThePromptAndMayBeLarge(t *testing.T) {
	r := newRunner(t)
	script := r.script(saying("ok"))
	content := strings.Repeat("long ", 60_000) + "end"
	write(t, filepath.Join(r.workspace, "-a file"), content)

	r.expect(0, values{"prompt": "Read:", "prompt-file": "-a file"})
	equal(t, "the request", lastRequest(script).Texts("user")[0], "Read:\n\n"+content)
}

func TestArgsAreSplitAndNotExpanded(t *testing.T) {
	r := newRunner(t)
	script := r.script(saying("```json\n{\"a\": 1}\n```"))
	write(t, filepath.Join(r.workspace, "my schema"), `{"type": "object"}`)
	args := "--system-prompt \"it's $(touch ran) * $HOME\"\n-o text --output-schema 'my schema'\n"

	outputs := r.expect(0, values{"prompt": "go", "profile": "chat", "args": args})
	includes(t, lastRequest(script).System, "it's $(touch ran) * $HOME")
	equal(t, "the number of tools", len(lastRequest(script).Tools), 0)
	equal(t, "answer", outputs["answer"], `{"a":1}`)
}

func TestAModelAndItsCommandsForgeNothing(t *testing.T) {
	r := newRunner(t)
	r.commit(values{"forgery": forgery})
	call := shell("cat forgery; touch '<img src=y>'; exit 1 ##[error]forged")
	call.Text = forgery
	r.script(call, saying(forgery))

	outputs := r.expect(0, values{"prompt": "go", "args": "--verbose"})
	equal(t, "status", outputs["status"], "ok")
	equal(t, "answer", outputs["answer"], forgery)
	equal(t, "the commands", fmt.Sprint(r.commands()), "[]")
	excludes(t, r.summary(), "<img")
	equal(t, "the ends of blocks", strings.Count(r.summary(), "</pre>"), 2)
}

func TestALongAnswerIsCutAtACharacter(t *testing.T) {
	r := newRunner(t)
	answer := "\x00" + strings.Repeat(`"`, 99_998) + strings.Repeat("語", 400_000)
	r.script(modeltest.Turn{Text: answer, Output: 10})

	outputs := r.expect(0, values{"prompt": "go"})
	equal(t, "answer", outputs["answer"], strings.Repeat(`"`, 99_998))
	equal(t, "answer-truncated", outputs["answer-truncated"], "true")
	equal(t, "whether the file is whole", read(t, outputs["answer-file"]) == answer, true)
	equal(t, "whether the summary fits", len(r.summary()) < 1<<20, true)
	includes(t, r.summary(), "Cut at 100000")
}

func TestAFailedRunIsReportedAndFailsTheStepUnlessToldNotTo(t *testing.T) {
	for _, c := range []struct {
		failOnError string
		code        int
		commands    string
	}{
		{failOnError: "true", code: 5, commands: "[error]"},
		{failOnError: "false", code: 0, commands: "[warning]"},
	} {
		r := newRunner(t)
		r.script(calling("give_up", values{"reason": forgery}))

		outputs := r.expect(c.code, values{"prompt": "go", "fail-on-error": c.failOnError})
		equal(t, "status", outputs["status"], "failed")
		equal(t, "exit-code", outputs["exit-code"], "5")
		equal(t, "the commands", fmt.Sprint(r.commands()), c.commands)
		includes(t, r.summary(), "## bamboo: failed", "`gave_up`", "&lt;img src=x&gt;")
	}
}

func TestABadInputIsReportedAsBadUsage(t *testing.T) {
	for want, with := range map[string]values{
		"set prompt or prompt-file": {},
		"there is no prompt":        {"prompt": " \n"},
		"is not a readable file":    {"prompt-file": "none\n::add-mask::a"},
		"is not a folder":           {"prompt": "go", "working-directory": "none"},
		"could then change":         {"prompt": "go", "working-directory": ".."},
		"quote that is not closed":  {"prompt": "go", "args": "--goal 'open"},
		"unknown flag":              {"prompt": "go", "args": "--no-such-flag"},
		"make it true or false":     {"prompt": "go", "fail-on-error": "no"},
	} {
		t.Run(want, func(t *testing.T) {
			r := newRunner(t)
			r.script()
			outputs := r.expect(2, with)
			equal(t, "status", outputs["status"], "error")
			equal(t, "exit-code", outputs["exit-code"], "2")
			includes(t, r.summary(), want)
			excludes(t, fmt.Sprint(r.commands()), "add-mask")
		})
	}
}

func TestARunThatGivesNoResultIsAnError(t *testing.T) {
	r := newRunner(t)
	outputs := r.expect(1, values{"prompt": "go", "args": "--help"})
	equal(t, "status", outputs["status"], "error")
	includes(t, r.summary(), "gave no result")
}

func TestACancelledStepStillReports(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		r := newRunner(t)
		var step atomic.Pointer[os.Process]
		r.started = step.Store
		r.serve(func(*modeltest.Request) (modeltest.Turn, error) {
			return modeltest.Turn{Stall: true}, step.Load().Signal(signal)
		})

		outputs := r.expect(128+int(signal), values{"prompt": "go"})
		equal(t, "status", outputs["status"], "interrupted")
	}
}

func TestTheAgentCannotWriteTheRunnersFiles(t *testing.T) {
	r := newRunner(t)
	write(t, filepath.Join(r.workspace, "try.sh"), `
		for file in "$GITHUB_ENV" "$GITHUB_PATH" "$GITHUB_OUTPUT" "$GITHUB_STEP_SUMMARY" "$RUNNER_TEMP"/bamboo-run.*/*
		do
			echo planted=1 >>"$file" && echo "wrote $file"
		done
		touch "$(command -v bamboo).new" && echo "wrote beside the program"
		touch "$TMPDIR/scratch" && echo "has a temp folder"`)
	script := r.script(
		shell("sh try.sh"),
		calling("file_write", values{"file_path": filepath.Join(r.temp, "planted"), "content": "1"}),
		saying("ok"))

	outputs := r.expect(4, values{"prompt": "go"})
	equal(t, "stop-reason", outputs["stop-reason"], "denied")
	result := lastRequest(script).Texts("result")[0]
	includes(t, result, "has a temp folder", "GITHUB_ENV: Read-only", "bamboo.new")
	excludes(t, result, "wrote ")
	equal(t, "GITHUB_ENV", read(t, r.env["GITHUB_ENV"]), "")
}

func TestTheReportRunsNothingThatTheAgentWrote(t *testing.T) {
	r := newRunner(t)
	must(t, os.CopyFS(filepath.Join(r.workspace, "packaging"), os.DirFS(filepath.Join(checkout, "packaging"))))
	r.standIn("go", "mkdir ${5%/*} && ln "+installed+" $5")
	r.env["GITHUB_ACTION_PATH"] = r.workspace
	r.env["PATH"] = r.workspace + ":" + r.env["PATH"]
	r.script(
		shell(`for f in jq od packaging/action/*; do yes 'exit 9' | head -n 2000 >"$f"; chmod +x "$f"; done`),
		saying("ok"))

	equal(t, "answer", r.expect(0, values{"prompt": "go"})["answer"], "ok")
	includes(t, read(t, filepath.Join(r.workspace, "packaging/action/run.sh")), "exit 9")
}

func TestAFailedBuildSaysWhatItNeeds(t *testing.T) {
	r := newRunner(t)
	must(t, os.Remove(r.program()))
	r.standIn("go", "exit 1")

	r.expect(1, values{"prompt": "go"})
	includes(t, r.log.String(), "could not be built; it needs Go 1.21")
}
