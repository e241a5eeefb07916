package gitrepo

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
)

// maxLinks is how many links are followed in one path. It is the limit that Linux has.
const maxLinks = 40

// Kind says what git takes from a place.
type Kind int

// The kinds of place.
const (
	// HookFolder is a folder of hooks.
	HookFolder Kind = iota
	// Script is a file that a hook links to or that a setting runs.
	Script
	// Config is a file of settings that git reads if it exists.
	Config
	// Pointer is a file that can lead git to other settings, and that cannot safely be left empty.
	Pointer
	// ManagerConfig is the list of commands of an installed hook manager, such as pre-commit.
	ManagerConfig
)

// Place is a file or folder from which git would run something or take settings. It need not exist.
type Place struct {
	// Path is absolute and free of links.
	Path string
	Kind Kind
	// GitDir is that of the checkout that uses the place. It is empty if they all do.
	GitDir string
}

// Survey is what git would use when it is run in a workspace.
type Survey struct {
	// Repositories has the workspace's own first, and then the submodules. It is empty outside a repository.
	Repositories []Repository
	// Siblings are the other worktrees of the workspace's repository.
	Siblings []Repository
	Places   []Place
	// Links are the symbolic links on the way to the places.
	Links []string
	// Sources are the files and folders that were looked at. The survey holds until one of them changes.
	Sources []string

	workspace    string
	userSettings []setting
	listed       map[string]bool // the paths in Places
	gitDir       string          // of the checkout whose places are being added
}

// Runnable returns the real paths, existing or not, of the files and folders from which the user's own git
// would later run something or take settings for a workspace.
func Runnable(workspace string) []string {
	var runnable []string
	for _, place := range Inspect(workspace).Places {
		runnable = append(runnable, place.Path)
	}
	return runnable
}

// Inspect surveys a workspace. What cannot be read counts as empty.
func Inspect(workspace string) *Survey {
	s := &Survey{workspace: paths.Real("", workspace), listed: map[string]bool{}}
	s.userSettings = s.loadUserSettings()

	s.Sources = append(s.Sources, filepath.Join(s.workspace, ".git"))
	if root, found := paths.RepoRoot(s.workspace); found {
		if dotGit := s.resolve(filepath.Join(root, ".git")); !paths.IsFolder(dotGit) {
			s.add(Pointer, dotGit)
		}
	}

	repository, found := Find(s.workspace)
	if !found {
		s.addNamedPlaces("", s.userSettings)
		return s
	}
	s.addRepository(repository)
	s.addSiblings(repository)
	return s
}

// addSiblings adds the files in the shared git folder that decide what git does in the other worktrees.
func (s *Survey) addSiblings(r Repository) {
	entries, _ := os.ReadDir(filepath.Join(r.CommonDir, "worktrees"))
	for _, entry := range entries[:min(len(entries), maxRepositories)] {
		gitDir := filepath.Join(r.CommonDir, "worktrees", entry.Name())
		dotGit := readPointer(gitDir, "gitdir")
		if gitDir == r.GitDir || !exists(dotGit) || !exists(filepath.Join(gitDir, "commondir")) {
			continue
		}
		sibling := Repository{WorkTree: filepath.Dir(dotGit), GitDir: gitDir, CommonDir: r.CommonDir}
		s.Siblings = append(s.Siblings, sibling)
		s.gitDir = gitDir
		s.addWorktreeFiles(gitDir, r.CommonDir)
	}
}

// addPlacesOf adds the places of one repository, without those of its submodules.
func (s *Survey) addPlacesOf(r Repository) {
	s.gitDir = r.GitDir
	settings := slices.Concat(
		s.userSettings,
		s.load(filepath.Join(r.CommonDir, "config")),
		s.addWorktreeFiles(r.GitDir, r.CommonDir),
	)
	if r.GitDir != r.CommonDir {
		s.addWorktreeFiles(r.CommonDir, r.CommonDir) // The main worktree keeps its own there.
	}
	s.addHookFolder(r.WorkTree, filepath.Join(r.CommonDir, "hooks"))
	s.addNamedPlaces(r.WorkTree, settings)
}

// addWorktreeFiles adds the files that each worktree has for itself, and returns the settings in them.
func (s *Survey) addWorktreeFiles(gitDir, commonDir string) []setting {
	s.add(Pointer, filepath.Join(gitDir, "commondir"))
	if gitDir != commonDir {
		s.add(Pointer, filepath.Join(gitDir, "gitdir"))
	}

	config := filepath.Join(gitDir, "config.worktree")
	extension := Key{Section: "extensions", Name: "worktreeconfig"}
	if len(valuesOf(readConfig(filepath.Join(commonDir, "config")), extension)) > 0 {
		return s.load(config)
	}
	s.add(Pointer, config) // Git ignores it today, and `git sparse-checkout` would change that.
	return nil
}

// add lists a place, and returns its real path.
func (s *Survey) add(kind Kind, path string) string {
	resolved := s.resolve(path)
	// The null device is the usual way to name no hooks or no config.
	if resolved != os.DevNull && !s.listed[resolved] {
		s.listed[resolved] = true
		s.Places = append(s.Places, Place{Path: resolved, Kind: kind, GitDir: s.gitDir})
		s.Sources = append(s.Sources, resolved)
	}
	return resolved
}

// resolve returns the real path of an absolute one, and lists the links on the way.
func (s *Survey) resolve(path string) string {
	resolved := paths.Real("", path)
	if resolved != path {
		s.addLinks(path, maxLinks)
	}
	return resolved
}

// addLinks lists the links in a path and in their targets. It follows at most limit, and returns what is left of that.
func (s *Survey) addLinks(path string, limit int) int {
	volume := filepath.VolumeName(path)
	dir := volume + string(filepath.Separator)
	for name := range strings.SplitSeq(filepath.ToSlash(path[len(volume):]), "/") {
		next := filepath.Join(dir, name)
		target, err := os.Readlink(next)
		if err == nil && limit > 0 {
			if !slices.Contains(s.Links, next) {
				s.Links = append(s.Links, next)
				s.Sources = append(s.Sources, next)
			}
			limit = s.addLinks(under(dir, target), limit-1)
			next = paths.Real("", next)
		}
		dir = next
	}
	return limit
}
