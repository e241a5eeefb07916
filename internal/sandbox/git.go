package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
)

// addRepositories opens what git must write for the workspaces, and guards what it would later run.
func (s *Spec) addRepositories() {
	for _, workspace := range s.Workspaces {
		writable, guarded := gitPlaces(workspace)
		if !s.ReadOnly {
			s.Writable = slices.Concat(s.Writable, writable)
		}
		s.Guarded = slices.Concat(guarded, s.Guarded)
	}
}

// gitPlaces returns what git must write outside a workspace, and what in its repository would later
// run unconfined.
func gitPlaces(workspace string) (writable, guarded []string) {
	dotGit := filepath.Join(workspace, ".git")
	if info, err := os.Stat(dotGit); err == nil && info.IsDir() {
		return nil, gitSettings(dotGit)
	}

	// A linked worktree keeps its data in the main repository. Anyone can write a .git file, so it
	// counts only if that repository points back at it.
	worktreeDir := readGitPointer(workspace, ".git")
	pointsBack := readGitPointer(worktreeDir, "gitdir") == dotGit
	if !pointsBack || filepath.Base(filepath.Dir(worktreeDir)) != "worktrees" {
		return nil, []string{dotGit}
	}

	commonDir := filepath.Dir(filepath.Dir(worktreeDir))
	guarded = append(gitSettings(commonDir),
		dotGit,
		worktreeDir+"/commondir",
		worktreeDir+"/gitdir",
		worktreeDir+"/config.worktree",
	)
	return []string{commonDir}, guarded
}

// readGitPointer returns the path that the file name in dir holds, or dir itself if it cannot be read.
func readGitPointer(dir, name string) string {
	content, _ := paths.ReadText(filepath.Join(dir, name), 4096)
	target := strings.TrimSpace(strings.TrimPrefix(content, "gitdir:"))
	return paths.Real(dir, target)
}

// gitSettings lists the config files and hook folders of a repository and its submodules.
func gitSettings(gitDir string) []string {
	// The folder of hooks must exist to be guarded.
	_ = os.Mkdir(filepath.Join(gitDir, "hooks"), 0o777)

	configs, _ := filepath.Glob(filepath.Join(gitDir, "modules", "*", "config"))
	configs = append(configs, filepath.Join(gitDir, "config"))

	var places []string
	for _, config := range configs {
		places = append(places,
			paths.Real("", config),
			paths.Real("", config+".worktree"),
			paths.Real(filepath.Dir(config), "hooks"),
		)
	}
	return places
}
