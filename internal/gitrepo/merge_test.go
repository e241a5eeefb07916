//go:build unix

package gitrepo

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/paths"
)

const usersConfig = `# The user's own notes stay.
[core]
	repositoryformatversion = 0
	pager = less ; so does this
[user] name = "User"
[remote "origin"]
	url = helper::project
	uploadpack = their-own
	fetch = +refs/heads/*:refs/remotes/origin/*
[branch "main"]
	remote = origin
	editor-base = origin/main`

// mergeAfter lets real git edit a copy of usersConfig, and merges that. It returns what git lists for both files.
func mergeAfter(t *testing.T, script string) (merged Merged, edited, kept []string) {
	project := filepath.Join(newHome(t, ""), "project")
	config := filepath.Join(project, ".git", "config")
	list := func(content, script string) []string {
		if err := os.WriteFile(config, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		listing := runScript(t, project, script+"\ngit config -f .git/config -l -z")
		return slices.Sorted(strings.SplitSeq(listing, "\x00"))
	}

	edited = list(usersConfig+"\n", script)
	text, _ := readRegular(config, MaxConfigBytes)
	repository, _ := Find(project)
	filter := Filter{Repository: repository, MayWrite: func(path string) bool { return paths.Within(project, path) }}
	merged, err := filter.Merge(usersConfig, text, usersConfig)
	if err != nil {
		t.Fatal(err)
	}
	return merged, edited, list(merged.Text, "")
}

func TestHarmlessChangesAreKept(t *testing.T) {
	for _, script := range []string{
		`git config user.name ' A "quoted" \ name; # and more '`,
		`git config --unset user.name`,
		`git config branch.main.description "$(printf 'two\n[core]\n\tfsmonitor = lines')"`,
		`git config 'branch.odd"\].name.merge' refs/heads/main`,
		`git config --add remote.origin.fetch +refs/tags/*:refs/tags/*`,
		`git remote rename origin up; git branch -m trunk`,
		`git remote remove origin`,
		`git remote add a git@example.com:a.git; git remote add b ssh://example.com:22/b; git remote add c ../c`,
		`git remote add up https://user:p%40ss@example.com/up; git config branch.main.remote up`,
	} {
		merged, edited, kept := mergeAfter(t, script)
		if !slices.Equal(edited, kept) || merged.Refused != nil {
			t.Errorf("%s: refused %v:\n%s", script, merged.Refused, merged.Text)
		}
		if !strings.Contains(merged.Text, "notes stay") || !strings.Contains(merged.Text, "so does this") {
			t.Errorf("%s: a comment is lost:\n%s", script, merged.Text)
		}
	}
}

func TestTheLinesOfValuesThatRemainAreNotRewritten(t *testing.T) {
	const (
		header = "[remote \"r\"]\r\n"
		a      = "  Fetch = a # first\r\n"
		b      = "\tfetch=b ; second\r\n"
		other  = "\turl = u\r\n"
	)
	for values, want := range map[string]string{
		"a b c": header + a + other + b + "\tfetch = c\n",
		"b":     header + other + b,
		"a":     header + a + other,
		"c b":   header + "  fetch = c\n" + other + b,
		"":      header + other,
	} {
		if got := assign(header+a+other+b, parseKey("remote.r.fetch"), strings.Fields(values)); got != want {
			t.Errorf("%q: got %q, want %q", values, got, want)
		}
	}
}

func TestOtherChangesAreRefused(t *testing.T) {
	for _, arguments := range []string{
		"core.fsmonitor x", "Core.HooksPath x", "alias.x '!x'", "include.path x", "filter.x.clean x",
		"--unset core.pager", "core.worktree ../..", "extensions.worktreeConfig true", "commit.gpgsign false",
		"remote.x.url 'ext::sh -c x'", "remote.x.url helper://example.com", "remote.x.url ssh://-oProxyCommand=x/",
		"remote.x.url 'ssh://`x`example.com/'", "remote.x.url ssh://%2doProxyCommand/", "remote.x.url fd::3",
		"remote.origin.uploadpack x", "remote.origin.vcs x", "remote.origin.pushurl ./planted",
		"branch.main.remote planted", "remote.pushDefault ./planted", "branch.main.mergeOptions '-s x'",
		"submodule.x.update '!x'", "url.ext::x.insteadOf https://",
	} {
		merged, _, _ := mergeAfter(t, "git config "+arguments)
		if merged.Text != usersConfig || len(merged.Refused) != 1 {
			t.Errorf("%s: refused %v:\n%s", arguments, merged.Refused, merged.Text)
		}
	}
}

// Whatever a command leaves in its copy, the real file stays valid and gains only what is allowed.
func FuzzMerge(f *testing.F) {
	f.Add(usersConfig + "\n[core]fsmonitor=x\n[user]email=\"a\\\nb\"")
	f.Add(usersConfig + "\n[branch \"a\\\"]\"]merge\r\n[remote.B]url=a:b")
	f.Fuzz(func(t *testing.T, edited string) {
		filter := Filter{Repository: Repository{WorkTree: "/project"}, MayWrite: func(string) bool { return false }}
		merged, err := filter.Merge(usersConfig, edited, usersConfig)
		if err != nil {
			return
		}
		before, _ := parseConfig(usersConfig)
		after, err := parseConfig(merged.Text)
		if err != nil {
			t.Fatalf("%v: %q", err, merged.Text)
		}
		for _, key := range changedKeys(before, after) {
			if !filter.allowsChange(key, valuesOf(after, key), before, merged.Text) {
				t.Errorf("%s is in %q", key, merged.Text)
			}
		}
	})
}
