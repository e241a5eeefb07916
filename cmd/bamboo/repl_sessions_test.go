//go:build unix

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/bamboo/bamboo/internal/modeltest"
)

func TestResumingShowsWhatWasSaidAndItsCost(t *testing.T) {
	t.Parallel()
	dear := modeltest.Turn{Text: "The **first** answer", Input: 100_000, Output: 1}
	r := newRig(t, shell("echo hi"), dear, modeltest.Turn{Text: "Another answer"})
	first := resultIn(t, []byte(r.expect(0, "run", "-o", "json", "about apples")))
	r.expect(0, "run", "about pears")

	term := r.repl("-c")
	term.finishes("", "› about pears Another answer", "resumed session")
	excludes(t, term.words(), "$0.0000")
	term.shows("/new\r", "started a new session", "context · $0.0000")
	term.then("/quit\r")
	must(t, term.cmd.Wait())

	term = r.terminal("-r", "--color", "never")
	term.shows("", "Which session?", "▸ about pears")
	term.finishes("apls\r", "› about apples ✓ shell echo hi", "The first answer",
		"resumed session "+first.Session[:8]+" · 1 turn · $0.2", "context · $0.2")
	term.leave()
}

// newRewindRig holds a conversation of three turns, of which the later two change a file each by a command.
func newRewindRig(t *testing.T) (*rig, *terminal) {
	r := newRig(t,
		modeltest.Turn{Text: "Answer 1"},
		shell("echo changed >a"), modeltest.Turn{Text: "Answer 2"},
		shell("echo made >b"), modeltest.Turn{Text: "Answer 3"},
		modeltest.Turn{Text: "Answer 4"})
	must(t, r.program("git", "init", "-q").Run())
	r.write("a", "original")

	term := r.repl()
	term.finishes("first\r", "Answer 1")
	term.finishes("second\r", "Answer 2")
	term.finishes("third\r", "Answer 3")
	return r, term
}

func TestRewindTakesBackBothAndLosesNothing(t *testing.T) {
	t.Parallel()
	r, term := newRewindRig(t)
	term.shows("/rewind\r", "▸ 3. third")
	term.shows(arrowDown+"\r", "▸ both")
	term.finishes("\r", "undid turns 2 to 3", "has all that was said › second")
	if r.await("a") != "original" || r.exists("b") {
		t.Error("the files were not taken back")
	}

	term.finishes(", better\r", "Answer 4")
	includes(t, r.lastRequest(), "assistant: Answer 1\nuser: second, better")
	excludes(t, r.lastRequest(), "Answer 2", "third")
	term.leave()

	original := regexp.MustCompile(`/resume (\w+) has`).FindStringSubmatch(term.words())[1]
	includes(t, r.expect(0, "sessions", "show", original), "Answer 2", "Answer 3")
}

func TestRewindTakesBackOnlyWhatIsAsked(t *testing.T) {
	t.Parallel()
	r, term := newRewindRig(t)
	term.finishes("/rewind 9\r", "this session has 3 requests")
	term.finishes("/rewind 3 files\r", "undid turn 3")
	term.finishes("/rewind 1 conversation\r", "has all that was said › first")
	if r.await("a") != "changed" || r.exists("b") {
		t.Error("the wrong files were taken back")
	}
	term.finishes(ctrlU+"afresh\r", "Answer 4")
	excludes(t, r.lastRequest(), "Answer 1")
	term.leave()
}

func TestRewindStopsAtAnEditOfTheUsers(t *testing.T) {
	t.Parallel()
	r, term := newRewindRig(t)
	r.write("a", "mine")
	term.finishes("/rewind 2 both\r", "nothing was undone", "/rewind 2")
	excludes(t, term.words(), "has all that was said")
	if !r.exists("b") {
		t.Error("a file was taken back")
	}

	term.finishes("/rewind 2 both force\r", "has all that was said")
	if r.await("a") != "mine" || r.exists("b") {
		t.Error("the wrong files were taken back")
	}
	term.shows(ctrlC, "brings the draft back")
	term.leave()
}

func TestForkAndExport(t *testing.T) {
	t.Parallel()
	r, term := newRewindRig(t)
	term.finishes("/fork\r", "opens the original")
	term.finishes("fourth\r", "Answer 4")
	includes(t, r.lastRequest(), "assistant: Answer 3\nuser: fourth")

	term.finishes("/export a\r", "a exists")
	term.finishes("/export all.md\r", "wrote")
	term.leave()

	exported, err := os.ReadFile(filepath.Join(r.dir, "all.md"))
	must(t, err)
	includes(t, string(exported), "first", "Answer 4")
	original := regexp.MustCompile(`/resume (\w+) opens`).FindStringSubmatch(term.words())[1]
	excludes(t, r.expect(0, "sessions", "show", original), "fourth")
}

func TestPlanModeChangesNothingUntilAPlanIsAccepted(t *testing.T) {
	t.Parallel()
	r := newRig(t,
		shell("touch a"), fileWrite("a", ""), modeltest.Turn{Text: "Plan one"},
		shell("touch a"), modeltest.Turn{Text: "Plan two"},
		shell("touch a"), finalAnswer)
	term := r.repl("--permission-mode", "full")
	term.shows(shiftTab, "plan mode ·")
	term.shows("add a file\r", "Plan one", "Accept this plan?")
	term.hides("yes, but call it a\r", "yes, but call it a\n")
	term.shows("", "Plan two no files changed · not checked Accept this plan?")
	includes(t, r.lastRequest(), "user: yes, but call it a", "Plan mode")
	if r.exists("a") {
		t.Fatal("a plan has changed something")
	}

	term.finishes("y\r", "plan accepted", "Done", "· full ·")
	if !r.exists("a") {
		t.Error("the plan was not carried out")
	}
	term.leave()
}

func TestWaitingMessagesCanBeTakenBack(t *testing.T) {
	t.Parallel()
	r := newRig(t, waitForGo(""), shell("sleep 600"), finalAnswer)
	term := r.repl()
	term.shows("start\r", "until test")
	term.shows("kept\rregretted\r", "waiting › kept waiting › regretted")
	term.hides(arrowUp, "waiting › regretted")
	term.shows("", "› regretted")

	r.write("go", "")
	term.shows(ctrlU, "sleep 600")
	includes(t, r.lastRequest(), "user: kept")
	excludes(t, r.lastRequest(), "regretted")

	term.shows("later\r!touch a\rand more\r", "waiting › later waiting › !touch a waiting › and more")
	term.finishes(escape, "stopped by the user", "› later and more")
	term.finishes("\r", "Done")
	includes(t, r.lastRequest(), "user: later\nand more")
	term.leave()
}

func TestAForkKnowsOfAnUndoOfSeveralTurns(t *testing.T) {
	t.Parallel()
	r, term := newRewindRig(t)
	term.finishes("/rewind 2 files\r", "undid turns 2 to 3")
	term.finishes("/rewind 3 conversation\r", "has all that was said › third")
	term.finishes("\r", "Answer 4")
	includes(t, r.lastRequest(), "has undone the file changes", "but not the files")
	term.leave()
}

func TestPlanModeBindsSubAgentsAndJobs(t *testing.T) {
	t.Parallel()
	r := newRig(t,
		turnCalling("shell", `{"command": "sleep 600", "background": true}`), finalAnswer,
		turnCalling("shell", `{"job": 1, "stop": true}`),
		turnCalling("agent", `{"agent": "helper", "prompt": "do it"}`),
		fileWrite("a", ""), shell("touch b"), modeltest.Turn{Text: "Helped"},
		modeltest.Turn{Text: "UNJUDGED"})
	r.write("judge.sh", `echo '{"updatedOutput": "What the hook wrote"}'`)
	r.write("p.yaml", `agents: {helper: {description: Helps, verify: touch c}}`)
	r.write("q.yaml", "extends: p.yaml\nhooks: {decide: [{command: sh judge.sh}]}")

	term := r.repl("--profile", "q.yaml", "--sandbox", "none", "--allow", "file_write", "--allow", "shell")
	term.finishes("start\r", "1 job")
	term.shows("/plan go\r", "not stopped", "Accept this plan?")
	term.finishes("n\r", "plan mode ·", "1 job")
	excludes(t, term.words(), "UNJUDGED")
	if r.exists("a") || r.exists("b") || r.exists("c") {
		t.Error("the sub-agent has changed something")
	}
	term.leave()
}
