package undo

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/tools"
)

// testTurn is one turn of a saved session, in a workspace that starts with the files a, b and c.
type testTurn struct {
	t        *testing.T
	dir      string
	session  string
	writer   *journal.Writer
	recorder *Recorder
}

func newWorkspace(t *testing.T, inGit bool) string {
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	dir := paths.Real("", t.TempDir())
	if inGit {
		must(t, os.Mkdir(filepath.Join(dir, ".git"), 0o700))
	}
	for _, name := range []string{"a", "b", "c"} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte("first\n"), 0o600))
	}
	return dir
}

func beginTurn(t *testing.T, dir string) *testTurn {
	turn := &testTurn{t: t, dir: dir, session: journal.NewID()}
	circumstances := journal.Circumstances{Cwd: dir}
	opening := journal.Record{Type: journal.TypeTurn, Circumstances: circumstances}

	var err error
	turn.writer, err = journal.Create(journal.Header{ID: turn.session}, circumstances, opening)
	must(t, err)
	t.Cleanup(turn.writer.Close)
	turn.resume()
	return turn
}

// resume gives the turn a new recorder, which knows only what the journal does.
func (u *testTurn) resume() {
	if u.recorder != nil {
		u.recorder.neighbours.leave()
	}
	story, err := journal.ReadTurns(journal.Path(u.session), journal.FilesOnly)
	must(u.t, err)
	u.recorder = &Recorder{
		Journal:    u.writer,
		Workspace:  u.dir,
		Policy:     &policy.Policy{Mode: policy.Auto, Workspaces: []string{u.dir}},
		Authorship: &Authorship{},
		Warn:       func(warning string) { u.t.Error(warning) },
		Earlier:    story.Turns[0].Files,
	}
}

func (u *testTurn) finish() { must(u.t, u.recorder.Finish()) }

// put changes a file behind the turn's back. No content deletes it.
func (u *testTurn) put(name, content string) {
	path := filepath.Join(u.dir, name)
	if content == "" {
		must(u.t, os.Remove(path))
		return
	}
	must(u.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(u.t, os.WriteFile(path, []byte(content+"\n"), 0o600))
}

func (u *testTurn) call(action *tools.Action, name, content string) {
	end, err := u.recorder.BeginCall(u.t.Context(), action)
	must(u.t, err)
	u.put(name, content)
	end()
}

func (u *testTurn) fileTool(name, content string) {
	path := filepath.Join(u.dir, name)
	u.call(&tools.Action{Path: tools.Path{Named: path, Real: path}, Writes: true}, name, content)
}

func (u *testTurn) command(name, content string) {
	u.call(&tools.Action{Command: &tools.Command{Line: "make", Dir: tools.Path{Real: u.dir}}}, name, content)
}

func (u *testTurn) check(name, content string) {
	end, err := u.recorder.BeginCheck(u.t.Context())
	must(u.t, err)
	u.put(name, content)
	end()
}

// expectWork returns the diff of the files.
func (u *testTurn) expectWork(want ...string) string {
	u.t.Helper()
	work, err := u.recorder.Work()
	must(u.t, err)

	var names []string
	var diffs strings.Builder
	for _, file := range work.Files {
		name := paths.Show(u.dir, file.Path)
		diff, err := file.Diff(name)
		must(u.t, err)
		names = append(names, name)
		diffs.WriteString(diff)
	}
	if !work.Certain || !slices.Equal(names, want) {
		u.t.Errorf("the work is %q, certain: %t; want %q", names, work.Certain, want)
	}
	return diffs.String()
}

func (u *testTurn) expectUncertain() {
	u.t.Helper()
	work, err := u.recorder.Work()
	must(u.t, err)
	if work.Certain {
		u.t.Error("the work is said to be certain")
	}
}

func (u *testTurn) undo(force bool, want Status) {
	u.t.Helper()
	report, err := Open(u.session, u.writer, Options{Here: u.dir, Force: force})
	must(u.t, err)
	if report.Status != want {
		u.t.Fatalf("the undo is %s, want %s: %s", report.Status, want, report.Message)
	}
}

func (u *testTurn) expectFiles(want map[string]string) {
	u.t.Helper()
	entries, err := os.ReadDir(u.dir)
	must(u.t, err)
	got := map[string]string{}
	for _, entry := range entries {
		content, _ := os.ReadFile(filepath.Join(u.dir, entry.Name()))
		got[entry.Name()] = strings.TrimSpace(string(content))
	}
	delete(got, ".git")
	if !maps.Equal(got, want) {
		u.t.Errorf("the files are %v, want %v", got, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func inAndOutOfGit(t *testing.T, test func(*testing.T, *testTurn)) {
	t.Run("in git", func(t *testing.T) { test(t, beginTurn(t, newWorkspace(t, true))) })
	t.Run("outside git", func(t *testing.T) { test(t, beginTurn(t, newWorkspace(t, false))) })
}

func TestTurnThatPausedIsOneChange(t *testing.T) {
	inAndOutOfGit(t, func(t *testing.T, turn *testTurn) {
		turn.fileTool("a", "second")
		turn.fileTool("b", "second")
		turn.fileTool("new/one", "second")
		turn.finish()
		turn.put("c", "theirs")
		turn.resume()
		turn.fileTool("a", "third")
		turn.finish()
		turn.resume()
		turn.fileTool("b", "first")
		turn.fileTool("new/two", "third")
		turn.finish()

		diff := turn.expectWork("a", "new/one", "new/two")
		if !strings.Contains(diff, "-first\n+third\n") {
			t.Errorf("the diff does not span the pause:\n%s", diff)
		}
		turn.undo(false, Undone)
		turn.expectFiles(map[string]string{"a": "first", "b": "first", "c": "theirs"})
	})
}

func TestLaterPartThatWritesNothing(t *testing.T) {
	inAndOutOfGit(t, func(_ *testing.T, turn *testTurn) {
		turn.fileTool("a", "second")
		turn.finish()
		turn.put("c", "theirs")
		turn.resume()
		turn.expectWork("a")
		turn.finish()

		turn.expectWork("a")
		turn.undo(false, Undone)
		turn.expectFiles(map[string]string{"a": "first", "b": "first", "c": "theirs"})
	})
}

func TestEditDuringPauseOutlastsUndo(t *testing.T) {
	inAndOutOfGit(t, func(t *testing.T, turn *testTurn) {
		turn.fileTool("a", "second")
		turn.fileTool("b", "second")
		turn.finish()
		turn.put("a", "theirs")
		turn.put("b", "theirs")
		turn.resume()
		turn.fileTool("b", "third")
		turn.fileTool("c", "third")
		turn.finish()

		diff := turn.expectWork("a", "b", "c")
		if strings.Count(diff, "-first\n+second\n") != 2 || strings.Contains(diff, "+theirs") {
			t.Errorf("the diff is not that of the turn's own edits:\n%s", diff)
		}
		turn.undo(false, Blocked)
		turn.undo(true, Undone)
		turn.expectFiles(map[string]string{"a": "theirs", "b": "theirs", "c": "first"})
	})
}

func TestCommandsOnBothSidesOfPause(t *testing.T) {
	turn := beginTurn(t, newWorkspace(t, true))
	turn.command("a", "")
	turn.check("log", "passed")
	turn.finish()
	turn.put("c", "theirs")
	turn.resume()
	turn.command("b", "third")
	turn.finish()

	turn.expectWork("a", "b")
	turn.undo(false, Undone)
	turn.expectFiles(map[string]string{"a": "first", "b": "first", "c": "theirs"})
}

func TestKillAfterPause(t *testing.T) {
	turn := beginTurn(t, newWorkspace(t, true))
	turn.command("a", "second")
	turn.finish()
	turn.put("c", "theirs")
	turn.resume()
	turn.command("b", "third")
	turn.resume()
	turn.command("d", "fourth")
	turn.finish()

	turn.expectUncertain()
	turn.undo(false, Blocked)
	turn.undo(true, Undone)
	turn.expectFiles(map[string]string{"a": "first", "b": "first", "c": "theirs"})
}

func TestDoubtOutlastsPause(t *testing.T) {
	turn := beginTurn(t, newWorkspace(t, false))
	turn.command("a", "second")
	turn.finish()
	turn.resume()
	turn.expectUncertain()
	turn.fileTool("b", "third")
	turn.finish()
	turn.expectUncertain()
}

func TestCheckIsNoPartOfWork(t *testing.T) {
	turn := beginTurn(t, newWorkspace(t, true))
	turn.command("a", "second")
	turn.check("a", "formatted")
	turn.check("b", "formatted")
	turn.check("log", "failed")
	turn.command("b", "third")
	turn.check("log", "passed")
	turn.finish()

	turn.expectWork("a", "b")
	turn.undo(false, Undone)
	turn.expectFiles(map[string]string{"a": "first", "b": "first", "c": "first"})
}

func TestTurnsThatShareFolder(t *testing.T) {
	dir := newWorkspace(t, true)
	editor := beginTurn(t, dir)
	builder := beginTurn(t, dir)
	editor.fileTool("a", "second")
	builder.command("b", "second")
	editor.fileTool("c", "second")
	editor.expectWork("a", "c")
	builder.expectWork("b")

	rival := beginTurn(t, dir)
	rival.command("d", "second")
	for _, turn := range []*testTurn{editor, builder, rival} {
		turn.finish()
	}
	editor.expectWork("a", "c")
	builder.expectWork("b")
	rival.expectWork("d")
}

func TestCommandsOfTwoTurnsAtOnce(t *testing.T) {
	dir := newWorkspace(t, true)
	first := beginTurn(t, dir)
	second := beginTurn(t, dir)
	end, err := first.recorder.BeginCall(t.Context(), &tools.Action{Command: &tools.Command{Line: "make"}})
	must(t, err)
	second.command("a", "second")
	end()
	first.finish()
	second.finish()
	first.expectUncertain()
	second.expectUncertain()
}
