package sandbox

import (
	"slices"

	"github.com/bamboo/bamboo/internal/gitrepo"
	"github.com/bamboo/bamboo/internal/paths"
)

// repositories is what a completed spec knows of git.
type repositories struct {
	// surveys has one for each workspace, in their order.
	surveys []*gitrepo.Survey
	// guarded are the places that have been added to the spec's own.
	guarded []gitrepo.Place
	// needGuards are the git folders that may be open only if the back end can guard places inside them.
	needGuards []string
}

// addRepositories opens what git must write for the workspaces, and guards what it would later run.
func (s *Spec) addRepositories() {
	for i, workspace := range s.Workspaces {
		survey := gitrepo.Inspect(workspace)
		s.git.surveys = append(s.git.surveys, survey)
		if len(survey.Repositories) > 0 {
			s.openGitFolder(survey.Repositories[0], workspace, i == 0)
		}
	}

	for _, survey := range s.git.surveys {
		for _, place := range s.placesToGuard(survey, s.checkouts(survey)) {
			s.git.guarded = append(s.git.guarded, place)
			s.Guarded = append(slices.Clip(s.Guarded), place.Path)
		}
	}
}

// openGitFolder lets commands commit in a workspace whose git folder lies outside it.
func (s *Spec) openGitFolder(r gitrepo.Repository, workspace string, isFirst bool) {
	if !r.OwnsGitFolders() {
		return
	}
	if s.ReadOnly {
		if paths.Within(s.Temp, r.CommonDir) && !withinAny(s.Writable, r.CommonDir) {
			s.Guarded = append(slices.Clip(s.Guarded), r.CommonDir)
		}
		return
	}
	if withinAny(s.writable(), r.CommonDir) {
		return
	}

	isLinkedWorktree := r.WorkTree == workspace && r.GitDir != r.CommonDir
	if !isLinkedWorktree {
		// An added folder brings nothing with it. A repository of the home folder holds start-up scripts, and
		// is around every workspace that has none of its own.
		if !isFirst || paths.Within(r.WorkTree, paths.Real("", paths.Home())) {
			return
		}
		s.git.needGuards = append(s.git.needGuards, r.CommonDir)
	}
	s.Writable = append(slices.Clip(s.Writable), r.CommonDir)
}

// checkouts returns the git folders of the checkouts whose places are worth guarding. That leaves out a
// worktree that commands can write: guards would not make it safe, and would keep them from removing it.
func (s *Spec) checkouts(survey *gitrepo.Survey) map[string]bool {
	gitDirs := map[string]bool{"": true}
	for _, repository := range survey.Repositories {
		gitDirs[repository.GitDir] = true
	}
	for _, sibling := range survey.Siblings {
		if !s.commandsWrite(sibling.WorkTree) {
			gitDirs[sibling.GitDir] = true
		}
	}
	return gitDirs
}

// placesToGuard returns the places of the given checkouts that commands could otherwise write.
//
// The file of a hook manager is not among them. Branches differ in it too often, and formatters open it to write.
func (s *Spec) placesToGuard(survey *gitrepo.Survey, checkouts map[string]bool) []gitrepo.Place {
	var places []gitrepo.Place
	for _, place := range survey.Places {
		if place.Kind != gitrepo.ManagerConfig && checkouts[place.GitDir] && s.commandsWrite(place.Path) {
			places = append(places, place)
		}
	}
	return places
}

// commandsWrite reports whether commands may write at a real path.
func (s *Spec) commandsWrite(path string) bool {
	closed := slices.Concat(s.Guarded, s.Hidden, s.readOnlyInTemp())
	return longestHolding(s.writableWithTemp(), path) > longestHolding(closed, path)
}

// longestHolding returns the length of the most specific of the places that holds a path, or zero if none does.
func longestHolding(places []string, path string) int {
	longest := 0
	for _, place := range places {
		if paths.Within(place, path) {
			longest = max(longest, len(place))
		}
	}
	return longest
}
