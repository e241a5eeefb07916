//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// expect runs bamboo and returns all that it printed.
func (r *rig) expect(code int, args ...string) string {
	r.t.Helper()
	cmd := r.command(args...)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		r.t.Fatalf("%q: %v, want exit code %d: %s", args, cmd.ProcessState, code, out)
	}
	return string(out)
}

// data points the rig at a data folder of its own, and returns the folder of its sessions.
func (r *rig) data() string {
	dir := r.t.TempDir()
	r.env = append(r.env, "XDG_DATA_HOME="+dir)
	must(r.t, os.MkdirAll(dir+"/bamboo/sessions", 0o700))
	return dir + "/bamboo/sessions"
}

func includes(t testing.TB, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in %s", want, got)
		}
	}
}

func TestKilledInMidCall(t *testing.T) {
	t.Parallel()
	round := modeltest.Turn{Thinking: "Three at once.", Calls: slices.Concat(
		shell("echo finished").Calls, shell("echo once >>ran; sleep 600").Calls, shell("touch never").Calls)}
	r := newRig(t, round, shell("touch later"), modeltest.Turn{Text: "Done"})
	must(t, exec.Command("git", "init", "-q", r.dir).Run())
	must(t, os.WriteFile(r.dir+"/serial.yaml", []byte("limits: {parallel_tools: 1}"), 0o600))
	cmd := r.command("run", "--profile", "serial.yaml", "go")
	must(t, cmd.Start())
	r.await("ran")

	includes(t, r.expect(0, "sessions", "list"), "running")
	includes(t, r.expect(2, "run", "-c", "go"), "another bamboo is using it")
	includes(t, r.expect(2, "undo"), "another bamboo is using it")
	includes(t, r.expect(0, "sessions", "prune", "--older-than", "0s"), "removed 0 sessions")
	must(t, cmd.Process.Kill())
	_ = cmd.Wait()
	includes(t, r.expect(0, "sessions", "list"), "unfinished")

	r.expect(0, "run", "-c")
	includes(t, r.script.Requests()[1].String(), "thinking: Three at once.",
		"result: finished\n\nresult: interrupted: bamboo was stopped while", "result: interrupted: bamboo was stopped before", "user: Carry on")
	if ran := r.await("ran"); ran != "once" {
		t.Errorf("the command ran again: %q", ran)
	}
	must(t, os.WriteFile(r.dir+"/later", []byte("mine"), 0o600))
	includes(t, r.expect(0, "undo", "--force"), "conflict later")
	includes(t, r.expect(4, "undo"), "-once", "--force")
	r.expect(0, "undo", "--force")
	if left, _ := filepath.Glob(r.dir + "/[a-z]*"); len(left) != 2 || r.await("later") != "mine" {
		t.Errorf("the workspace holds %q", left)
	}
}

func TestManyRunsShareADataFolder(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	must(t, exec.Command("git", "init", "-q", r.dir).Run())
	r.serve(func(req *modeltest.Request) (modeltest.Turn, error) {
		if len(req.Texts("result")) == 0 {
			return shell("echo x >>shared"), nil
		}
		return modeltest.Turn{Text: "Done"}, nil
	})
	var wg sync.WaitGroup
	for range 16 {
		wg.Go(func() {
			if out, err := r.command("run", "-q", "go").CombinedOutput(); err != nil || string(out) != "Done\n" {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	wg.Wait()
	if list := r.expect(0, "sessions", "list", "-o", "json"); strings.Count(list, `"status":"ok"`) != 16 {
		t.Error(list)
	}
}

// A limit on file size makes the kernel cut a write short, as a full disk does.
func TestFullDisk(t *testing.T) {
	t.Parallel()
	r := newRig(t, shell("echo saved"), shell("touch ran # "+strings.Repeat("x", 60_000)), modeltest.Turn{Text: "Done"})
	cmd := r.command()
	cmd.Path, cmd.Args = "/bin/sh", []string{"sh", "-c", `trap '' XFSZ; ulimit -f 40; exec bamboo run -o json go`}
	out, _ := cmd.Output()
	if result := resultIn(t, out); result.ExitCode != 1 || result.Error.Kind != "io" || !strings.Contains(result.Message, "cannot save the session") {
		t.Fatalf("%s", out)
	}
	if _, err := os.Stat(r.dir + "/ran"); err == nil {
		t.Error("a call ran that could not be recorded")
	}
	if out := r.expect(0, "run", "-q", "-c", "again"); out != "Done\n" {
		t.Error(out)
	}
	includes(t, r.script.Requests()[2].String(), "result: saved")
}

// The files under testdata/data-v1 were written by the first release. They must never be regenerated.
func TestVersion1DataStillOpens(t *testing.T) {
	t.Parallel()
	r := newRig(t, modeltest.Turn{Text: "Still here"})
	data := filepath.Dir(r.data())
	must(t, os.CopyFS(data, os.DirFS("../../testdata/data-v1")))
	includes(t, r.expect(0, "sessions", "show", "v1"), "turn 1: ok", "turn 2: ok", "undone", "turn 3: unfinished")
	includes(t, r.expect(0, "undo", "--dry-run", "v1"), "would undo turn 1", "conflict")
	r.expect(0, "run", "--resume", "v1", "-m", "anthropic/claude-sonnet-5-6", "go on")
	includes(t, r.script.Requests()[0].String(), "user: Rename the greeting.", "Renamed hello to hi.", "thinking: Signed thought.", "image: ",
		"has undone", "result: interrupted: bamboo was stopped while", "user: go on")
}

func TestExampleJournalReplays(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	must(t, os.CopyFS(r.dir, os.DirFS("../../examples/replay")))
	includes(t, r.expect(0, "replay", "--check", "session.jsonl"), "✓ file_read")
}
