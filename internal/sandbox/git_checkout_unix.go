//go:build linux || darwin

package sandbox

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/gitrepo"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/shellword"
)

// maxNamesInNote is how many files or keys one note lists.
const maxNamesInNote = 10

// checkoutWatch finds the files that git was to change in a work tree and could not. Git may say nothing of
// them, and may exit with 0.
type checkoutWatch struct {
	spec       *Spec
	repository gitrepo.Repository

	// index is the index as it last was. Git replaces that file whole, so this one keeps what it had.
	index      *os.File
	indexStamp stamps
	headStamp  stamps
	// managerFiles are those of the installed hook managers.
	managerFiles stamps

	// stayed are the files that a move of HEAD has left behind, and of which nobody has been told.
	stayed map[string]gitrepo.Entry
	// edited are the manager files that commands have changed, and of which nobody has been told.
	edited []string
}

// checkoutWatches has one watch for each work tree that holds a workspace.
type checkoutWatches []*checkoutWatch

func watchCheckouts(spec *Spec) checkoutWatches {
	var watches checkoutWatches
	for _, survey := range spec.git.surveys {
		if spec.ReadOnly || len(survey.Repositories) == 0 {
			continue
		}
		repository := survey.Repositories[0]
		if slices.ContainsFunc(watches, func(w *checkoutWatch) bool { return w.repository == repository }) {
			continue
		}
		inGitDir := func(name string) string { return filepath.Join(repository.GitDir, name) }
		w := &checkoutWatch{
			spec:         spec,
			repository:   repository,
			indexStamp:   stampAll(inGitDir("index")),
			headStamp:    stampAll(inGitDir("HEAD"), inGitDir("logs/HEAD")),
			managerFiles: stamps{},
			stayed:       map[string]gitrepo.Entry{},
		}
		for _, place := range survey.Places {
			if place.Kind == gitrepo.ManagerConfig {
				w.managerFiles[place.Path] = stampOf(place.Path)
			}
		}
		w.openIndex()
		watches = append(watches, w)
	}
	return watches
}

// notes returns what has not been told yet, with what the output of the last command shows.
func (watches checkoutWatches) notes(output string) []string {
	var notes []string
	for _, w := range watches {
		notes = append(notes, w.notes(output)...)
	}
	return notes
}

func (watches checkoutWatches) close() {
	for _, w := range watches {
		_ = w.index.Close()
	}
}

// openIndex leaves w.index nil if there is none, which reads as an error.
func (w *checkoutWatch) openIndex() {
	_ = w.index.Close()
	w.index, _ = os.OpenFile(filepath.Join(w.repository.GitDir, "index"), paths.ReadFlags, 0)
}

// skip forgets what has happened since the last look, which was the user's doing.
func (watches checkoutWatches) skip() {
	for _, w := range watches {
		w.headStamp.update()
		w.managerFiles.update()
		if len(w.indexStamp.update()) > 0 {
			w.openIndex()
		}
	}
}

// look records what commands have done since the last look. It returns the submodules that they put in the index.
func (w *checkoutWatch) look() (submodules []string) {
	w.edited = append(w.edited, w.managerFiles.update()...)
	headMoved := len(w.headStamp.update()) > 0
	if len(w.indexStamp.update()) == 0 {
		return nil
	}

	headMoved = headMoved && !w.repository.WasJustReset() // A reset leaves files alone, or else fails aloud.
	earlier := w.index
	defer earlier.Close()
	w.index = nil
	w.openIndex()
	before, errBefore := w.repository.ReadIndex(earlier)
	after, err := w.repository.ReadIndex(w.index)
	if err != nil {
		return nil
	}
	for _, change := range before.ChangesTo(after) {
		path := filepath.Join(w.repository.WorkTree, change.Path)
		old, now := change.Before, change.After
		switch {
		case !filepath.IsLocal(change.Path):
		case now.IsSubmodule:
			submodules = append(submodules, path)
		case !headMoved || errBefore != nil || now.IsSkipped || old.IsSubmodule:
		case !w.spec.commandsWrite(path) && old.Matches(path):
			w.stayed[path] = now
		}
	}
	return submodules
}

func (w *checkoutWatch) notes(output string) []string {
	var notes []string
	if len(w.stayed) > 0 {
		notes = append(notes, w.stayedNote())
	}

	refused := slices.DeleteFunc(w.refusedIn(output), func(path string) bool {
		_, told := w.stayed[path]
		return told
	})
	if len(refused) > 0 {
		notes = append(notes, fmt.Sprintf("Git could not change %s, so its work may be half done. %s "+
			"See `git status`; the user can run the same git command outside the sandbox.",
			w.spec.list(refused), w.reason(refused)))
	}

	if len(w.edited) > 0 {
		slices.Sort(w.edited)
		notes = append(notes, fmt.Sprintf("This command changed %s. An installed git hook takes its commands from "+
			"there and runs them outside the sandbox, so the user should read the change before they next commit.",
			w.spec.list(slices.Compact(w.edited))))
	}
	clear(w.stayed)
	w.edited = nil
	return notes
}

func (w *checkoutWatch) stayedNote() string {
	files := slices.Sorted(maps.Keys(w.stayed))
	var toRestore, toRemove, remedies []string
	for _, path := range files {
		if w.stayed[path].ID == "" {
			toRemove = append(toRemove, path)
		} else {
			toRestore = append(toRestore, path)
		}
	}
	if len(toRestore) > 0 {
		remedies = append(remedies, "git restore -- "+w.spec.arguments(toRestore))
	}
	if len(toRemove) > 0 {
		remedies = append(remedies, "rm -- "+w.spec.arguments(toRemove))
	}
	remedy := "run `" + strings.Join(remedies, " && ") + "` outside the sandbox"
	if len(files) > maxNamesInNote {
		remedy = "restore or remove them outside the sandbox"
	}
	return fmt.Sprintf("Git moved to another commit, but %s stayed as before. %s `git status` shows the difference "+
		"as a change: do not commit it. To finish, the user can %s.", w.spec.list(files), w.reason(files), remedy)
}

// reason says why commands cannot write the files.
func (w *checkoutWatch) reason(files []string) string {
	var reasons []string
	isGuarded := func(path string) bool { return withinAny(w.spec.Workspaces, path) }
	if slices.ContainsFunc(files, isGuarded) {
		reasons = append(reasons, "The sandbox guards hooks, the settings of git and of agents, and hidden files.")
	}
	if slices.ContainsFunc(files, func(path string) bool { return !isGuarded(path) }) {
		reasons = append(reasons, "The work tree is read-only outside the workspace, unless the run has --add-dir "+
			shellword.Quote(w.repository.WorkTree)+".")
	}
	return strings.Join(reasons, " ")
}

// refusedIn returns the files that git says it could not change, and that commands indeed cannot write.
func (w *checkoutWatch) refusedIn(output string) []string {
	complaints := []string{
		"error: unable to unlink old ", "warning: unable to unlink ", "error: unable to create file ",
		"error: unable to create symlink ", "fatal: cannot create directory at ",
	}
	var refused []string
	for _, complaint := range complaints {
		for _, rest := range strings.Split(output, complaint)[1:] {
			name, _, _ := strings.Cut(rest, ": ")
			name = strings.Trim(name, "'")
			path := filepath.Join(w.repository.WorkTree, name)
			if filepath.IsLocal(name) && !strings.Contains(name, "\n") && !w.spec.commandsWrite(path) {
				refused = append(refused, path)
			}
		}
	}
	slices.Sort(refused)
	return slices.Compact(refused)
}

// show spells a path from the workspace.
func (s *Spec) show(path string) string {
	relative, err := filepath.Rel(s.Workspaces[0], path)
	if err != nil {
		return path
	}
	return relative
}

// list names paths in a sentence.
func (s *Spec) list(places []string) string {
	names := make([]string, len(places))
	for i, path := range places {
		names[i] = s.show(path)
	}
	return listNames(names)
}

func listNames(names []string) string {
	if len(names) > maxNamesInNote {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxNamesInNote], ", "), len(names)-maxNamesInNote)
	}
	return strings.Join(names, ", ")
}

// arguments names paths in a command line.
func (s *Spec) arguments(places []string) string {
	words := make([]string, len(places))
	for i, path := range places {
		words[i] = shellword.Quote(s.show(path))
	}
	return strings.Join(words, " ")
}
