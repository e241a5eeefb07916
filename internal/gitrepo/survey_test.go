//go:build unix

package gitrepo

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/paths"
)

// newHome makes a home folder that holds the repository "project", runs a script in that, and returns the home.
func newHome(t *testing.T, script string) string {
	home := paths.Real("", t.TempDir())
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GIT_CONFIG_COUNT", "0")
	runScript(t, home, `
		git config --global user.name Test
		git config --global user.email test@example.com
		git config --global protocol.file.allow always
		repository() { git init -q -b main ~/$1; git -C ~/$1 commit -q --allow-empty -m first; }
		repository project
		cd project
		`+script)
	return home
}

func runScript(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v: %s", script, err, out)
	}
	return string(out)
}

func TestRunnable(t *testing.T) {
	tests := []struct {
		name      string
		script    string
		variables []string
		workspace string
		// want and unwanted are paths from the project.
		want, unwanted string
	}{
		{
			name:     "plain",
			script:   "touch .pre-commit-config.yaml",
			want:     ".git/hooks .git/config .git/commondir .git/config.worktree ../.gitconfig ../.config/git/config",
			unwanted: ". .git .pre-commit-config.yaml",
		},
		{name: "local", script: "git config core.hooksPath tools/hooks", want: "tools/hooks .git/hooks"},
		{name: "global", script: "git config --global core.hooksPath '~/hooks'", want: "../hooks"},
		{name: "no hooks", script: "git config core.hooksPath /dev/null", unwanted: "/dev/null"},
		{name: "hooks at the top", script: "git config core.hooksPath .", want: "pre-commit", unwanted: "."},
		{
			name:   "as an editor saves it",
			script: `printf '\357\273\277[Core] HooksPath = "a#"\\\r\nb ; why\r\n' >~/.gitconfig`,
			want:   "a#b",
		},
		{
			name: "includes",
			script: `git config include.path ../team
				git config -f team includeIf.onbranch:other.path conf/more
				mkdir conf
				git config -f conf/more core.hooksPath included
				git config -f conf/more include.path ../team`,
			want: "team conf/more included",
		},
		{
			name:   "worktree config",
			script: "git config extensions.worktreeConfig true; git config --worktree core.hooksPath mine",
			want:   "mine .git/config.worktree",
		},
		{
			name:   "variables",
			script: "git config -f system core.hooksPath three",
			variables: []string{
				"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=core.hooksPath", "GIT_CONFIG_VALUE_0=one",
				"GIT_CONFIG_PARAMETERS='a.b'='c d' 'core.hooksPath'='two'", "GIT_CONFIG_SYSTEM=system",
			},
			want: "one two three system",
		},
		{name: "linked hook", script: "ln -s ../../check.sh .git/hooks/pre-push", want: "check.sh"},
		{name: "linked folder", script: "rm -r .git/hooks; ln -s ../hooks .git/hooks", want: "hooks"},
		{name: "husky", script: "git config core.hooksPath .husky/_", want: ".husky .husky/_"},
		{
			name: "commands",
			script: `touch lint.py; mkdir src
				git config core.fsmonitor tools/watch
				git config hook.lint.command 'python3 "lint.py" src'`,
			want:     "tools/watch lint.py",
			unwanted: "python3 src",
		},
		{
			name:     "hook manager",
			script:   "echo 'exec pre-commit hook-impl' >.git/hooks/pre-commit",
			want:     ".pre-commit-config.yaml",
			unwanted: "lefthook.yml",
		},
		{
			name: "submodules",
			script: `repository inner; repository outer
				git -C ~/outer submodule -q add ~/inner in; git -C ~/outer commit -qm inner
				git submodule -q add ~/outer libs/out; git submodule -q update --init --recursive
				git -C libs/out/in config core.hooksPath deep
				git clone -q ~/inner embedded; git submodule -q add ~/inner embedded`,
			want: ".git/modules/libs/out/config .git/modules/libs/out/modules/in/hooks libs/out/in/deep " +
				"embedded/.git/hooks",
		},
		{
			name:      "below the root",
			script:    "mkdir app; git config core.hooksPath app/hooks",
			workspace: "app",
			want:      "app/hooks .git/config",
		},
		{
			name:      "linked worktree",
			script:    "git worktree add -q ../linked; git config core.hooksPath hooks",
			workspace: "../linked",
			want:      "../linked/hooks ../linked/.git .git/config .git/hooks .git/worktrees/linked/commondir",
		},
		{name: "a pipe for a file", script: "mkfifo .gitmodules", want: ".git/hooks"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			project := filepath.Join(newHome(t, test.script), "project")
			for _, variable := range test.variables {
				name, value, _ := strings.Cut(variable, "=")
				t.Setenv(name, value)
			}

			got := Runnable(filepath.Join(project, test.workspace))
			for path := range strings.FieldsSeq(test.want) {
				if !slices.Contains(got, paths.Abs(project, path)) {
					t.Errorf("%s is not in %q", path, got)
				}
			}
			for path := range strings.FieldsSeq(test.unwanted) {
				if slices.Contains(got, paths.Abs(project, path)) {
					t.Errorf("%s is in %q", path, got)
				}
			}
		})
	}
}

func TestOnlyItsOwnCheckoutOwnsAGitFolder(t *testing.T) {
	home := newHome(t, "git worktree add -q ../linked; repository lib; git submodule -q add ~/lib lib")
	for _, dir := range []string{"project", "linked", "project/lib"} {
		repository, _ := Find(filepath.Join(home, dir))
		if !repository.OwnsGitFolders() {
			t.Errorf("%s does not own %s", dir, repository.GitDir)
		}

		forger := paths.Real("", t.TempDir())
		if err := os.WriteFile(forger+"/.git", []byte("gitdir: "+repository.GitDir), 0o600); err != nil {
			t.Fatal(err)
		}
		if forged, _ := Find(forger); forged.OwnsGitFolders() {
			t.Errorf("another folder owns %s", forged.GitDir)
		}
	}
}
