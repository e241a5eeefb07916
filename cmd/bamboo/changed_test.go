//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/modeltest"
	"github.com/bamboo/bamboo/internal/paths"
)

// commitAll makes the workspace a repository, with all that it holds committed.
func (r *rig) commitAll() {
	const script = "git init -q && git add . && git -c user.name=t -c user.email=t@test commit --allow-empty -m first"
	must(r.t, r.program("sh", "-c", script).Run())
}

// resultOf runs a request, which must exit with the code, and returns its result.
func (r *rig) resultOf(code int, args ...string) gjson.Result {
	r.t.Helper()
	return resultAmong(r.expect(code, append([]string{"run", "-o", "json", "--no-stdin"}, args...)...))
}

// resultAmong finds the first result in output that may have other lines.
func resultAmong(output string) gjson.Result {
	const opening = `{"type":"result"`
	_, rest, _ := strings.Cut(output, opening)
	return gjson.Get(opening+rest, "@this")
}

func expectField(t *testing.T, result gjson.Result, path, want string) {
	t.Helper()
	if got := result.Get(path).Raw; got != want {
		t.Errorf("%s is %s, want %s, in %.2000s", path, got, want, result.Raw)
	}
}

func TestChanged(t *testing.T) {
	t.Parallel()
	noSession := []string{"--no-session"}
	touch := []modeltest.Turn{shell("touch x")}
	twoWrites := []modeltest.Turn{fileWrite("z.txt", "z"), fileWrite("dir/a.txt", "a")}
	cases := []struct {
		name  string
		inGit bool
		flags []string
		turns []modeltest.Turn
		want  string
	}{
		{name: "no call", want: `[]`},
		{name: "a command that only looks", turns: []modeltest.Turn{shell("ls")}, want: `[]`},
		{name: "a denied command", flags: []string{"--deny", "shell"}, turns: touch, want: `[]`},
		{name: "a failed write", turns: []modeltest.Turn{fileWrite("old.txt", "unread")}, want: `[]`},
		{name: "file tools", turns: twoWrites, want: `["dir/a.txt","z.txt"]`},
		{name: "file tools with no session", flags: noSession, turns: twoWrites, want: `["dir/a.txt","z.txt"]`},
		{name: "an ignored file", inGit: true, turns: []modeltest.Turn{fileWrite("x.log", "x")}, want: `["x.log"]`},
		{name: "a command outside git", turns: touch, want: `null`},
		{name: "a command with no session", inGit: true, flags: noSession, turns: touch, want: `null`},
		{
			name:  "commands in git",
			inGit: true,
			flags: []string{"--verify", "touch report"},
			turns: []modeltest.Turn{shell("mkdir d; mv old.txt d/new.txt; touch scratch x.log"), shell("rm scratch")},
			want:  `["d/new.txt","old.txt"]`,
		},
		{name: "only the check writes", flags: []string{"--verify", "touch report"}, want: `[]`},
		{
			name:  "a sub-agent",
			inGit: true,
			flags: []string{"--profile", "team.yaml"},
			turns: []modeltest.Turn{
				fileWrite("mine", "x"),
				turnCalling("agent", `{"agent": "helper", "prompt": "Help."}`),
				shell("touch theirs"),
				{Text: "Helped."},
			},
			want: `["mine","theirs"]`,
		},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, append(c.turns[:len(c.turns):len(c.turns)], modeltest.Turn{Text: "Fixed."})...)
			r.write("old.txt", "old\n")
			r.write(".gitignore", "*.log\n")
			r.write("team.yaml", "agents: {helper: {description: Helps}}")
			if c.inGit {
				r.commitAll()
			}
			expectField(t, r.resultOf(0, append(c.flags, "Fix it")...), "changed", c.want)
		})
	}
}

func TestChangedOutsideWorkspace(t *testing.T) {
	t.Parallel()
	outside := filepath.Join(paths.Real("", t.TempDir()), "x")
	r := newRig(t, fileWrite(outside, "x"), modeltest.Turn{Text: "Done."})
	expectField(t, r.resultOf(0, "--add-dir", filepath.Dir(outside), "Go"), "changed", `["`+outside+`"]`)

	r.commitAll()
	r.serveTurns(shell("echo more >> "+outside), modeltest.Turn{Text: "Done."})
	expectField(t, r.resultOf(0, "--add-dir", filepath.Dir(outside), "Go"), "changed", "null")
}

func TestChangedHasLimit(t *testing.T) {
	t.Parallel()
	r := newRig(t, shell("seq 1000 2002 | xargs touch"), modeltest.Turn{Text: "Done."})
	r.commitAll()
	result := r.resultOf(0, "Go")
	expectField(t, result, "changed.#", "1000")
	expectField(t, result, "changed_unlisted", "3")
}

func TestClosingLine(t *testing.T) {
	t.Parallel()
	done := modeltest.Turn{Text: "Fixed."}
	r := newRig(t, done, fileWrite("a", "a"), fileWrite("b", "b"), done, shell("touch c"), done)
	includes(t, r.expect(0, "run", "Fix it"), "no files changed · not checked · ")
	includes(t, r.expect(0, "run", "--verify", "true", "Fix it"), "2 files changed · verified · ")
	failed := r.expect(4, "run", "--verify", "false", "--max-revisions", "0", "Go")
	includes(t, failed, "changes not known · verify failed")
}

// Each row writes a file of its own name, and none ends before both have.
func TestChangedByRowsAtOnce(t *testing.T) {
	t.Parallel()
	for _, worktree := range []bool{false, true} {
		t.Run(fmt.Sprint("worktree ", worktree), func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.write("rows.jsonl", `{"id": "a", "prompt": "a"}`+"\n"+`{"id": "b", "prompt": "b"}`)
			r.commitAll()

			r.serve(func(request *modeltest.Request) (modeltest.Turn, error) {
				name := request.Texts("user")[0]
				switch {
				case len(request.Texts("result")) > 0:
					return modeltest.Turn{Text: "Done."}, nil
				case name == "a":
					return shell("touch a"), nil
				default:
					return fileWrite(name, "x"), nil
				}
			})

			awaitBoth := "decide=cd " + t.TempDir() + "; touch $$; until [ $(ls | wc -l) -ge 2 ]; do sleep 0.05; done"
			inWorktree := fmt.Sprint("--worktree=", worktree)
			lines, err := r.command("batch", "--jobs", "2", inWorktree, "--hook", awaitBoth, "rows.jsonl").Output()
			must(t, err)
			for _, name := range []string{"a", "b"} {
				expectField(t, gjson.GetBytes(lines, `..#(id=="`+name+`")`), "changed", `["`+name+`"]`)
			}
		})
	}
}

func TestChangedAndUndoSpanAPause(t *testing.T) {
	t.Parallel()
	r := newRig(t,
		fileWrite("before", "x"), turnCalling("agent", `{"agent": "helper", "prompt": "Help."}`),
		shell("touch helped"), shell("echo x > approved"), modeltest.Turn{Text: "Helped."},
		fileWrite("after", "x"), modeltest.Turn{Text: "Done."})
	r.write("team.yaml", "agents: {helper: {description: Helps}}")
	r.commitAll()

	paused := r.resultOf(6, append([]string{"--profile", "team.yaml", "Go"}, pausing...)...)
	expectField(t, paused, "changed", `["before","helped"]`)
	r.write("meanwhile", "a person's")
	ended := resultAmong(r.expect(0, "approvals", "allow", r.waitingApproval(), "-o", "json"))
	expectField(t, ended, "changed", `["after","approved","before","helped"]`)

	r.expect(0, "undo")
	for _, name := range []string{"after", "approved", "before", "helped", "meanwhile"} {
		if r.exists(name) != (name == "meanwhile") {
			t.Errorf("after the undo, %s exists: %t", name, r.exists(name))
		}
	}
}

func TestReplayListsChangesOfAllTurns(t *testing.T) {
	t.Parallel()
	done := modeltest.Turn{Text: "Done."}
	r := newRig(t, fileWrite("b", "x"), done, fileWrite("a", "x"), done)
	r.expect(0, "run", "Go")
	session := r.resultOf(0, "-c", "Go on").Get("session").Str
	replayed := r.expect(0, "replay", session, "--cwd", t.TempDir(), "-o", "json")
	expectField(t, resultAmong(replayed), "changed", `["a","b"]`)
}

func TestTurnThatOnlyReadsTakesNoSnapshot(t *testing.T) {
	t.Parallel()
	r := newRig(t, shell("ls"), modeltest.Turn{Text: "Done."}, shell("touch x"), modeltest.Turn{Text: "Done."})
	r.commitAll()
	snapshots := filepath.Join(r.useDataFolder(), "snapshots")
	for _, want := range []bool{false, true} {
		r.expect(0, "run", "Go")
		if _, err := os.Stat(snapshots); (err == nil) != want {
			t.Errorf("there are snapshots: %t, want %t", err == nil, want)
		}
	}
}
