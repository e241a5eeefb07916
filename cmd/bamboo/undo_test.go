//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/modeltest"
)

const (
	gitIdentity = "export GIT_{AUTHOR,COMMITTER}_NAME=t GIT_{AUTHOR,COMMITTER}_EMAIL=t@test; set -e; "
	// describeTree prints the mode and content of all but git's own data.
	describeTree = `find . -name .git -prune -o -print | sort | while read -r f; do
		echo "$f $(ls -ld "$f" | cut -c1-10) $(test ! -f "$f" || cksum <"$f")"; done`
)

// undoStep is a reply, and what the user does while the model is working on it.
type undoStep struct {
	meanwhile string
	reply     modeltest.Turn
}

func (r *rig) outputOf(script string) string {
	r.t.Helper()
	out, err := r.program("bash", "-c", gitIdentity+script).CombinedOutput()
	if err != nil {
		r.t.Errorf("%s: %v: %s", script, err, out)
	}
	return string(out)
}

// runSteps runs a turn, which ends with an answer after the steps, and returns its result.
func (r *rig) runSteps(steps []undoStep, flags ...string) gjson.Result {
	r.t.Helper()
	var served atomic.Int32
	r.serve(func(*modeltest.Request) (modeltest.Turn, error) {
		var step undoStep
		if i := int(served.Add(1)) - 1; i < len(steps) {
			step = steps[i]
		}
		r.outputOf(step.meanwhile)
		if len(step.reply.Calls) == 0 {
			step.reply.Text = "Done."
		}
		return step.reply, nil
	})
	return r.resultOf(0, append(flags, "--sandbox", "none", "--allow", "shell", "Go")...)
}

func (r *rig) runLine(line string) gjson.Result {
	r.t.Helper()
	result := r.runSteps([]undoStep{{reply: shell(gitIdentity + line)}})
	if result.Get("tool_calls.0.is_error").Bool() {
		r.t.Fatal(result.Get("tool_calls.0.output").Str)
	}
	return result
}

func (r *rig) undoReport(code int, flags ...string) gjson.Result {
	r.t.Helper()
	return gjson.Parse(r.expect(code, append([]string{"undo", "-o", "json"}, flags...)...))
}

func (r *rig) expectOutput(script, want string) {
	r.t.Helper()
	if got := r.outputOf(script); got != want {
		r.t.Errorf("%s prints\n%s\nwant\n%s", script, got, want)
	}
}

func newUndoRig(t *testing.T) *rig {
	t.Parallel()
	r := newRig(t)
	r.outputOf(`git init -q -b main; printf '*.log\n/vendor/\n/data/\n' >.gitignore
		for f in a b c d; do echo $f >$f; done; git add .; git commit -qm first`)
	return r
}

func TestUndoSparesWhatTheUserDidBetweenCalls(t *testing.T) {
	r := newUndoRig(t)
	result := r.runSteps([]undoStep{
		{reply: shell("echo turn >>a; mkdir made; touch made/file")},
		{meanwhile: "echo user >>b; rm c; echo user >new; echo user >>d", reply: shell("echo turn >>d; rm new")},
		{meanwhile: "echo user >made/mine", reply: fileWrite("written", "turn")},
		{meanwhile: "echo user >last"},
	})
	expectField(t, result, "changed", `["a","d","made/file","new","written"]`)

	includes(t, r.expect(0, "undo"), "leave b (changed while none", "leave c (deleted while none", "a as it was: ")
	r.expectOutput("grep -r . [a-z]*", "a:a\nb:b\nb:user\nd:d\nd:user\nlast:user\nmade/mine:user\nnew:user\n")
}

func TestUndoPointsToEarlierSessions(t *testing.T) {
	const nothing = "there is nothing to undo\n"
	r := newUndoRig(t)
	first := r.runSteps(nil).Get("session").Str
	r.expectOutput("bamboo undo", nothing)

	writer := r.runLine("echo turn >>a").Get("session").Str
	r.runSteps(nil)
	includes(t, r.expect(0, "undo"), nothing, "`bamboo undo ID`", "`bamboo sessions list --here`")
	r.expectOutput("bamboo undo 2>/dev/null", nothing)
	r.expectOutput("bamboo undo "+first, nothing)

	r.expect(0, "undo", writer)
	r.expectOutput("cat a", "a\n")
}

// Build output would swamp the list, so writes to ignored files are left out. A deletion cannot be undone, and is told.
func TestChangedListsAnIgnoredPathThatACommandDeleted(t *testing.T) {
	r := newUndoRig(t)
	r.outputOf("mkdir data vendor; touch gone.log kept.log data/gone data/kept vendor/lib")
	result := r.runLine("rm -r gone.log data/gone vendor; echo x | tee kept.log new.log")
	expectField(t, result, "changed", `["gone.log","vendor"]`)
}

func TestUndoOfAFileThatBothChanged(t *testing.T) {
	r := newUndoRig(t)
	r.runSteps([]undoStep{
		{reply: shell("echo turn >>a; echo turn >>b")},
		{meanwhile: "echo user >>a; echo user >>b", reply: shell("echo again >>b")},
	})
	expectField(t, r.undoReport(4), "conflicts", `["a"]`)

	report := r.undoReport(0, "--force")
	r.expectOutput("cat a b", "a\nturn\nuser\nb\nturn\nuser\n")
	r.expectOutput(report.Get(`left.#(kind=="earlier").command`).Str+"; cat b", "b\n")
}

func TestUndoWithABackgroundJob(t *testing.T) {
	r := newUndoRig(t)
	const line = "until [ -e go.log ]; do sleep 0.05; done; echo job >b"
	job := turnCalling("shell", `{"command": "`+line+`", "background": true}`)
	result := r.runSteps([]undoStep{
		{reply: job},
		{reply: fileWrite("mine", "turn")},
		{meanwhile: "echo user >>a; touch go.log; until grep -q job b; do sleep 0.05; done"},
	})
	expectField(t, result, "changed", "null")

	report := r.undoReport(0)
	expectField(t, report, "files.#.path", `["mine"]`)
	expectField(t, report, `left.#(kind=="job")#.path`, `["a","b"]`)
	r.expectOutput(report.Get(`left.#(path=="b").command`).Str+"; cat a b", "a\nuser\nb\n")
}

func TestUndoCoversWhatHooksDoToTheTurnsWork(t *testing.T) {
	r := newUndoRig(t)
	result := r.runSteps([]undoStep{{reply: fileWrite("new", "turn\n")}},
		"--hook", "postToolUse=echo generated >b", "--hook", "decide=echo formatted >>new; echo seen >audit")
	expectField(t, result, "changed", `["new"]`)
	r.expect(0, "undo")
	r.expectOutput("git status --short", "?? audit\n")
}

func TestUndoAfterAKillBetweenCalls(t *testing.T) {
	r := newUndoRig(t)
	var served atomic.Int32
	r.serve(func(*modeltest.Request) (modeltest.Turn, error) {
		switch served.Add(1) {
		case 1:
			return shell("echo turn >>a"), nil
		case 2:
			r.outputOf("echo user >>b")
			return shell("echo turn >>b"), nil
		}
		r.outputOf("echo user >>c; echo waits >waiting.log")
		<-t.Context().Done()
		return modeltest.Turn{Text: "Too late."}, nil
	})
	run := r.start("run", "Go")
	r.await("waiting.log")
	must(t, run.Process.Kill())
	_ = run.Wait()
	r.outputOf("echo user >>d")

	expectField(t, r.undoReport(4), "files.#.path", `["a","b"]`)
	r.expect(0, "undo", "--force")
	r.expectOutput("cat a b c d", "a\nb\nuser\nc\nuser\nd\nuser\n")
}

func TestUndoInNestedRepositories(t *testing.T) {
	const makeRepository = `repo() { git init -q $1; (cd $1; echo '*.tmp' >.gitignore; echo x | tee f g.log forced.tmp
		git add -f .; git commit -qm first); }; `
	cases := []struct{ name, setUp, folder string }{
		{name: "nested", setUp: "repo lib", folder: "lib"},
		{name: "ignored", setUp: "repo vendor", folder: "vendor"},
		{name: "in an ignored folder", setUp: "repo vendor/x/lib", folder: "vendor/x/lib"},
		{name: "in no repository", setUp: "rm -rf .git; repo src/lib", folder: "src/lib"},
		{
			name:   "a submodule",
			setUp:  "repo data; git -c protocol.file.allow=always submodule add -q ./data lib",
			folder: "lib",
		},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			r := newUndoRig(t)
			r.outputOf(makeRepository + c.setUp)
			before := r.outputOf(describeTree)
			line := "cd " + c.folder + "; rm f; echo y | tee g.log forced.tmp own.tmp; git tag v1"
			r.runSteps([]undoStep{
				{reply: fileWrite(c.folder+"/dir/new.log", "turn")},
				{reply: shell(line)},
			})

			report := r.undoReport(0)
			expectField(t, report, "left.#.path", fmt.Sprintf(`["%s/own.tmp","%[1]s"]`, c.folder))
			r.expectOutput("rm "+c.folder+"/own.tmp; "+describeTree, before)
			r.expectOutput(report.Get("left.1.command").Str+"; git -C "+c.folder+" tag", "")
		})
	}
}

func TestUndoOfRepositoriesThatComeAndGo(t *testing.T) {
	r := newUndoRig(t)
	r.outputOf("git clone -q . old; git clone -q . gone")
	r.runLine("git clone -q . cloned; mv old moved; rm -rf gone")

	report := r.undoReport(0)
	expectField(t, report, `left.#(kind=="repository")#.path`, `["gone/.git","old/.git","cloned/.git"]`)
	r.outputOf(report.Get(`left.#(path=="old/.git").command`).Str)
	r.expectOutput("git -C old status --short; ls -A cloned; cat gone/a", ".git\na\n")
}

func TestUndoSaysHowToTakeBackWhatGitDid(t *testing.T) {
	const describeGit = "git symbolic-ref HEAD; git show-ref; git ls-files --stage; git status --short"
	for _, line := range []string{
		"git mv a 'an a'",
		"echo x >new; git add .; git commit -qm second",
		"git checkout -qb topic; git commit -qam second; git tag v2",
		"git branch -D old; git tag -d v1",
		"git checkout -q --detach",
	} {
		t.Run(line, func(t *testing.T) {
			r := newUndoRig(t)
			r.outputOf("git branch old; git tag v1; echo staged >>b; git add b; echo unstaged >>b")
			before := r.outputOf(describeGit)
			r.runLine(line)

			for printed := range strings.SplitSeq(r.expect(0, "undo"), "\n") {
				if command, ok := strings.CutPrefix(printed, "  to take it back: "); ok {
					r.outputOf(command)
				}
			}
			r.expectOutput(describeGit, before)
		})
	}
}

func TestUndoInAnIgnoredFolderWithATrackedFile(t *testing.T) {
	r := newUndoRig(t)
	r.outputOf("mkdir data; echo x >data/tracked; git add -f data/tracked")
	expectField(t, r.runLine("echo y | tee data/tracked data/built"), "changed", `["data/tracked"]`)
	expectField(t, r.undoReport(0), "left.#.path", `["data/built"]`)
	r.expectOutput("cat data/tracked data/built", "x\ny\n")
}

func TestUndoSaysWhatItDidNotStore(t *testing.T) {
	r := newUndoRig(t)
	r.outputOf("mkdir -p data/deep vendor; touch x.log same.log data/deep/rows vendor/same; truncate -s 51M large")
	r.runLine("echo x | tee x.log data/deep/rows; echo x >>large; truncate -s 51M a")

	report := r.undoReport(0)
	expectField(t, report, "left.#.path", `["a","large","x.log","data"]`)
	includes(t, report.Get("left.3.message").Str, "deep/rows")
	r.expectOutput(report.Get("left.0.command").Str+"; cat a", "a\n")
}

// A limit on file size stands in for the full disk. It lets small files be restored, and no record be written.
func TestUndoWithAFullDataDisk(t *testing.T) {
	r := newUndoRig(t)
	r.runSteps([]undoStep{{reply: shell("echo turn >>a; touch new # " + strings.Repeat("x", 5000))}})
	includes(t, r.outputOf("trap '' XFSZ; ulimit -f 1; bamboo undo | cat"), "the session does not know")
	r.expectOutput("git status --short", "")
	expectField(t, r.undoReport(0), "files", "[]")
	includes(t, r.expect(0, "undo"), "nothing to undo")
}

func TestUndoGoesOnFromAnUndoThatWasKilled(t *testing.T) {
	r := newUndoRig(t)
	t.Cleanup(func() { _ = os.Chmod(filepath.Join(r.dir, "locked"), 0o700) })
	r.outputOf("mkdir locked open; touch locked/f open/f; chmod 555 locked; chmod 777 open")
	before := r.outputOf(describeTree)
	r.runLine("chmod 755 locked; rm -r locked open; rm a; mkdir a new; touch new/f; chmod 555 new")
	r.outputOf("mkdir -m 700 open; rmdir a") // An undo that is killed can leave these.
	r.expect(0, "undo")
	r.expectOutput(describeTree, before)
}
