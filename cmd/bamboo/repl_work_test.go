//go:build unix

package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/bamboo/bamboo/internal/modeltest"
)

func TestACommandShowsATailAndOpensWhole(t *testing.T) {
	t.Parallel()
	const build = `printf '\033[31mcompil''ing\033[0m\n'; until test -e go; do sleep 0.01; done; ` +
		`seq 3000; echo '--- FA''IL: TestX'; seq 5001 5010; exit 1`
	r := newRig(t, shell(build), fileWrite("a.go", "package a\n"+strings.Repeat("\n", 60)+"var last\n"), finalAnswer)
	r.write("p.yaml", "tools: {max_output_bytes: 4000}")
	term := r.repl("--profile", "p.yaml")

	term.shows("build\r", " compiling ", "running 1 call")
	term.emits("\x1b]2;● bamboo is working")
	r.write("go", "")
	term.finishes("", "--- FAIL: TestX 5009 5010 [exit code 1]", "lines more · Ctrl-O", "1 +package a", "Done")
	term.emits("\x1b[35mpackage")
	excludes(t, term.words(), " compiling ", " 1500 ", "var last", "␛")

	term.shows(ctrlO, "▸ file_write a.go")
	term.shows("\r", "62 +var last")
	term.shows(ctrlO+"shell\r", "1499 1500 1501")
	term.leave()
}

func TestRunOnATerminalShowsATailAndMarkdown(t *testing.T) {
	t.Parallel()
	answer := modeltest.Turn{Text: "# Title\n\n- **bold** item"}
	r := newRig(t, waitForGo("echo compil''ing; "), answer)
	term := r.terminal("run", "go")
	term.shows("", " compiling ", "running 1 call")
	r.write("go", "")
	term.shows("", "Title • bold item", "not checked")
	must(t, term.cmd.Wait())
	excludes(t, term.words(), "compiling", "running")

	r.serveTurns(answer)
	includes(t, r.expect(0, "run", "go"), answer.Text)
}

func TestVerboseShowsOutputInTheREPL(t *testing.T) {
	t.Parallel()
	r := newRig(t, turnCalling("file_read", `{"file_path": "a"}`), finalAnswer)
	r.write("a", "what it holds\n")
	term := r.repl("-v")
	term.shows("go\r", "what it holds", "Done")
	term.leave()
}

func TestALongCallShowsProgress(t *testing.T) {
	t.Parallel()
	slow := fileWrite("a", strings.Repeat("word ", 400))
	slow.Pace = 300 * time.Millisecond
	slow.Stall = true
	r := newRig(t, slow)
	term := r.repl()
	term.shows("go\r", "writing file_write · ")
	term.shows(escape, "stopped by the user")
	term.leave()
}

func TestCodeReachesTheTerminalAsItWasWritten(t *testing.T) {
	t.Parallel()
	code := "\tindented\twith tabs " + strings.Repeat("and a long tail ", 120) + "END"
	r := newRig(t, modeltest.Turn{Text: "~~old~~\n\n```text\n" + code + "\nafter\n```\n\nDone"})
	term := r.repl()
	term.finishes("go\r", "END after ``` Done")
	term.emits(code + "\r")
	term.emits("\x1b[9mo")
	if words := term.words(); strings.Count(words, "% context") != 1 || strings.Contains(words, "~~") {
		t.Errorf("the screen has:\n%s", words)
	}

	term.shows(`!printf '\033[31mr''ed\033[0m\n'`+"\r", " red ")
	excludes(t, term.words(), "␛")
	term.leave()
}

func TestSubAgentsCanBeToldApart(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.serve(func(request *modeltest.Request) (modeltest.Turn, error) {
		prompt := request.Texts("user")[0]
		switch {
		case len(request.Texts("result")) > 0:
			return finalAnswer, nil
		case prompt == "start":
			return modeltest.Turn{Calls: []modeltest.Call{
				{Name: "agent", Args: `{"agent": "helper", "prompt": "one"}`},
				{Name: "agent", Args: `{"agent": "helper", "prompt": "two"}`},
			}}, nil
		default:
			return waitForGo(fmt.Sprintf("echo at %.3s; ", prompt)), nil
		}
	})
	r.write("p.yaml", "agents: {helper: {description: Helps}}")

	term := r.repl("--profile", "p.yaml")
	term.shows("start\r", "• helper › shell echo at", "• helper#2 › shell echo at", "s at one ", "s at two ")
	r.write("go", "")
	term.shows("", "helper › ✓ shell", "helper#2 › ✓ shell", "✓ agent helper#2", "Done")
	term.leave()
}

func TestJobsAreVisibleAndOutliveAChangeOfModel(t *testing.T) {
	t.Parallel()
	job := func(command string) modeltest.Turn {
		return turnCalling("shell", `{"background": true, "command": "`+command+`"}`)
	}
	r := newRig(t, job("until test -e go; do sleep 0.01; done; exit 3"), job("sleep 600"), finalAnswer, finalAnswer)
	term := r.repl()
	term.finishes("start\r", "Done", "2 jobs")

	term.finishes("/thinking high\r/model claude-opus-5-6\r/jobs\r", "job 1 running for", "job 2 running for")
	r.write("go", "")
	term.shows("", "job 1 ended with code 3", "1 job ")
	term.hides("/jobs stop 2\r", "1 job")
	term.shows("", "job 2 ended with code")

	term.finishes("more\r", "› more Done")
	includes(t, r.lastRequest(), "model: claude-opus-5-6", "job 1 ended")
	includes(t, string(r.script.Requests()[3].Body), `"effort":"high"`)
	term.leave()
}
