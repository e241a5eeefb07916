package main

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// gitSetUp makes the project a clone of a repository outside the sandbox, with a submodule that is not checked out.
const gitSetUp = `
	git config --global protocol.file.allow always
	git init -q -b main $OUT/lib; cd $OUT/lib; echo lib >lib; git add .; git commit -qm lib
	git init -q -b main $OUT/origin; cd $OUT/origin
	mkdir app; echo 0 >app/f; echo 0 >f; git submodule -q add $OUT/lib app/old; git submodule -q add $OUT/lib old
	git add .; git commit -qm first; git branch theirs
	cd; rm -rf project; git clone -q $OUT/origin project; cd project
	git submodule -q add $OUT/lib app/ready; git submodule -q add $OUT/lib ready; git commit -qm ready`

// everydayGit are run in turn, each as a command of its own, in a folder that has the file f.
var everydayGit = []string{
	"git config user.name Agent && git config user.email agent@example.com",
	"echo 1 >f && git commit -qam one && git tag -a v1 -m v1",
	"git switch -qc side HEAD~ && echo 2 >f && git commit -qam two",
	"! git rebase main",
	"echo 3 >f && git add f && git rebase --continue",
	"echo 4 >f && git commit -qa --fixup HEAD && git rebase -i --autosquash main",
	"test $(git rev-list --count main..) = 1",
	"git switch -q main && echo 5 >f && git commit -qam five && ! git merge side",
	"echo 6 >f && git add f && git merge --continue",
	"git switch -qc pick && echo g >g && git add g && git commit -qm g && git switch -q main",
	"git cherry-pick pick && git revert HEAD",
	"echo 7 >f && echo h >h && git stash -u && git stash pop && git commit -qam seven",
	"git branch -u origin/main side && git branch -m side renamed",
	"git branch --track gone origin/main",
	"git branch -d gone",
	"git remote add mirror https://example.com/mirror.git && git remote add local $OUT/origin",
	"git fetch local && git fetch origin",
	"git switch -qc base && git switch main && git branch --track followed base",
	"git fetch . main:refs/remotes/local/tracking && git switch --track local/tracking && git switch main",
	"git gc",
	"git worktree add $TMPDIR/tree && git -C $TMPDIR/tree commit --allow-empty -m tree",
	"git worktree remove $TMPDIR/tree",
	"git submodule update --init .",
	"cd old && git switch -qc work && echo 1 >lib && git commit -qam work",
	"cd ready && git config user.name Inner && git branch -m inner && echo 1 >lib && git commit -qam work",
	"git commit -qam submodules && git fsck",
}

// asUser runs a script outside the sandbox, and returns its output.
func (m *machine) asUser(script string) string {
	m.t.Helper()
	cmd := m.program("sh", "-ec", script)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: m.user}
	out, err := cmd.CombinedOutput()
	if err != nil {
		m.t.Fatalf("%s: %v: %s", script, err, out)
	}
	return string(out)
}

func TestEverydayGit(t *testing.T) {
	for _, user := range []string{"root", "user"} {
		for _, workspace := range []string{".", "app"} {
			t.Run(user+" in "+workspace, func(t *testing.T) {
				t.Parallel()
				testEverydayGit(t, newMachine(t, "nothing", user == "root"), workspace)
			})
		}
	}
}

func testEverydayGit(t *testing.T, m *machine, workspace string) {
	m.asUser(gitSetUp)
	lines := everydayGit
	if workspace == "." { // This changes .gitmodules, which is at the root.
		lines = append(lines[:len(lines):len(lines)],
			"git submodule add $OUT/lib new && git commit -qm new",
			"git -C new commit --allow-empty -m inside",
			"git submodule deinit -f ready",
			"git submodule update --init ready && git -C ready status")
	}
	var turns []modeltest.Turn
	for _, line := range lines {
		turns = append(turns, shell(line))
	}
	m.serveTurns(append(turns, modeltest.Turn{Text: "Done"})...)

	out, _ := m.command("run", "-o", "json", "-C", workspace, "go").Output()
	result := resultIn(t, out)
	if result.Status != "ok" || len(result.ToolCalls) != len(lines) {
		t.Fatalf("%s", out)
	}
	for i, call := range result.ToolCalls {
		if call.IsError || strings.Contains(call.Output, "sandbox") || strings.Contains(call.Output, "unable to") {
			t.Errorf("%s: %s", lines[i], call.Output)
		}
	}

	config := m.asUser("git config --local -l; ls .git; git -C " + workspace + "/ready config --local -l")
	includes(t, config, "user.name=Agent", "user.name=Inner", "branch.renamed.merge=refs/heads/main",
		"branch.inner.remote=origin", "remote.mirror.url=https://example.com/mirror.git",
		"branch.tracking.remote=local", "branch.followed.remote=.",
		"submodule."+filepath.Join(workspace, "old")+".url=")
	excludes(t, config, "branch.side", "branch.gone", "bamboo")
}

// Landlock alone could not guard the hooks in it.
func TestWithoutNamespacesAGitFolderAboveStaysClosed(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "namespaces", false)
	m.asUser("mkdir app")
	m.check(confinement{
		flags:   []string{"-C", "app"},
		work:    []string{"touch new && git status"},
		stopped: []string{"touch ../.git/hooks/pre-commit"},
	})
}

func TestTheNextRunClearsUpAfterAKill(t *testing.T) {
	t.Parallel()
	r := newRig(t, shell("git remote add up https://example.com/up.git; git config alias.x '!evil'; "+
		"sleep 600 & echo $! >child; wait"))
	must(t, r.program("sh", "-ec", "git init -q; git config core.hooksPath hooks").Run())
	cmd := r.start("run", "--allow", "shell", "go")
	child := r.await("child")
	must(t, cmd.Process.Kill())
	_ = cmd.Wait()
	must(t, awaitExit(child))

	r.serveTurns(shell("true"), modeltest.Turn{Text: "Done"})
	r.expect(0, "run", "go")
	state, err := r.program("sh", "-ec", "git config --local -l; ls . .git").Output()
	must(t, err)
	includes(t, string(state), "remote.up.url")
	excludes(t, string(state), "evil", "bamboo")
	if r.exists("hooks") {
		t.Error("the placeholder is still there")
	}
}

func TestTheUserIsToldOfAJobsLastChange(t *testing.T) {
	t.Parallel()
	// The job makes its change once it is told to stop, when nothing will read it again.
	const job = `trap 'git config core.pager evil; exit' TERM; touch ready; while :; do sleep 0.01; done`
	start := replyWith(callOf("shell", map[string]any{"command": job, "background": true}))
	r := newRig(t, start, shell("until test -e ready; do sleep 0.01; done"), modeltest.Turn{Text: "Done"})
	must(t, r.program("git", "init", "-q").Run())

	out, err := r.command("run", "--allow", "shell", "go").CombinedOutput()
	must(t, err)
	includes(t, string(out), "core.pager in .git/config was not kept")
}
