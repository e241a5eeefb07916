//go:build unix

package main

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// mixedRepoScript fills a workspace with files that undo could bring back, and some that it could not.
const mixedRepoScript = `set -e
git init -q -b main
printf '%s\n' '*.db' /data/ /dist/ /.venv/ /target/ node_modules __pycache__ >.gitignore
mkdir -p src/__pycache__ docs mixed data dist target node_modules/pkg/.husky empty
for f in a.txt b.txt src/main.py src/util.py docs/guide.md mixed/notes.md dist/kept.js; do echo $f >$f; done
ln -s data shortcut
git add . && git add -f dist/kept.js && git commit -qm first
echo more >>b.txt && git commit -qam second
echo uncommitted >>a.txt
for f in scratch.py app.db mixed/cache.db data/rows.csv; do echo $f >$f; done
touch src/__pycache__/main.pyc target/app node_modules/pkg/index.js node_modules/pkg/.husky/pre-commit
echo 'Signature: 8a477f597d28d172789f06886806bc55' >target/CACHEDIR.TAG`

// mixedRepo is a rig whose workspace is a git repository. Its workspace and home lie in its temp folder.
type mixedRepo struct {
	*rig
	temp string
}

func newMixedRepo(t *testing.T, turns ...modeltest.Turn) mixedRepo {
	p := mixedRepo{rig: newRig(t, turns...)}
	temp, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	p.temp = temp
	p.dir = filepath.Join(temp, "work")
	p.env = append(p.env, "TMPDIR="+temp, "HOME="+filepath.Join(temp, "home"))
	writeWithFolders(t, filepath.Join(temp, "home", "notes.txt"), "mine")
	writeWithFolders(t, filepath.Join(temp, "old", "log.txt"), "scratch")
	must(t, os.Mkdir(p.dir, 0o700))
	p.bash(mixedRepoScript)
	return p
}

// check requires that `policy check` gives each line a verdict.
func (p mixedRepo) check(verdict string, lines []string, flags ...string) {
	p.t.Helper()
	for _, line := range lines {
		args := append([]string{"policy", "check", "shell", shell(line).Calls[0].Args}, flags...)
		if got := p.expect(0, args...); !strings.HasPrefix(got, verdict+" ") {
			p.t.Errorf("%q: want %s, got %s", line, verdict, got)
		}
	}
}

// lastingFiles returns the content and mode of all in the workspace but .git and the caches.
func (p mixedRepo) lastingFiles() map[string]string {
	files := map[string]string{}
	must(p.t, filepath.WalkDir(p.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		switch entry.Name() {
		case ".git", "node_modules", "__pycache__", "target":
			return filepath.SkipDir
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		content, _ := os.ReadFile(path) // A folder has none.
		files[strings.TrimPrefix(path, p.dir)] = info.Mode().String() + " " + string(content)
		return nil
	}))
	return files
}

var undoableLines = []string{
	"rm a.txt scratch.py",
	"echo 1 > repro.py && rm repro.py",
	"rm -rf src docs/ empty",
	"rm -f *.txt src/*.py missing",
	"unlink shortcut",
	"rm -rf dist",
	"rm -rf node_modules target src/__pycache__",
	"cd docs && rm -rf *",
	"(cd data && ls); rm -rf docs",
	"mv a.txt c.txt && rm c.txt",
	"shred -u b.txt",
	"chmod -R go-r src",
	"find . -name '*.pyc' -delete",
	"find . -type d -name __pycache__ -exec rm -rf {} +",
	`find . -path ./mixed -prune -o \( -name '*.md' -o -name '*.py' \) -exec rm {} \;`,
	"find src docs -type f -print0 | xargs -0 rm -f",
	"ls *.txt | grep -v b | xargs rm",
	`for f in src/*.py; do rm "$f"; done`,
	"X=rm; $X -rf docs",
	`d=$(mktemp -d); trap 'rm -rf "$d"' EXIT; cd "$d"`,
	"rm -r $TMPDIR/old",
	"git checkout -- .",
	"git checkout HEAD~1 b.txt",
	"git restore a.txt",
	"git reset --hard HEAD~1",
	"git reset --hard && git clean -fd",
	"git rm -rf docs",
	"git stash && git stash drop",
}

func TestWhatIsDeletedUnaskedComesBack(t *testing.T) {
	t.Parallel()
	for _, line := range undoableLines {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			p := newMixedRepo(t, shell(line), modeltest.Turn{Text: "Done"})
			before := p.lastingFiles()
			p.check("allow", []string{line})

			result := resultIn(t, []byte(p.expect(0, "run", "-o", "json", "go")))
			if call := result.ToolCalls[0]; call.IsError {
				t.Fatal(call.Output)
			}
			p.expect(0, "undo")
			if after := p.lastingFiles(); !maps.Equal(before, after) {
				t.Errorf("before: %q\nafter: %q", before, after)
			}
		})
	}
}

func TestWhatCannotBeUndoneAsks(t *testing.T) {
	t.Parallel()
	p := newMixedRepo(t)
	p.bash(`git init -q vendor/lib && git init -q node_modules/linked && git init -q ../other && touch ../other/file
		truncate -s 51M large.bin && echo x >>a.txt && git stash -q`)

	p.check("ask", []string{
		"rm app.db", "rm a.txt data/rows.csv", "rm -rf mixed", "rm *.db", "rm large.bin", "shred app.db",
		"rm -rf .git", "rm -rf vendor", "rm -rf node_modules", "rm -rf .", "rm -rf ../work", "chmod -R 777 .",
		"rm -rf shortcut/", "rm shortcut/*", "rm -rf ~/notes.txt", "rm -rf ../other", "rm ../other/file",
		"rm -rf ~+/data", "rm -rf $TMPDIR", "rm -rf $TMPDIR/*",

		// The folder is not the one that the line starts in, or may not be.
		"cd data && rm rows.csv", "cd missing; rm -rf *", "cd gone && ls; rm *.db", "cd docs && cd - && rm app.db",
		`cd "$dir" && rm rows.csv`, "cd shortcut/../mixed && rm cache.db", "env -C data rm rows.csv",
		"for i in 1 2; do rm -f rows.csv; cd data; done", "trap 'rm rows.csv' EXIT; cd data",
		"cd gone || cd data && rm rows.csv", "! cd missing && rm *.db",

		// The line itself puts something precious in the way.
		"mv app.db x && rm x", "mv data $TMPDIR/x; rm -rf $TMPDIR/x", "mv app.db x.tmp; rm *.tmp",
		"ln -s data l && rm -rf l/", "ln -s data l; cd l && rm rows.csv", "mv shortcut l; rm l/rows.csv",
		"git add -f app.db && git reset --hard -q", "git stash -a && git stash drop",
		"rm .gitignore && git clean -f mixed", "shopt -s dotglob; rm -rf docs/*",

		// Variables, and lists of files.
		"X=rm; $X -rf data", `g="*.db"; rm $g`, `f=app\.db; rm "$f"`, `a="docs data"; rm -r $a`,
		`rm "$file"`, "rm $(cat list)", "d=docs; false || d=data; rm -rf $d",
		"false && d=docs; rm -rf ./$d", "d=docs; read d; rm -rf $d", "d=docs; f() { d=data; }; f; rm -rf $d",
		"d=docs; for i in 1 2; do rm -rf $d; d=data; done", `d=docs; sh -c 'rm -rf ./$d'`, "(d=docs); rm -rf ./$d",
		"if x; then d=docs; else rm -rf ./$d; fi", "for f in *.db; do rm $f; done", "HOME=data; rm ~/rows.csv",
		"find . -name '*.db' -delete", "find mixed -mtime +1 -delete", "find . -delete -name '*.pyc'",
		"find -L shortcut -delete", "find . -name data -exec rm -rf {} +", "find . -name app -exec rm {}.db ';'",
		"find . -path ./data -prune -o -name '*.csv' -delete", "find . -name '*.db' | xargs rm", "cat list | xargs rm",
		"ls | xargs rm", "echo a.txt | sed s/a.txt/app.db/ | xargs rm", "echo a.txt | xargs rm <list",

		"git clean -fdx", "git clean -fX", "git clean -ffd vendor", "git clean -f large.bin",
		"git --work-tree=data clean -f", "git -C ../other clean -f", "git stash drop", "git stash clear",
		"git branch -D old", "git push",
	})
	p.check("allow", []string{"git clean -fd vendor docs", "git clean -fdx docs target", "git checkout -- ."})
	includes(t, p.expect(0, "policy", "check", "shell", `{"command": "rm -r mixed"}`),
		"undo could not bring back mixed/cache.db", "--allow 'shell(rm -r mixed)'")
}

func TestRevertingAsksIfItWouldOverwriteAnIgnoredFile(t *testing.T) {
	t.Parallel()
	p := newMixedRepo(t)
	p.bash("git add -f app.db && git commit -qm added && git rm -q --cached app.db && git commit -qm removed")

	p.check("allow", []string{"git reset --hard"})
	p.check("ask", []string{"git reset --hard HEAD~1", "git checkout -f HEAD~1", "git restore -s HEAD~1 ."})

	p.bash("echo scratch.py >>.gitignore")
	p.check("allow", []string{"git clean -fd"})
	p.check("ask", []string{"git reset --hard && git clean -fd"})
}

func TestDeletingAsksWhereNothingIsRecorded(t *testing.T) {
	t.Parallel()
	done := modeltest.Turn{Text: "Done"}
	p := newMixedRepo(t, shell("rm -rf node_modules"), done, shell("rm a.txt"), done, shell("rm a.txt"), done)

	p.expect(4, "run", "--no-session", "go")
	p.expect(4, "run", "--ask", "shell(rm *)", "go")
	p.expect(4, "tools", "call", "shell", `{"command": "rm a.txt"}`)
	p.expect(0, "tools", "call", "shell", `{"command": "rm -r node_modules"}`)
	p.check("ask", []string{"rm a.txt", "rm -rf node_modules"}, "--no-session")
	p.check("allow", []string{"ls"}, "--no-session")
	p.check("ask", []string{"rm a.txt"}, "--permission-mode", "ask")
	p.check("allow", []string{"rm a.txt"}, "--sandbox", "none")

	must(t, os.RemoveAll(filepath.Join(p.dir, ".git")))
	p.check("ask", []string{"rm a.txt"})
	p.expect(4, "run", "go")
	if !p.exists("a.txt") {
		t.Error("a.txt is gone")
	}

	p.serveTurns(shell("echo 1 >repro.py"), shell("rm repro.py"), done)
	p.expect(0, "run", "go")
}

// deniedLines runs the replies in one turn, and returns the command lines that were denied.
func (p mixedRepo) deniedLines() string {
	p.t.Helper()
	out, _ := p.command("run", "-o", "json", "go").Output()
	result := resultIn(p.t, out)
	if result.Text != "Done" {
		p.t.Fatalf("the turn did not end: %s", out)
	}
	var lines []string
	for _, denied := range result.Denied {
		line, _ := strconv.Unquote(strings.TrimSuffix(strings.TrimPrefix(string(denied.Input), `{"command":`), "}"))
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}

func TestARunMayDeleteWhatItMade(t *testing.T) {
	t.Parallel()
	p := newMixedRepo(t,
		shell("git stash -q; git init -q $TMPDIR/clone"),
		shell("mkdir -p .venv/bin && touch .venv/bin/python data/out.csv new.db; echo x >>b.txt"),
		fileWrite("written.db", "x"),
		shell("mv src/util.py src/moved.py"),
		shell("rm -r .venv data/out.csv new.db written.db b.txt src/moved.py $TMPDIR/clone; git stash drop"),

		// These only look new.
		shell("mv app.db renamed.txt; mv mixed/cache.db $TMPDIR/; sed -i s/rows/cells/ data/rows.csv"),
		shell("rm renamed.txt"),
		shell("rm $TMPDIR/cache.db"),
		shell("rm data/rows.csv"),
		shell("cp target/CACHEDIR.TAG data"),
		shell("rm -r data"),
		modeltest.Turn{Text: "Done"},
	)
	if got, want := p.deniedLines(), "rm renamed.txt; rm $TMPDIR/cache.db; rm data/rows.csv; rm -r data"; got != want {
		t.Errorf("denied %q, want %q", got, want)
	}
	if p.exists(".venv") {
		t.Error(".venv is still there")
	}
}

func TestAFileThatAProgramRewroteIsNotTheRunsOwn(t *testing.T) {
	t.Parallel()
	rewrite := `python3 -c "import os, shutil; shutil.copy('data/rows.csv', 'x'); os.rename('x', 'data/rows.csv')"`
	p := newMixedRepo(t, shell(rewrite), shell("rm data/rows.csv"), modeltest.Turn{Text: "Done"})
	if got := p.deniedLines(); got != "rm data/rows.csv" {
		t.Errorf("denied %q", got)
	}
}

func TestADeletionWaitsForTheCommandsBeforeIt(t *testing.T) {
	t.Parallel()
	together := modeltest.Turn{Calls: append(shell("sleep 0.1; mv app.db x").Calls, shell("sleep 0.3; rm x").Calls...)}
	p := newMixedRepo(t, together, modeltest.Turn{Text: "Done"})
	if got := p.deniedLines(); got != "sleep 0.3; rm x" {
		t.Errorf("denied %q", got)
	}
}

func TestWhatTheUserWritesDuringARunIsKept(t *testing.T) {
	t.Parallel()
	p := newMixedRepo(t,
		shell("touch own.db"),
		shell("rm theirs.txt"), shell("rm b.txt"), shell("git checkout -- b.txt"), shell("rm own.db"),
		shell("rm a.txt"),
		modeltest.Turn{Text: "Done"},
	)
	p.serve(func(request *modeltest.Request) (modeltest.Turn, error) {
		if len(p.script.Requests()) == 1 {
			// Files are stamped by a clock that ticks every few milliseconds.
			const overATick = 30 * time.Millisecond
			time.Sleep(overATick)
			for _, name := range []string{"theirs.txt", "b.txt", "own.db"} {
				p.write(name, "the user's")
			}
			time.Sleep(overATick)
		}
		return p.script.Next(request)
	})

	if got, want := p.deniedLines(), "rm theirs.txt; rm b.txt; git checkout -- b.txt; rm own.db"; got != want {
		t.Errorf("denied %q, want %q", got, want)
	}
}

func TestALaterTurnMayDeleteWhatAnEarlierOneMade(t *testing.T) {
	t.Parallel()
	done := modeltest.Turn{Text: "Done"}
	p := newMixedRepo(t, shell("touch new.db"), done, shell("rm new.db"), done)

	client, err := os.ReadFile("../../examples/client.py")
	must(t, err)
	out, err := p.program("python3", "-c", string(client), "make it", "delete it").CombinedOutput()
	must(t, err)
	excludes(t, string(out), "rm new.db") // It would be shown in a question.
	if len(p.script.Requests()) != 4 || p.exists("new.db") {
		t.Errorf("new.db was not deleted in a second turn: %s", out)
	}
}

func TestEveryKindOfAgentDeletesAlike(t *testing.T) {
	t.Parallel()
	done := modeltest.Turn{Text: "Done"}
	work := []modeltest.Turn{shell("rm a.txt"), shell("rm app.db"), done}
	delegate := modeltest.Turn{Calls: []modeltest.Call{{Name: "agent", Args: `{"agent": "helper", "prompt": "go"}`}}}

	for name, c := range map[string]struct {
		args  []string
		turns []modeltest.Turn
	}{
		"sub-agent": {
			args:  []string{"run", "--profile", "team.yaml", "go"},
			turns: append(append([]modeltest.Turn{delegate}, work...), done),
		},
		"batch row": {args: []string{"batch", "rows.jsonl"}, turns: work},
		"flow step": {args: []string{"flow", "run", "flow.yaml"}, turns: work},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newMixedRepo(t, c.turns...)
			p.write("team.yaml", "agents: {helper: {description: Helps}}")
			p.write("rows.jsonl", `{"prompt": "go"}`)
			p.write("flow.yaml", "steps: [{id: only, prompt: go}]")

			out, _ := p.command(c.args...).CombinedOutput()
			if p.exists("a.txt") || !p.exists("app.db") {
				t.Errorf("want a.txt deleted and app.db kept: %s", out)
			}
		})
	}
}
