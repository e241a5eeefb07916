package ignore

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// in returns the repository as seen from one of its folders, or from another checkout.
func (r repository) in(dir string) repository {
	r.root = dir
	return r
}

// seenByGit lists the files that git tracks or would add, and those that it sees in each repository inside.
func (r repository) seenByGit(t *testing.T) []string {
	t.Helper()
	listing := r.git(t, "ls-files", "--cached", "--others", "--exclude-standard", "-z")

	var files []string
	for name := range strings.FieldsFuncSeq(listing, func(r rune) bool { return r == 0 }) {
		path := filepath.Join(r.root, name)
		info, err := os.Lstat(path)
		if err != nil {
			t.Fatal(err)
		}
		if !info.IsDir() {
			files = append(files, name)
			continue
		}
		for _, inner := range r.in(path).seenByGit(t) {
			files = append(files, strings.TrimSuffix(name, "/")+"/"+inner)
		}
	}
	slices.Sort(files)
	return files
}

func (r repository) checkAgainstGit(t *testing.T, report string) {
	t.Helper()
	want := r.seenByGit(t)
	if got := r.keptByWalk(t, "."); !slices.Equal(got, want) {
		t.Fatalf("Walk keeps %q\ngit sees %q\n%s", got, want, report)
	}
	for _, file := range r.files {
		if got := Ignored(r.root, filepath.Join(r.root, file)); got == slices.Contains(want, file) {
			t.Fatalf("Ignored(%q) = %t, and git disagrees\n%s", file, got, report)
		}
	}
}

// changeIndex has git track some of its own files, and forget others.
func (r repository) changeIndex(t *testing.T, random *rand.Rand, isOwn func(file string) bool) {
	t.Helper()
	add := []string{"update-index", "--add", "--"}
	forget := []string{"update-index", "--force-remove", "--"}
	for _, file := range r.files {
		switch {
		case !isOwn(file):
		case random.IntN(10) == 0:
			add = append(add, file)
		case random.IntN(2) == 0:
			forget = append(forget, file)
		}
	}
	r.git(t, add...)
	r.git(t, forget...)
}

func (r repository) commit(t *testing.T) {
	t.Helper()
	r.git(t, "-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "--quiet", "--allow-empty", "-m", "a")
}

func TestTheSameFilesAreSeenAsByGit(t *testing.T) {
	anyFile := func(string) bool { return true }
	outsideB := func(file string) bool { return !strings.HasPrefix(file, "b/") }
	layouts := []struct {
		name  string
		isOwn func(file string) bool
		setUp func(t *testing.T, r *repository)
	}{
		{"index version 2", anyFile, func(*testing.T, *repository) {}},
		{"index version 3", anyFile, func(t *testing.T, r *repository) {
			writeFile(t, filepath.Join(r.root, "intended"), "")
			r.git(t, "add", "--intent-to-add", "intended")
		}},
		{"index version 4", anyFile, func(t *testing.T, r *repository) {
			r.git(t, "config", "index.version", "4")
		}},
		{"split index", anyFile, func(t *testing.T, r *repository) {
			for i := range 200 {
				writeFile(t, filepath.Join(r.root, "many", fmt.Sprint(i, ".log")), "")
			}
			r.git(t, "config", "splitIndex.maxPercentChange", "100")
			r.git(t, "add", ".")
			r.git(t, "update-index", "--split-index")
			r.git(t, "rm", "--quiet", "--cached", "many/1*", "many/2*", "many/3*")
		}},
		{"SHA-256", anyFile, func(t *testing.T, r *repository) {
			if err := os.RemoveAll(filepath.Join(r.root, gitName)); err != nil {
				t.Fatal(err)
			}
			r.git(t, "init", "--quiet", "--object-format=sha256")
		}},
		{"ignoring case", anyFile, func(t *testing.T, r *repository) {
			writeFile(t, filepath.Join(r.root, "a", "Z.LOG"), "")
			r.git(t, "config", "core.ignoreCase", "true")
		}},
		{"nested repository", outsideB, func(t *testing.T, r *repository) {
			inner := r.in(filepath.Join(r.root, "b"))
			inner.git(t, "init", "--quiet")
			inner.git(t, "add", "x.log")
			writeFile(t, filepath.Join(inner.root, gitignoreName), "*.log\n")
		}},
		{"repository in a tracked folder", outsideB, func(t *testing.T, r *repository) {
			r.git(t, "add", "b/ab")
			r.in(filepath.Join(r.root, "b")).git(t, "init", "--quiet")
		}},
		{"submodule", outsideB, func(t *testing.T, r *repository) {
			inner := r.in(filepath.Join(r.root, "b"))
			inner.git(t, "init", "--quiet")
			inner.git(t, "add", "x.log")
			inner.commit(t)
			r.git(t, "submodule", "--quiet", "add", "./b", "b")
			r.git(t, "submodule", "--quiet", "absorbgitdirs")
			writeFile(t, filepath.Join(r.root, gitName, "modules", "b", "info", "exclude"), "*.log\n")
		}},
		{"linked worktree", anyFile, func(t *testing.T, r *repository) {
			r.git(t, "add", ".")
			r.commit(t)
			linked := filepath.Join(t.TempDir(), "linked")
			r.git(t, "worktree", "add", "--quiet", linked)
			r.root = linked
		}},
	}

	for _, layout := range layouts {
		t.Run(layout.name, func(t *testing.T) {
			repo := newRepository(t)
			layout.setUp(t, &repo)
			random := rand.New(rand.NewPCG(3, 4))
			for range 8 {
				repo.changeIndex(t, random, layout.isOwn)
				repo.checkAgainstGit(t, repo.writeRandomRules(t, random))
			}
		})
	}
}

func TestTheExcludesFileIsFoundAsByGit(t *testing.T) {
	repo := newRepository(t)
	repo.git(t, "checkout", "--quiet", "-b", "work/one")
	repo.git(t, "remote", "add", "origin", "https://example.com/team/one")
	writeFile(t, filepath.Join(repo.settings, "git", "ignore"), "*.txt\n")
	writeFile(t, filepath.Join(repo.settings, "logs"), "*.log\n")
	writeFile(t, filepath.Join(repo.settings, "included"), "[core]\nexcludesFile = ~/logs\n")

	includeIf := func(condition string) string { return fmt.Sprintf("[includeIf %q]\npath = included\n", condition) }
	hidesLogs := map[string]bool{
		"":                                false,
		"[core]\nexcludesFile = ~/logs\n": true,
		"[core]\nexcludesFile =\n":        false,
		"[include]\npath = included\n":    true,

		includeIf("gitdir:" + repo.root + "/"):                        true,
		includeIf("gitdir:" + filepath.Base(repo.root) + "/.git"):     true,
		includeIf("gitdir/i:" + strings.ToUpper(repo.root) + "/"):     true,
		includeIf("gitdir:~/"):                                        false,
		includeIf("onbranch:work/"):                                   true,
		includeIf("onbranch:main"):                                    false,
		includeIf("hasconfig:remote.*.url:https://example.com/**"):    true,
		includeIf("hasconfig:remote.*.url:https://example.com/own/*"): false,
	}
	for config, want := range hidesLogs {
		writeFile(t, filepath.Join(repo.settings, ".gitconfig"), config)
		repo.checkAgainstGit(t, config)
		if got := Ignored(repo.root, filepath.Join(repo.root, "x.log")); got != want {
			t.Errorf("x.log is ignored: %t, under\n%s", got, config)
		}
	}

	writeFile(t, filepath.Join(repo.root, "own"), "ab\n")
	repo.git(t, "config", "core.excludesFile", "own")
	repo.checkAgainstGit(t, "the repository's own setting")
}
