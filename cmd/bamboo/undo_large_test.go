//go:build unix

package main

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// describeLargeTree is describeTree in a few processes.
const describeLargeTree = `find . -name .git -prune -o -type f -print0 | sort -z | xargs -0 cksum | cksum
	find . -name .git -prune -o -type f -perm -100 -print -o -type l -print | sort`

// largeRig is a repository with enough files for a snapshot to leave them unread.
type largeRig struct {
	*rig
	data string
	// original describes its tree before any turn.
	original string
}

// newLargeRig runs setUp before the first commit, and afterCommit after it.
func newLargeRig(t *testing.T, initFlags, setUp, afterCommit string) *largeRig {
	t.Parallel()
	r := &largeRig{rig: newRig(t)}
	r.data = r.useDataFolder()
	r.outputOf(`git init -q -b main ` + initFlags + `; git config gc.auto 0
		mkdir many; (cd many; for i in $(seq 2400); do echo "filler" >$i; done)
		for f in a b c d; do printf 'one %s\ntwo\n' $f >$f; done
		` + setUp + `
		git add .; git commit -qm first
		` + afterCommit)
	r.original = r.outputOf(describeLargeTree)
	time.Sleep(200 * time.Millisecond) // A file that is any younger is copied at once.
	return r
}

func (r *largeRig) expectRestored() {
	r.t.Helper()
	r.expectOutput(describeLargeTree, r.original)
}

func (r *largeRig) filesStoredIn(folder string) int {
	count := 0
	top := filepath.Join(r.data, "snapshots", folder)
	_ = filepath.WalkDir(top, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			count++
		}
		return nil
	})
	return count
}

// hasCopiedFiller reports whether the store has a copy of its own of what the many files hold.
func (r *largeRig) hasCopiedFiller() bool {
	ref := fmt.Sprintf("%x", sha256.Sum256([]byte("filler\n")))
	_, err := os.Stat(filepath.Join(r.data, "snapshots", "objects", ref[:2], ref))
	return err == nil
}

// misleadingFilters leaves git with other bytes than the files have, and with nothing that says so any more.
const misleadingFilters = `
	git config filter.upper.clean 'tr a-z A-Z'
	printf 'upper filter=upper\ncrlf text\nident ident\n' >.git/info/attributes
	echo 'lower case' >upper; printf 'one\r\ntwo\n' >crlf; echo '$Id: kept $' >ident
	ln -s a link; ln b twin; chmod +x c`

const changeAll = `for f in a b c d upper crlf ident untracked many/7; do echo turn >>$f; done; rm -r many/1? link; `

// objectOf prints the path of a file's loose object, and makes that writable.
const objectOf = `object() { f=.git/objects/$(git rev-parse HEAD:$1 | sed 's|..|&/|'); chmod +w $f; echo $f; }; object`

func TestUndoInALargeRepositoryIsExactWhateverHappensToGit(t *testing.T) {
	const dirty = `rm .git/info/attributes; echo mine >untracked; ` +
		`git update-index --assume-unchanged d; echo mine >>d; `
	const borrow = `mv .git/objects .git/other; mkdir -p .git/objects/info
		echo ../other >.git/objects/info/alternates`
	const rewrite = `git checkout -q --orphan new; git rm -qrf --cached .; git commit -q --allow-empty -m new
		git branch -qD main; git reflog expire --expire=now --all; git gc -q --prune=now`
	for name, c := range map[string]struct{ initFlags, afterCommit, line string }{
		"loose, then deleted":     {line: changeAll + "rm -rf .git"},
		"packed, then pruned":     {afterCommit: "git gc -q", line: changeAll + rewrite},
		"SHA-256, then deleted":   {initFlags: "--object-format=sha256", line: "rm -rf .git; " + changeAll},
		"borrowed, then deleted":  {afterCommit: borrow, line: changeAll + "rm -rf .git"},
		"made unreadable":         {line: changeAll + "find .git -type f -exec chmod 0 {} +"},
		"an object empty already": {afterCommit: `: >"$(` + objectOf + ` a)"`, line: changeAll},
		"objects gone already":    {afterCommit: "rm -rf .git/objects/??", line: changeAll},
	} {
		t.Run(name, func(t *testing.T) {
			r := newLargeRig(t, c.initFlags, misleadingFilters, dirty+c.afterCommit)
			r.runLine(c.line)
			if !r.hasCopiedFiller() {
				t.Error("the store lacks what the deleted files held")
			}
			same(t, "the links to git's objects after the turn", r.filesStoredIn("pins"), 0)
			r.expect(0, "undo")
			r.expectRestored()
		})
	}
}

func TestALargeRepositoryIsNotCopied(t *testing.T) {
	r := newLargeRig(t, "", misleadingFilters, "")
	edit := turnCalling("file_edit", `{"file_path": "upper", "old_string": "lower", "new_string": "other"}`)
	for _, reply := range []modeltest.Turn{
		edit,
		shell("echo turn >>crlf; sed -i s/one/1/ ident a; mv c moved; echo turn >link"),
		shell("echo turn >>twin"),
		shell("perl -pi -e s/one/1/ crlf d"),
		edit,
	} {
		r.runSteps([]undoStep{{reply: reply}})
		if r.outputOf(describeLargeTree) == r.original {
			t.Fatalf("%v has changed nothing", reply.Calls)
		}
		r.expect(0, "undo")
		r.outputOf("ln -f b twin") // Undo puts back content, and not which names are one file.
		r.expectRestored()
	}
	same(t, "whether an untouched file was copied", r.hasCopiedFiller(), false)
}

func TestUndoInALargeRepositorySparesTheUsersWork(t *testing.T) {
	r := newLargeRig(t, "", "", "")
	result := r.runSteps([]undoStep{
		{reply: fileWrite("new", "turn")},
		{meanwhile: "echo user >>a; echo user >>b", reply: shell("echo turn >>b")},
		{meanwhile: "echo user >>c", reply: shell("touch many/3; git rm -q d; bash -c 'echo turn >>c'")},
	}, "--hook", "postToolUse=test -e many/1 && rm many/1 || true")
	expectField(t, result, "changed", `["b","c","d","new"]`)

	report := r.undoReport(0)
	expectField(t, report, `left.#(kind=="index").message`, `"git's index changed for d"`)
	r.expectOutput(report.Get(`left.#(kind=="index").command`).Str+"; git status --short; tail -qn1 a b c",
		" M a\n M b\n M c\nuser\nuser\nuser\n")
}

func TestUndoAfterAKillInALargeRepository(t *testing.T) {
	r := newLargeRig(t, "", misleadingFilters, "git gc -q; echo mine >untracked")
	r.serveTurns(shell("echo early >>a"), shell(changeAll+"rm -rf .git/objects/*; echo x >.git/done; sleep 600"))
	killed := r.start("run", "--sandbox", "none", "--permission-mode", "full", "Go")
	r.await(".git/done")
	must(t, killed.Process.Kill())
	_ = killed.Wait()
	session := r.outputAsJSON(0, "sessions", "list").Get("0.id").Str

	// A later turn shows where the killed one ended, and the sweep after another session leaves what both need.
	r.serveTurns(fileWrite("later", "turn"), finalAnswer)
	r.expect(0, "run", "--resume", session, "Go on")
	elsewhere := fileWrite(filepath.Join(t.TempDir(), "x"), "x")
	other := r.runSteps([]undoStep{{reply: elsewhere}}, "--permission-mode", "full")
	r.expect(0, "sessions", "rm", other.Get("session").Str)

	r.expect(0, "undo", session)
	r.expect(0, "undo", session, "--force")
	r.expectRestored()
	r.expect(0, "sessions", "rm", session)
	same(t, "the links to git's objects after the session", r.filesStoredIn("pins"), 0)
}

func TestALargeRepositoryIsCopiedIfGitCannotBeAsked(t *testing.T) {
	r := newLargeRig(t, "", "", "")
	broken := t.TempDir()
	must(t, os.WriteFile(filepath.Join(broken, "git"), []byte("#!/bin/sh\nexit 1\n"), 0o700))
	r.env = append(r.env, "PATH="+broken+string(filepath.ListSeparator)+os.Getenv("PATH"))

	r.runLine("perl -pi -e s/one/1/ a b")
	same(t, "whether an untouched file was copied", r.hasCopiedFiller(), true)
	r.expect(0, "undo")
	r.expectRestored()
}

func TestDeletingUnreadFilesNeedsNoApproval(t *testing.T) {
	r := newLargeRig(t, "", "", "echo mine >untracked")
	r.serveTurns(shell("rm untracked"), shell("rm -r many"), finalAnswer)
	expectField(t, r.resultOf(0, "Go"), "denied", "[]")
	same(t, "whether the files are still there", r.exists("many") || r.exists("untracked"), false)
	r.expect(0, "undo")
	r.expectRestored()
}

func TestUndoOfALargeFile(t *testing.T) {
	r := newUndoRig(t)
	r.write("large", strings.Repeat("0123456789\n", 300_000))
	original := r.outputOf(describeTree)
	time.Sleep(200 * time.Millisecond)

	r.runLine("perl -pi -e s/0/o/ large")
	includes(t, r.expect(0, "undo", "--dry-run"), "[3.3 MB of data, ")
	r.expect(0, "undo")
	r.expectOutput(describeTree, original)
}

func TestWhatWasReadAheadIsNotTrustedOnceItHasChanged(t *testing.T) {
	r := newLargeRig(t, "", "", "")
	r.runSteps([]undoStep{{
		meanwhile: "sleep 1; printf 'ONE a\ntwo\n' >a; sleep 0.2",
		reply:     shell("perl -pi -e s/two/2/ a b"),
	}})
	r.expect(0, "undo")
	r.expectOutput("git status --short; cat a", " M a\nONE a\ntwo\n")
}

func TestOneDamagedObjectCostsOnlyItsOwnFile(t *testing.T) {
	r := newLargeRig(t, "", "", `truncate -s 12 "$(`+objectOf+` b)"`)
	r.runLine("perl -pi -e s/one/1/ a b c")
	expectField(t, r.undoReport(0), "kept", `["b"]`)
	r.expectOutput("head -qn1 a b c", "one a\n1 b\none c\n")
}

func TestUndoFetchesWhatTheTurnHadNoRoomFor(t *testing.T) {
	r := newLargeRig(t, "", "head -c 3000000 /dev/urandom >big", "")
	r.serveTurns(shell("rm -r big many .git"), finalAnswer)
	r.outputOf("ulimit -f 1000; bamboo run --permission-mode full Go")
	same(t, "whether the file is still there", r.exists("big"), false)
	r.expect(0, "undo")
	r.expectRestored()
}

func TestCtrlCDoesNotEndTheFetchingOfFiles(t *testing.T) {
	r := newLargeRig(t, "", "", "")
	// This git sends the signal that the terminal would, to all of bamboo's group, as it is about to fetch.
	git, err := exec.LookPath("git")
	must(t, err)
	bin := t.TempDir()
	script := "#!/bin/bash\ncase \"$*\" in *--batch=*) kill -INT -- -$PPID; sleep 0.1;; esac\nexec " + git + ` "$@"`
	must(t, os.WriteFile(filepath.Join(bin, "git"), []byte(script), 0o700))
	r.serveTurns(shell("rm -r many"), modeltest.Turn{Stall: true})

	run := r.command("run", "Go")
	run.Env = append(slices.Clone(run.Env), "PATH="+bin+string(filepath.ListSeparator)+os.Getenv("PATH"))
	run.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	must(t, run.Start())
	same(t, "the exit code", awaitExitCode(run), 130)
	same(t, "whether the store has the deleted files' content", r.hasCopiedFiller(), true)
	r.expect(0, "undo")
	r.expectRestored()
}

func TestUndoOfAKilledTurnSparesALaterEditOfAnUnreadFile(t *testing.T) {
	r := newUndoRig(t)
	r.write("large", strings.Repeat("0123456789\n", 200_000))
	r.serveTurns(shell("echo turn >>large; echo x >done.log; sleep 600"))
	killed := r.start("run", "Go")
	r.await("done.log")
	must(t, killed.Process.Kill())
	_ = killed.Wait()

	r.runSteps([]undoStep{{meanwhile: "sleep 0.2", reply: fileWrite("later", "turn")}}, "--continue")
	r.outputOf("echo user >>large")
	r.expect(0, "undo")
	expectField(t, r.undoReport(0, "--force"), "conflicts", `["large"]`)
	r.expectOutput("tail -n2 large", "turn\nuser\n")
}

func TestAHooksCommitIsListedInALargeRepository(t *testing.T) {
	r := newLargeRig(t, "", "", "")
	r.runSteps([]undoStep{{reply: shell("echo turn >>a")}}, "--hook", "postToolUse=git commit -qam auto")
	expectField(t, r.undoReport(0), "left.#.kind", `["ref","index"]`)
}
