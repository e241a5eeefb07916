// Package gitrepo reads git's files to learn what git would run, track and ignore. It never runs git, and so
// nothing that a repository can configure.
package gitrepo

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
)

const (
	maxPointerBytes = 4096
	maxLogLineBytes = 4096
	// maxRepositories bounds the search for submodules.
	maxRepositories = 2000
)

// Repository is a checkout and its git folders. The paths are absolute and free of links.
type Repository struct {
	// WorkTree is empty for a submodule that is not checked out.
	WorkTree string
	// GitDir holds the checkout's HEAD and index.
	GitDir string
	// CommonDir holds the config, hooks and objects. It is GitDir, except in a linked worktree.
	CommonDir string
}

// Find returns the repository that a folder is in.
func Find(dir string) (Repository, bool) {
	root, found := paths.RepoRoot(dir)
	if !found {
		return Repository{}, false
	}
	return checkoutAt(root)
}

// checkoutAt follows the .git of a folder.
func checkoutAt(workTree string) (Repository, bool) {
	gitDir := paths.Real(workTree, ".git")
	if !paths.IsFolder(gitDir) {
		gitDir = readPointer(workTree, ".git")
	}
	if !paths.IsFolder(gitDir) {
		return Repository{}, false
	}
	return repositoryAt(workTree, gitDir), true
}

func repositoryAt(workTree, gitDir string) Repository {
	commonDir := readPointer(gitDir, "commondir")
	if commonDir == "" {
		commonDir = gitDir
	}
	return Repository{WorkTree: workTree, GitDir: gitDir, CommonDir: commonDir}
}

// readPointer returns the path that the file name in dir holds, or nothing if it cannot be read.
func readPointer(dir, name string) string {
	content, err := readRegular(filepath.Join(dir, name), maxPointerBytes)
	target := strings.TrimSpace(strings.TrimPrefix(content, "gitdir:"))
	if err != nil || target == "" {
		return ""
	}
	return paths.Real("", under(dir, target))
}

// OwnsGitFolders reports whether the git folders belong to the work tree. Anyone can write a .git file that
// names another repository, so one counts only if that repository points back.
func (r Repository) OwnsGitFolders() bool {
	dotGit := filepath.Join(r.WorkTree, ".git")
	if r.GitDir == r.CommonDir {
		return r.GitDir == dotGit || configuredWorkTree(r.GitDir) == r.WorkTree
	}
	isListed := filepath.Dir(r.GitDir) == filepath.Join(r.CommonDir, "worktrees")
	return isListed && readPointer(r.GitDir, "gitdir") == dotGit
}

// WasJustReset reports whether it was `git reset` that last moved HEAD.
func (r Repository) WasJustReset() bool {
	log, err := os.OpenFile(filepath.Join(r.GitDir, "logs", "HEAD"), paths.ReadFlags, 0)
	if err != nil {
		return false
	}
	defer log.Close()
	info, err := log.Stat()
	if err != nil {
		return false
	}

	tail := make([]byte, min(info.Size(), maxLogLineBytes))
	_, _ = log.ReadAt(tail, info.Size()-int64(len(tail)))
	lines := strings.Split(strings.TrimSpace(string(tail)), "\n")
	return strings.Contains(lines[len(lines)-1], "\treset: ")
}

// configuredWorkTree returns the folder in core.worktree, which a submodule has while it is checked out.
func configuredWorkTree(gitDir string) string {
	workTree := ""
	for _, setting := range readConfig(filepath.Join(gitDir, "config")) {
		if setting.Key == (Key{Section: "core", Name: "worktree"}) {
			workTree = paths.Real("", under(gitDir, setting.value))
		}
	}
	return workTree
}

// readConfig returns as much of a config file as can be read.
func readConfig(path string) []setting {
	source, _ := readRegular(path, MaxConfigBytes)
	settings, _ := parseConfig(source)
	return settings
}

// addRepository adds a repository, and then its submodules at any depth.
func (s *Survey) addRepository(r Repository) {
	if slices.Contains(s.Repositories, r) || len(s.Repositories) == maxRepositories {
		return
	}
	s.Repositories = append(s.Repositories, r)
	s.addPlacesOf(r)

	if r.WorkTree != "" {
		s.addCheckedOutSubmodules(r.WorkTree)
	}
	s.addStoredSubmodules(filepath.Join(r.GitDir, "modules"))
	if r.CommonDir != r.GitDir {
		s.addStoredSubmodules(filepath.Join(r.CommonDir, "modules"))
	}
}

// addCheckedOutSubmodules adds those that .gitmodules lists, wherever their git folders are.
func (s *Survey) addCheckedOutSubmodules(workTree string) {
	list := filepath.Join(workTree, ".gitmodules")
	s.Sources = append(s.Sources, list)
	for _, setting := range readConfig(list) {
		if setting.Section == "submodule" && setting.Name == "path" && filepath.IsLocal(setting.value) {
			s.AddCheckout(filepath.Join(workTree, setting.value))
		}
	}
}

// AddCheckout adds the repository whose work tree is dir, if there is one. Git follows no link to a submodule.
func (s *Survey) AddCheckout(dir string) {
	s.Sources = append(s.Sources, filepath.Join(dir, ".git"))
	submodule, ok := checkoutAt(dir)
	switch {
	case ok && paths.Real("", dir) == dir:
		s.addRepository(submodule)
	case !ok: // Its .git may lead to a folder that is yet to be made.
		s.Sources = append(s.Sources, cmp.Or(readPointer(dir, ".git"), paths.Real(dir, ".git")))
	}
}

// addStoredSubmodules adds the git folders below dir. The name of a submodule may have slashes in it.
func (s *Survey) addStoredSubmodules(dir string) {
	s.Sources = append(s.Sources, dir)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		child := filepath.Join(dir, entry.Name())
		switch {
		case isGitFolder(child):
			gitDir := s.resolve(child)
			s.addRepository(repositoryAt(configuredWorkTree(gitDir), gitDir))
		case entry.IsDir():
			s.addStoredSubmodules(child)
		}
	}
}

// isGitFolder reports whether git would take a folder for a repository's.
func isGitFolder(dir string) bool {
	hasData := paths.IsFolder(filepath.Join(dir, "refs")) || exists(filepath.Join(dir, "commondir"))
	return hasData && exists(filepath.Join(dir, "HEAD"))
}

// under makes path absolute as git does, for which "~" is a name like any other. It cleans nothing, since
// that would take "link/.." for the link's own folder.
func under(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + string(filepath.Separator) + path
}

// exists differs from [paths.Exists] in that a broken link counts.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
