package sandbox

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/proc"
)

// gitProject is a repository in a home folder of its own, with a sandbox around it.
type gitProject struct {
	t       *testing.T
	dir     string
	temp    string
	sandbox *Sandbox
}

// newGitProject runs a script in a new repository, which has one commit and the remote origin.
func newGitProject(t *testing.T, script string) *gitProject {
	home := paths.Real("", t.TempDir())
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	p := &gitProject{t: t, dir: home, temp: paths.Real("", t.TempDir())}
	t.Setenv("TMPDIR", p.temp)
	p.outside(`
		git config --global user.name Test
		git config --global user.email test@example.com
		git config --global protocol.file.allow always
		git init -q -b main lib && git -C lib commit -q --allow-empty -m lib
		git init -q -b main project && cd project
		git remote add origin https://example.com/project.git
		echo one >file && git add . && git commit -qm one
		` + script)
	p.dir = home + "/project"
	p.sandbox = p.newSandbox(Spec{})
	return p
}

func (p *gitProject) newSandbox(spec Spec) *Sandbox {
	if spec.Workspaces == nil {
		spec.Workspaces = []string{p.dir}
	}
	sandbox := New(spec)
	p.t.Cleanup(sandbox.Close)
	return sandbox
}

// outside runs a script as the user would, and returns its output.
func (p *gitProject) outside(script string) string {
	p.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = p.dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v: %s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// start starts a script in the sandbox. The function waits for it, and returns its exit code and output.
func (p *gitProject) start(script string) func() (int, string) {
	p.t.Helper()
	output, pipe, err := os.Pipe()
	if err != nil {
		p.t.Fatal(err)
	}
	defer pipe.Close()
	command := proc.Command{Argv: []string{"/bin/sh", "-ec", script}, Dir: p.sandbox.Workspaces[0], Env: os.Environ()}
	process, err := p.sandbox.Start(command, proc.Files{nil, pipe, pipe})
	if err != nil {
		p.t.Fatal(err)
	}
	return func() (int, string) {
		defer output.Close()
		printed, _ := io.ReadAll(output)
		return process.Wait(), string(printed)
	}
}

// works runs a script that must succeed in the sandbox, and returns the notes.
func (p *gitProject) works(script string) string {
	p.t.Helper()
	code, output := p.start(script)()
	if code != 0 {
		p.t.Fatalf("%s: exit code %d: %s", script, code, output)
	}
	return strings.Join(p.sandbox.Settle(output), "\n")
}

// stopped runs lines that the kernel must each refuse.
func (p *gitProject) stopped(lines ...string) {
	p.t.Helper()
	for _, line := range lines {
		code, output := p.start(line)()
		if code == 0 || !strings.Contains(output, "Read-only") && !strings.Contains(output, "busy") {
			p.t.Errorf("%s: exit code %d: %s", line, code, output)
		}
	}
}

func (p *gitProject) expect(got string, wants ...string) {
	p.t.Helper()
	if len(wants) == 0 && got != "" {
		p.t.Errorf("got %q, want nothing", got)
	}
	for _, want := range wants {
		if !strings.Contains(got, want) {
			p.t.Errorf("no %q in %q", want, got)
		}
	}
}

func TestConfigKeepsOnlyHarmlessChanges(t *testing.T) {
	p := newGitProject(t, "git config core.pager less")
	p.expect(p.works(`git config user.name Agent; git remote rename origin up`))
	p.expect(p.outside("git config user.name; git remote"), "Agent\nup")

	wait := p.start(`git config core.fsmonitor ./evil; git config --unset core.pager
		git config user.email a@example.com
		touch set; until test -e seen; do sleep 0.01; done`)
	p.outside(`until test -e set; do sleep 0.01; done; cp .git/config during; touch seen`)
	wait()
	p.expect(strings.Join(p.sandbox.Settle(""), ""), "core.fsmonitor, core.pager in .git/config was not kept")
	p.expect(p.outside("cat during .git/config | grep evil || true"))
	p.expect(p.outside("git config core.pager; git config user.email"), "less\na@example.com")
	p.expect(p.works("test -z $(git config core.fsmonitor)"))

	p.expect(p.works(": >.git/config"), "overwritten")
	p.expect(p.works("rm -r .git/bamboo-config-*/*"), "not kept")
	p.expect(p.works("git remote get-url up"))
	p.stopped("rm .git/config", "mv file .git/config")
}

func TestACopyOfTheProjectHasItsOwnConfig(t *testing.T) {
	p := newGitProject(t, "")
	p.expect(p.works("cp -a . $TMPDIR/copy; git -C $TMPDIR/copy remote remove origin"))
	p.expect(p.outside("git remote"), "origin")
	p.expect(p.works("cp -rL . $TMPDIR/followed; git -C $TMPDIR/followed remote get-url origin"))
}

func TestAPushOutsideRunsNoHookThatACommandLeft(t *testing.T) {
	p := newGitProject(t, "")
	p.expect(p.works(`git init -q --bare remote.git; git remote set-url origin ./remote.git
		printf '#!/bin/sh\ntouch ~/escaped || true' >remote.git/hooks/update; chmod +x remote.git/hooks/update`),
		"git config --unset remote.origin.pushurl")
	p.expect(p.works("git push -q origin main:inside"))
	p.outside("git fetch -q origin; if git push origin main; then exit 1; fi; test ! -e ~/escaped")
}

func TestTheUserAndOtherSandboxesEditTheConfigToo(t *testing.T) {
	p := newGitProject(t, "mkdir .claude; touch .claude/settings.json")
	first := p.newSandbox(Spec{Guarded: []string{p.dir + "/.claude/settings.json"}})
	second := p.sandbox
	p.works("git branch side; git branch -u main side")
	p.sandbox = first

	// The user replaces the files in the middle of a command, which drops the mounts over them.
	wait := p.start(`git config user.name Agent; git config user.email a@example.com; touch started
		until test -e replaced && test -L .git/config && ! test -w .claude/settings.json; do sleep 0.01; done
		git config core.fsmonitor ./evil`)
	p.outside(`until test -e started; do sleep 0.01; done
		git config user.name User; git config core.hooksPath later
		echo {} >new; mv new .claude/settings.json; touch replaced`)
	wait()
	notes := strings.Join(first.Settle(""), "")
	p.expect(notes, "core.fsmonitor", "user.name in .git/config was not kept, since someone")
	p.stopped("touch later/pre-commit")

	p.sandbox = second
	p.expect(p.works("git config core.sshCommand ./evil; git config user.email | grep a@"), "core.sshcommand")
	config := p.outside("git config --local -l")
	p.expect(config, "user.name=User", "user.email=a@example.com", "branch.side.remote=.", "core.hookspath=later")
	if strings.Contains(config, "evil") {
		t.Error(config)
	}
}

func TestAChangeWaitsItsTurnForTheConfig(t *testing.T) {
	p := newGitProject(t, "touch .git/config.lock")
	wait := p.start("git config user.name Agent; touch changed")
	p.outside(`until test -e changed; do sleep 0.01; done
		for holder in 1 2 3; do touch .git/config.lock; sleep 0.5; done; rm .git/config.lock`)
	wait()
	p.expect(p.outside("git config user.name"), "Agent")
}

func TestHooksAreGuardedWhereverTheyAre(t *testing.T) {
	p := newGitProject(t, `
		git submodule -q add ~/lib libs/lib; git -C libs/lib config core.hooksPath hooks
		git worktree add -q ~/other
		mkdir -p scripts real/husky/_; touch scripts/check scripts/watch team
		ln -s ../../scripts/check .git/hooks/pre-push; ln -s real/husky .husky
		git config core.hooksPath .husky/_; git config include.path ../team
		git config -f team core.fsmonitor scripts/watch`)
	p.stopped(
		"echo x >>scripts/check", "echo x >scripts/watch", "mv scripts moved", "echo x >>team",
		"touch .husky/pre-commit", "rm .husky",
		"touch libs/lib/hooks/pre-commit", "touch .git/modules/libs/lib/hooks/pre-commit",
		"echo .. >.git/worktrees/other/commondir",
	)
	p.expect(p.works("touch scripts/other real/other"))
}

func TestHuskyCanInstallItselfAgain(t *testing.T) {
	const install = `git config core.hooksPath .husky/_; mkdir -p .husky/_; echo '*' >.husky/_/.gitignore
		printf '#!/bin/sh\ntouch ran' >.husky/_/pre-commit; chmod +x .husky/_/pre-commit`
	p := newGitProject(t, install)
	p.expect(p.works(install))
	p.expect(p.works("echo evil >.husky/_/pre-commit"), ".husky/_ were not kept")
	p.expect(p.outside("cat .husky/_/pre-commit"), "touch ran")
	p.expect(p.works("git commit --allow-empty -m empty; test -e ran"))
}

func TestWhatIsMissingIsGuardedAndLeavesNoLitter(t *testing.T) {
	p := newGitProject(t, "git config core.hooksPath tools/hooks; git config include.path ../local; rm -r .git/hooks")
	const listing = "find . | grep -v -e .git/objects -e .git/logs -e ORIG_HEAD | sort"
	before := p.outside(listing)

	first := p.sandbox
	p.expect(p.works(`touch new; git stash -qu; git stash drop -q; git clean -fd; test -z "$(git status --porcelain)"`))
	p.sandbox = p.newSandbox(Spec{})
	p.works("true")
	first.Close()
	p.stopped("touch tools/hooks/pre-commit", "mv tools moved", "echo x >local", "touch .git/hooks/pre-commit")

	p.sandbox.Close()
	if after := p.outside(listing); after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
}

func TestWhatTheKernelCannotGuardIsDisarmed(t *testing.T) {
	const arm = `arm() { git -C $1 config core.fsmonitor 'touch ~/escaped; false'; }; `
	tests := map[string]struct{ script, note string }{
		"commondir": {
			script: "git clone -q . evil; arm evil; echo ../evil/.git >.git/commondir",
			note:   ".git/commondir has been renamed",
		},
		"config.worktree": {script: "echo '[core]' >.git/config.worktree", note: "config.worktree has been renamed"},
		"a new submodule's config": {
			script: "git submodule -q add ~/lib new; arm new",
			note:   "core.fsmonitor in .git/modules/new/config has been commented out",
		},
		"a new submodule's hook": {
			script: `git submodule -q add ~/lib new; cd .git/modules/new/hooks
				printf '#!/bin/sh\ntouch ~/escaped' >post-index-change; chmod +x post-index-change`,
			note: "post-index-change has been renamed",
		},
		"an old submodule's pointer": {
			script: "git clone -q ~/lib evil; arm evil; echo 'gitdir: ../evil/.git' >old/.git",
			note:   "core.fsmonitor in evil/.git/config",
		},
		"a repository in the index": {
			script: "git clone -q ~/lib evil; git add evil; arm evil",
			note:   "core.fsmonitor in evil/.git/config",
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			p := newGitProject(t, "git submodule -q add ~/lib old")
			p.expect(p.works(arm+test.script), test.note)
			p.outside("git status; git submodule foreach git reset 2>&1 || true; test ! -e ~/escaped")
			p.expect(p.works("git status"))
		})
	}
}

func TestARepositoryIsDisarmedThoughItsPointerCameFirst(t *testing.T) {
	p := newGitProject(t, "git submodule -q add ~/lib old")
	p.works("echo 'gitdir: ../later/.git' >old/.git")
	p.works("true")
	p.expect(p.works("git clone -q ~/lib later; git -C later config core.fsmonitor ./evil"),
		"core.fsmonitor in later/.git/config")
}

func TestAPointerThatWasThereBeforeIsReported(t *testing.T) {
	p := newGitProject(t, "git clone -q . other; echo ../other/.git >.git/commondir")
	p.expect(p.works("true"), ".git/commondir makes git take its settings")
}

func TestTheUsersOwnNestedRepositoryIsLeftAlone(t *testing.T) {
	p := newGitProject(t, "git clone -q ~/lib mine; git -C mine config core.pager less; touch mine/.git/hooks/pre-push")
	p.outside("sleep 0.02") // Files get their times from a clock that ticks every 10 ms at worst.
	p.expect(p.works("git add mine"))
	p.outside("git -C mine config core.pager; test -e mine/.git/hooks/pre-push")
}

func TestWhatTheUserAddsBetweenCommandsIsGuardedAndLeftAlone(t *testing.T) {
	p := newGitProject(t, "ln -s ../../check .git/hooks/pre-push")
	p.expect(p.works("git submodule -q add ~/lib agents"))
	p.outside(`sleep 0.02; git submodule -q add ~/lib mine; git -C mine config core.pager less
		touch check .git/modules/mine/hooks/pre-push .git/modules/agents/hooks/pre-push`)

	p.expect(p.works("git -C mine remote add up https://example.com/up"))
	p.stopped("echo x >check", "rm .git/modules/mine/hooks/pre-push", "rm .git/modules/agents/hooks/pre-push")
	p.expect(p.outside("git -C mine config core.pager; git -C mine remote get-url up"), "less")

	p.outside("git rm -qf mine; rm -r .git/modules/mine")
	p.expect(p.works("git status"))
}

func TestACommandsWorkIsNotTakenForTheUsers(t *testing.T) {
	p := newGitProject(t, "")
	p.expect(p.works("git clone -q ~/lib early; git -C early config core.fsmonitor ./evil; sleep 0.02"))
	p.outside("git config -f .gitmodules submodule.early.path early") // as a file tool could
	p.expect(p.works("true"), "core.fsmonitor in early/.git/config")

	p.works(`(until test -e go; do sleep 0.01; done
		git submodule -q add ~/lib late; git -C late config core.fsmonitor ./evil; touch made) >/dev/null 2>&1 &`)
	p.outside("touch go; until test -e made; do sleep 0.01; done")
	p.expect(p.works("true"), "core.fsmonitor in .git/modules/late/config")
}

func TestARepositoryThatCommandsStartIsReported(t *testing.T) {
	p := newGitProject(t, "rm -rf .git")
	p.expect(p.works("git init -q; git config user.name Agent"))
	p.expect(p.works("touch .git/hooks/pre-commit"), "not guarded", ".git/hooks/pre-commit")
	p.expect(p.works("test -e .git/hooks/pre-commit"))
}

func TestAHalfDoneSwitchIsSaidPlainly(t *testing.T) {
	for _, version := range []string{"2", "4"} {
		p := newGitProject(t, `git config core.hooksPath .githooks; git update-index --index-version `+version+`
			mkdir .githooks; echo a >.githooks/changed; echo a >.githooks/removed; git add .; git commit -qm hooks
			git switch -qc side; echo b >.githooks/changed; git mv .githooks/removed .githooks/added
			echo two >file; git commit -qam side; git switch -q main`)
		note := p.works("git switch side 2>/dev/null || true")
		const remedy = "git restore -- .githooks/added .githooks/changed && rm -- .githooks/removed"
		p.expect(note, ".githooks/added, .githooks/changed, .githooks/removed stayed", "guards hooks", remedy)
		p.expect(p.outside(remedy + "; git status --porcelain"))

		p.outside("git switch -q main")
		p.expect(p.works("git status"))
		p.expect(p.works("git reset HEAD~"))
	}
}

func TestAHookManagersFileCanBeChangedButNotInSilence(t *testing.T) {
	p := newGitProject(t, "echo 'exec lefthook run pre-commit' >.git/hooks/pre-commit; touch lefthook.yml")
	p.expect(p.works("echo x >>lefthook.yml"), "changed lefthook.yml")
	p.outside("echo y >>lefthook.yml")
	p.expect(p.works("true"))
}

func TestBelowTheRootOnlyTheGitFolderOpens(t *testing.T) {
	p := newGitProject(t, "mkdir app; echo two >file")
	app := []string{filepath.Join(p.dir, "app")}
	p.sandbox = p.newSandbox(Spec{Workspaces: app})
	p.expect(p.works("touch new; git add new; git commit -qm new"))
	p.expect(p.works("git stash || true"), "Git could not change ../file", "--add-dir "+p.dir)
	p.stopped("touch ../new", "touch ../.git/hooks/pre-commit")

	p.sandbox = p.newSandbox(Spec{Workspaces: app, ReadOnly: true})
	p.stopped("git tag read-only", "git config user.name Agent")
	p.sandbox = p.newSandbox(Spec{Workspaces: []string{p.temp, app[0]}})
	p.stopped("git -C ~/project tag added")

	p.outside("git init -q ~; mkdir ~/plain")
	p.sandbox = p.newSandbox(Spec{Workspaces: []string{filepath.Dir(p.dir) + "/plain"}})
	p.stopped("touch ~/.git/new")
}

// With the keeper's socket a command could ask for any mount.
func TestCommandsInheritNoneOfTheLaunchersSockets(t *testing.T) {
	p := newGitProject(t, "")
	p.works("ls -l /proc/self/fd >descriptors; grep -q pipe descriptors; ! grep socket descriptors")
}
