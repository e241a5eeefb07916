//go:build unix

package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/bamboo/bamboo/internal/modeltest"
)

func TestKilledInMidCall(t *testing.T) {
	t.Parallel()
	threeCalls := modeltest.Turn{
		Thinking: "Three at once.",
		Calls: slices.Concat(
			shell("echo finished").Calls,
			shell("echo once >>ran; sleep 600").Calls,
			shell("touch never").Calls),
	}
	r := newRig(t, threeCalls, shell("touch later"), modeltest.Turn{Text: "Done"})
	r.bash("git init -q")
	r.write("serial.yaml", "limits: {parallel_tools: 1}")
	cmd := r.start("run", "--profile", "serial.yaml", "go")
	r.await("ran")

	// While it runs, nothing else may touch its session.
	includes(t, r.expect(0, "sessions", "list"), "running")
	includes(t, r.expect(2, "run", "-c", "go"), "another bamboo is using it")
	includes(t, r.expect(2, "undo"), "another bamboo is using it")
	includes(t, r.expect(0, "sessions", "prune", "--older-than", "0s"), "removed 0 sessions")

	must(t, cmd.Process.Kill())
	_ = cmd.Wait()
	includes(t, r.expect(0, "sessions", "list"), "unfinished")

	// A resume tells the model how far each call got, and runs none of them again.
	r.expect(0, "run", "-c")
	includes(t, r.script.Requests()[1].String(),
		"thinking: Three at once.",
		"result: finished\n\nresult: interrupted: bamboo was stopped while",
		"result: interrupted: bamboo was stopped before",
		"user: Carry on")
	if ran := r.await("ran"); ran != "once" {
		t.Errorf("the command ran again: %q", ran)
	}

	// Both turns can be undone, the killed one only by force, and the user's own change stays.
	r.write("later", "mine")
	includes(t, r.expect(0, "undo", "--force"), "conflict later")
	includes(t, r.expect(4, "undo"), "-once", "--force")
	r.expect(0, "undo", "--force")
	left, err := filepath.Glob(filepath.Join(r.dir, "[a-z]*"))
	must(t, err)
	if len(left) != 2 || r.await("later") != "mine" {
		t.Errorf("the workspace holds %q, want only serial.yaml and the user's file", left)
	}
}

func TestManyRunsShareADataFolder(t *testing.T) {
	t.Parallel()
	const runs = 16
	r := newRig(t)
	r.bash("git init -q")
	r.serve(func(request *modeltest.Request) (modeltest.Turn, error) {
		if len(request.Texts("result")) == 0 {
			return shell("echo x >>shared"), nil
		}
		return modeltest.Turn{Text: "Done"}, nil
	})

	var running sync.WaitGroup
	for range runs {
		running.Go(func() {
			out, err := r.command("run", "-q", "go").CombinedOutput()
			if err != nil || string(out) != "Done\n" {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	running.Wait()

	if list := r.expect(0, "sessions", "list", "-o", "json"); strings.Count(list, `"status":"ok"`) != runs {
		t.Errorf("there are not %d whole sessions in %s", runs, list)
	}
}

// A limit on file size makes the kernel cut a write short, as a full disk does.
func TestFullDisk(t *testing.T) {
	t.Parallel()
	tooLargeToSave := shell("touch ran # " + strings.Repeat("x", 60_000))
	r := newRig(t, shell("echo saved"), tooLargeToSave, modeltest.Turn{Text: "Done"})

	out, _ := r.program("/bin/sh", "-c", `trap '' XFSZ; ulimit -f 40; exec bamboo run -o json go`).Output()
	result := resultIn(t, out)
	if result.ExitCode != 1 || result.Error.Kind != "io" {
		t.Fatalf("the run did not end with an error of the disk: %s", out)
	}
	includes(t, result.Message, "cannot save the session")
	if r.exists("ran") {
		t.Error("a call ran that could not be recorded")
	}

	if answer := r.expect(0, "run", "-q", "-c", "again"); answer != "Done\n" {
		t.Errorf("the resumed run printed %q", answer)
	}
	includes(t, r.lastRequest(), "result: saved")
}

// The files under testdata/data-v1 were written by the first release. They must never be regenerated.
func TestVersion1DataStillOpens(t *testing.T) {
	t.Parallel()
	r := newRig(t, modeltest.Turn{Text: "Still here"})
	must(t, os.CopyFS(r.useDataFolder(), os.DirFS("../../testdata/data-v1")))

	includes(t, r.expect(0, "sessions", "show", "v1"), "turn 1: ok", "turn 2: ok", "undone", "turn 3: unfinished")
	includes(t, r.expect(0, "undo", "--dry-run", "v1"), "would undo turn 1", "conflict")

	r.expect(0, "run", "--resume", "v1", "-m", "anthropic/claude-sonnet-5-6", "go on")
	includes(t, r.lastRequest(),
		"user: Rename the greeting.",
		"Renamed hello to hi.",
		"thinking: Signed thought.",
		"image: ",
		"has undone",
		"result: interrupted: bamboo was stopped while",
		"user: go on")
}

func TestExampleJournalReplays(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	must(t, os.CopyFS(r.dir, os.DirFS("../../examples/replay")))
	includes(t, r.expect(0, "replay", "--check", "session.jsonl"), "✓ file_read")
}
