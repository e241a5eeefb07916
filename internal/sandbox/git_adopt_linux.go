package sandbox

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/gitrepo"
)

// isIdle reports whether what has changed since the last settle cannot be the work of this sandbox's commands.
// A process that has left through setsid does not count: it could as well wait for the run to end.
func (g *gitGuard) isIdle() bool { return g.idleSince != 0 }

// adopt treats the submodules and scripts that the user has added between commands like those that were there
// from the start: they are guarded, not disarmed.
func (g *gitGuard) adopt(w *gitWorkspace, survey *gitrepo.Survey) {
	for _, repository := range survey.Repositories {
		if !g.isKnown(repository) && g.isUsersWork(w, repository) {
			w.known[repository.GitDir] = true
			g.copyConfig(repository, w.top)
		}
	}
	for _, place := range survey.Places {
		if place.Kind == gitrepo.Script {
			delete(g.absent, place.Path)
		}
	}
}

// isUsersWork reports whether all that is armed in a repository must come from the user. The file tools also work
// between commands. They write in a .git folder only with approval, but may list in .gitmodules a repository that
// a command has made and that no survey has seen.
func (g *gitGuard) isUsersWork(w *gitWorkspace, r gitrepo.Repository) bool {
	isInDotGit := slices.Contains(strings.Split(r.GitDir, "/"), ".git")
	isNew := stampOf(filepath.Join(r.GitDir, "config")).changed > g.idleSince
	return isInDotGit && r.GitDir == r.CommonDir && (isNew || slices.Contains(w.surveyed, r))
}
