package ignore

import (
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/paths"
)

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// repository is a git repository in which nothing is committed, with a folder of user settings of its own.
type repository struct {
	root     string
	settings string
	// exclude is the path of info/exclude.
	exclude string
	// files are the paths, from root, of all the files that it holds.
	files []string
}

func newRepository(t *testing.T) repository {
	t.Helper()
	repo := repository{root: t.TempDir(), settings: t.TempDir()}
	t.Setenv("XDG_CONFIG_HOME", repo.settings)
	t.Setenv("HOME", repo.settings)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	repo.exclude = filepath.Join(repo.root, gitName, "info", "exclude")
	repo.git(t, "init", "--quiet")

	// The name "c" is a file in some folders and a folder in others.
	for _, dir := range []string{"", "a/", "b/", "a/a/", "a/b/", "a/b/c/", "b/c/"} {
		names := []string{"x.log", "y.txt", "ab", "{a,b}", "#note", "!bang", "space ", gitignoreName}
		if dir != "a/b/" && dir != "b/" {
			names = append(names, "c")
		}
		for _, name := range names {
			repo.files = append(repo.files, dir+name)
			writeFile(t, filepath.Join(repo.root, dir, name), "")
		}
	}
	return repo
}

// git runs git in the repository, out of reach of the settings of the machine and its user.
func (r repository) git(t *testing.T, args ...string) string {
	t.Helper()
	git := exec.Command("git", args...)
	git.Dir = r.root
	git.Env = []string{"HOME=" + r.settings, "XDG_CONFIG_HOME=" + r.settings, "GIT_CONFIG_NOSYSTEM=1"}
	out, err := git.Output()
	if err != nil {
		t.Fatalf("git %s: %v", strings.Join(args, " "), err)
	}
	return string(out)
}

// keptByGit lists, in order, the files that git does not ignore.
func (r repository) keptByGit(t *testing.T) []string {
	t.Helper()
	listing := r.git(t, "ls-files", "--others", "--exclude-standard", "-z")
	files := strings.FieldsFunc(listing, func(r rune) bool { return r == 0 })
	slices.Sort(files)
	return files
}

// keptByWalk lists, in order, the files that a walk from one of the repository's folders does not ignore.
func (r repository) keptByWalk(t *testing.T, from string) []string {
	t.Helper()
	var files []string
	Walk(filepath.Join(r.root, from), func(path string, entry fs.DirEntry, ignored bool, err error) Next {
		if err != nil {
			t.Fatal(err)
		}
		if ignored {
			return Skip
		}
		if !entry.IsDir() {
			files = append(files, paths.Show(r.root, path))
		}
		return Enter
	})
	slices.Sort(files)
	return files
}

// writeRandomRules fills each kind of file that git takes rules from, and returns their text for a report.
func (r repository) writeRandomRules(t *testing.T, random *rand.Rand) string {
	t.Helper()
	var report strings.Builder
	for _, file := range []string{
		filepath.Join(r.settings, "git", "ignore"),
		r.exclude,
		filepath.Join(r.root, gitignoreName),
		filepath.Join(r.root, "a", gitignoreName),
		filepath.Join(r.root, "a", "b", gitignoreName),
	} {
		var rules strings.Builder
		for range random.IntN(4) {
			rules.WriteString(randomRule(random) + "\n")
		}
		writeFile(t, file, rules.String())
		report.WriteString("== " + file + "\n" + rules.String())
	}
	return report.String()
}

func randomRule(random *rand.Rand) string {
	pick := func(choices ...string) string {
		return choices[random.IntN(len(choices))]
	}
	negation := pick("", "", "!")
	folder := pick("", "", "", "/", "a/", "b/", "/a/b/", "*/", "**/", "a/**/")
	name := pick(
		"a", "b", "c", "ab", "x.log", "*.log", "*.txt", "*", "**", "?", "a*", "[a-b]", "[!a]",
		"{a,b}", "#note", `\#note`, `\!bang`, `space\ `, "space ", "[[:alpha:]]", "[[:punct:]]*", "*[![:lower:]]",
	)
	ending := pick("", "", "", "/", "  ")
	return negation + folder + name + ending
}

// Git is the oracle: under random rules, Walk and Ignored must leave out exactly the files that it does.
func TestTheSameFilesAreIgnoredAsByGit(t *testing.T) {
	const rounds = 100
	repo := newRepository(t)
	random := rand.New(rand.NewPCG(1, 2))

	telling := 0
	for range rounds {
		rules := repo.writeRandomRules(t, random)
		want := repo.keptByGit(t)
		if len(want) > 0 && len(want) < len(repo.files) {
			telling++
		}

		if got := repo.keptByWalk(t, "."); !slices.Equal(got, want) {
			t.Fatalf("Walk keeps %q\ngit keeps %q\n%s", got, want, rules)
		}
		for _, file := range repo.files {
			ignoredByGit := !slices.Contains(want, file)
			if got := Ignored(repo.root, filepath.Join(repo.root, file)); got != ignoredByGit {
				t.Fatalf("Ignored(%q) = %t, and git disagrees\n%s", file, got, rules)
			}
		}

		// A walk from a folder heeds the rules above it, provided that git would enter that folder.
		wantBelow := slices.DeleteFunc(want, func(file string) bool { return !strings.HasPrefix(file, "a/b/") })
		if got := repo.keptByWalk(t, "a/b"); len(wantBelow) > 0 && !slices.Equal(got, wantBelow) {
			t.Fatalf("Walk from a/b keeps %q\ngit keeps %q\n%s", got, wantBelow, rules)
		}
	}
	if telling < rounds/2 {
		t.Errorf("git ignored some files and kept others in only %d of %d rounds", telling, rounds)
	}
}

func TestWalkGoesWhereItIsTold(t *testing.T) {
	root := t.TempDir()
	for _, file := range []string{".git/config", "a/entered", "b/skipped", "d/last", "d/past", "e"} {
		writeFile(t, filepath.Join(root, file), "")
	}
	if err := os.Symlink("a", filepath.Join(root, "c-link")); err != nil {
		t.Fatal(err)
	}

	var visited []string
	Walk(root, func(path string, _ fs.DirEntry, _ bool, _ error) Next {
		name := paths.Show(root, path)
		visited = append(visited, name)
		switch name {
		case "b":
			return Skip
		case "d/last":
			return Stop
		default:
			return Enter
		}
	})

	want := []string{"a", "a/entered", "b", "c-link", "d", "d/last"}
	if !slices.Equal(visited, want) {
		t.Errorf("visited %q, want %q", visited, want)
	}
}
