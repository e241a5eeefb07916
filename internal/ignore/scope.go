package ignore

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bamboo/bamboo/internal/gitrepo"
	"github.com/bamboo/bamboo/internal/paths"
)

const gitName = ".git"

// scope is all that decides whether the entries of a folder are left out.
type scope struct {
	rules ruleList
	// checkout is nil outside a repository.
	checkout *checkout
	// excluded is true at and below a path that the rules match. No later rule brings anything back from there.
	excluded bool
}

// checkout is the work tree of a repository.
type checkout struct {
	root       string
	ignoreCase bool
	// tracked returns the sorted paths of the index, which is read only once a rule has matched.
	tracked func() []string
}

// scopeOf returns the scope that reaches dir from git's settings and from the folders above it.
func scopeOf(dir string) scope {
	root, inRepo := paths.RepoRoot(dir)
	if !inRepo {
		return scope{}
	}

	var within scope
	folders := paths.Descend(root, dir)
	for i := 1; i < len(folders); i++ {
		within = within.enter(folders[i-1]).stepTo(folders[i], true)
	}
	if within.excluded {
		return scope{checkout: within.checkout}
	}
	return within
}

// repositoryScope returns the scope at the top of a repository, before its .gitignore.
func repositoryScope(repository gitrepo.Repository) scope {
	excludes := repository.Excludes()
	c := &checkout{root: repository.WorkTree, ignoreCase: excludes.IgnoreCase}
	c.tracked = sync.OnceValue(func() []string {
		tracked := repository.Tracked()
		for i, path := range tracked {
			tracked[i] = c.fold(path)
		}
		slices.Sort(tracked)
		return tracked
	})

	within := scope{checkout: c}
	for _, file := range excludes.Files {
		within.rules = within.rules.withFile(c.root, file, c.ignoreCase)
	}
	return within
}

// enter adds what a folder itself holds: a repository of its own, and a .gitignore.
func (s scope) enter(dir string) scope {
	// To git, a folder that has files of the outer repository is no other repository's.
	if repository, found := gitrepo.At(dir); found && !s.checkout.tracksBelow(dir) {
		s = repositoryScope(repository)
	}

	// Git follows no link to a .gitignore.
	file := filepath.Join(dir, gitignoreName)
	if info, err := os.Lstat(file); err == nil && info.Mode().IsRegular() {
		s.rules = s.rules.withFile(dir, file, s.checkout != nil && s.checkout.ignoreCase)
	}
	return s
}

// stepTo returns the scope at one of the folder's entries.
func (s scope) stepTo(path string, isDir bool) scope {
	s.excluded = s.excluded || s.rules.ignores(path, isDir)
	return s
}

// leavesOut reports whether git leaves out the entry that the scope has stepped to.
func (s scope) leavesOut(path string, isDir bool) bool {
	if !s.excluded || s.checkout.tracks(path) {
		return false
	}
	return !isDir || !s.checkout.tracksBelow(path)
}

// tracks reports whether a file or a submodule is in the index.
func (c *checkout) tracks(path string) bool {
	if c == nil {
		return false
	}
	_, found := slices.BinarySearch(c.tracked(), c.indexName(path))
	return found
}

// tracksBelow reports whether anything inside a folder is in the index.
func (c *checkout) tracksBelow(dir string) bool {
	if c == nil {
		return false
	}
	prefix := c.indexName(dir) + "/"
	tracked := c.tracked()
	i, _ := slices.BinarySearch(tracked, prefix)
	return i < len(tracked) && strings.HasPrefix(tracked[i], prefix)
}

func (c *checkout) indexName(path string) string {
	return c.fold(paths.Show(c.root, path))
}

func (c *checkout) fold(name string) string {
	if c.ignoreCase {
		return strings.ToLower(name)
	}
	return name
}
