//go:build unix

package main

import (
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/modeltest"
)

func TestSessionsFork(t *testing.T) {
	t.Parallel()
	r := newRig(t, modeltest.Turn{Text: "One", Thinking: "Hm"}, modeltest.Turn{Text: "Two"}, finalAnswer)
	original := resultIn(t, []byte(r.expect(0, "run", "-o", "json", "first"))).Session
	r.expect(0, "run", "-c", "second")
	journal := r.expect(0, "sessions", "export", original)
	spent := r.expect(0, "usage", "-o", "json")

	fork := strings.TrimSpace(r.expect(0, "sessions", "fork", original[:6], "--turn", "1"))
	if now := r.expect(0, "usage", "-o", "json"); now != spent {
		t.Errorf("a fork has changed what was spent from\n%s to\n%s", spent, now)
	}
	r.expect(0, "run", "-r", fork, "another")
	includes(t, r.lastRequest(), "assistant: One\nuser: another")
	if r.expect(0, "sessions", "export", original) != journal {
		t.Error("the original has changed")
	}

	includes(t, r.expect(0, "sessions", "fork", original, "-o", "json"), `"forked_from":"`+original+`","turns":2`)
	includes(t, r.expect(2, "sessions", "fork", original, "--turn", "3"), "has 2 turns")
	includes(t, r.expect(2, "sessions", "fork", original, "--turn", "0"), "counts from 1")
	includes(t, r.expect(2, "sessions", "fork", "nope"), "there is no session")
}

func TestAForkCanUndoAfterItsOriginalIsRemoved(t *testing.T) {
	t.Parallel()
	r := newRig(t, fileWrite("a", "new"), finalAnswer)
	original := resultIn(t, []byte(r.expect(0, "run", "-o", "json", "write"))).Session
	fork := strings.TrimSpace(r.expect(0, "sessions", "fork", original))
	r.expect(0, "sessions", "rm", original)
	r.expect(0, "undo", fork)
	if r.exists("a") {
		t.Error("the file is still there")
	}
}

func TestForksOfFormat1Open(t *testing.T) {
	t.Parallel()
	r := newRig(t, finalAnswer)
	must(t, os.CopyFS(r.useDataFolder(), os.DirFS("../../testdata/forks-v1")))

	listed := r.expect(0, "sessions", "list", "-o", "json")
	includes(t, listed, `"forked_from":"`)
	r.expect(0, "run", "-r", gjson.Get(listed, "0.id").Str, "-m", "openai/gpt-6.2-sol", "more")
	includes(t, string(r.script.Requests()[0].Body), "It is 42.", `"phase":"commentary"`, `"phase":"final_answer"`)
}

func TestAForkOfAKilledTurnHasSpentNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, shell("echo up >started; sleep 600"), finalAnswer)
	killed := r.start("run", "go")
	r.await("started")
	must(t, killed.Process.Kill())
	awaitExitCode(killed)

	original := gjson.Get(r.expect(0, "sessions", "list", "-o", "json"), "0.id").Str
	fork := strings.TrimSpace(r.expect(0, "sessions", "fork", original))
	excludes(t, r.expect(0, "usage"), "warning")
	includes(t, r.expect(0, "sessions", "show", fork), "$0.0000")
	r.expect(0, "run", "-r", fork, "go on")
	includes(t, r.lastRequest(), "interrupted")
}
