package sandbox

import (
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/bamboo/bamboo/internal/gitrepo"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/text"
)

// maxNotes is how many notes wait to be collected.
const maxNotes = 20

// gitGuard is what bamboo does for git around the commands of a sandbox. The zero value does nothing.
type gitGuard struct {
	mu      sync.Mutex
	notes   text.Notes
	running int // how many commands have started and not ended
	// ended are the commands that may have left processes behind.
	ended []*proc.Process
	// idleSince is when the last of all those processes was seen to be gone, by the clock of stamps. It is zero
	// while any may be running.
	idleSince int64

	// spec is the launcher's, with the guards that have been added since.
	spec *Spec
	// unguarded is the spec without git's own guards, which hold only for what exists.
	unguarded *Spec
	started   int64 // by the clock of stamps
	checkouts checkoutWatches

	// The rest is used only with namespaces.
	workspaces   []*gitWorkspace
	copies       []*configCopy
	huskies      []*huskyCopy
	placeholders placeholders
	pending      []guard         // what the keeper has yet to be told
	isKept       map[string]bool // the paths that the keeper has or will be told
	absent       map[string]bool // the guarded paths that have nothing to mount over
	reported     map[string]bool
}

// gitWorkspace is what git would use in one workspace.
type gitWorkspace struct {
	path string
	// known are the git folders of the checkouts that were there before the first command.
	known map[string]bool
	// top is the repository that the workspace was in then, or zero.
	top gitrepo.Repository
	// embedded are the repositories that commands have put in the index.
	embedded []string
	// surveyed are the repositories of the last survey.
	surveyed []gitrepo.Repository
	sources  stamps
}

// open prepares for a launcher that has yet to lay its mounts.
func (g *gitGuard) open(spec Spec, withNamespaces bool) {
	g.mu.Lock()
	defer g.mu.Unlock()

	unguarded := spec
	unguarded.Guarded = slices.DeleteFunc(slices.Clone(spec.Guarded), func(path string) bool {
		return slices.ContainsFunc(spec.git.guarded, func(place gitrepo.Place) bool { return place.Path == path })
	})
	g.spec = &spec
	g.unguarded = &unguarded
	g.checkouts = watchCheckouts(g.spec)
	if !withNamespaces {
		return
	}

	g.started = fileTime()
	g.idleSince = g.started
	g.isKept = map[string]bool{}
	g.absent = map[string]bool{}
	g.reported = map[string]bool{}

	for i, survey := range spec.git.surveys {
		w := &gitWorkspace{
			path:    spec.Workspaces[i],
			known:   spec.checkouts(survey),
			sources: stampAll(survey.Sources...),
		}
		g.workspaces = append(g.workspaces, w)
		if len(survey.Repositories) > 0 {
			w.top = survey.Repositories[0]
			g.checkCommonDir(w.top)
		}
		for _, repository := range survey.Repositories {
			g.copyConfig(repository, w.top)
		}
		g.copyHusky(survey, w.top)
		g.guardPlaces(w, survey)
		g.guardLinks(survey)
		g.hidePlaceholders(w.top)
	}
	for _, path := range unguarded.Guarded {
		if stampOf(path).exists() && withinAny(spec.writableWithTemp(), path) {
			g.keep(guard{Path: path})
		}
	}
}

// fileTime reads the clock that files get their times from.
func fileTime() int64 {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now)
	return now.Nano()
}

// commandStarting is called before anything is done to start a command. It must be followed by commandEnded.
func (g *gitGuard) commandStarting() {
	g.mu.Lock()
	defer g.mu.Unlock()

	if g.running == 0 {
		g.checkouts.skip()
	}
	g.running++
}

// beforeCommand takes in what the user has changed since the last command, and puts every guard in place.
func (g *gitGuard) beforeCommand(keeper *keeperConn) error {
	g.mu.Lock()
	defer g.mu.Unlock()

	g.settle()
	g.idleSince = 0
	added := g.pending
	g.pending = nil
	return keeper.keep(added)
}

// commandEnded takes nil for a command that could not be started.
func (g *gitGuard) commandEnded(process *proc.Process) {
	g.mu.Lock()
	defer g.mu.Unlock()

	g.running--
	if process != nil {
		g.ended = append(g.ended, process)
	}
	g.settle()
}

// settle carries settings over, and disarms what the kernel could not stop. When nothing has changed it only
// takes stamps.
func (g *gitGuard) settle() {
	if g.isIdle() {
		g.checkouts.skip()
	}
	for _, private := range g.copies {
		g.note(private.sync()...)
	}
	for _, husky := range g.huskies {
		if husky.sync() {
			folder := g.spec.show(husky.real)
			g.note("The changes to " + folder + " were not kept, since the user's git runs those hooks.")
		}
	}
	for _, checkout := range g.checkouts {
		submodules := checkout.look()
		for _, w := range g.workspaces {
			if w.top == checkout.repository && len(submodules) > 0 {
				w.embedded = slices.Compact(slices.Sorted(slices.Values(append(w.embedded, submodules...))))
				g.review(w)
			}
		}
	}
	for _, w := range g.workspaces {
		if len(w.sources.update()) > 0 {
			g.review(w)
		}
	}
}

// review surveys a workspace again.
func (g *gitGuard) review(w *gitWorkspace) {
	// A pointer that a command has planted would lead the survey astray.
	for _, path := range slices.Sorted(maps.Keys(g.absent)) {
		if filepath.Base(path) == "commondir" {
			g.setAside(path)
		}
	}
	survey := gitrepo.Inspect(w.path)
	for _, dir := range w.embedded {
		survey.AddCheckout(dir)
	}

	// What is stamped for the first time may have changed since the survey read it, so it counts as changed.
	previous := w.sources
	w.sources = stamps{}
	for _, path := range survey.Sources {
		w.sources[path] = previous[path]
	}

	if g.isIdle() && w.top.GitDir != "" {
		g.adopt(w, survey)
	}
	w.surveyed = survey.Repositories
	g.guardPlaces(w, survey)
	for _, path := range slices.Sorted(maps.Keys(g.absent)) {
		g.setAside(path)
		w.sources[path] = stampOf(path)
	}
	if w.top.GitDir == "" && len(survey.Repositories) > 0 {
		g.reportRepository(survey)
		return
	}
	for _, repository := range survey.Repositories {
		if !g.isKnown(repository) {
			g.disarmRepository(repository, w.top)
		}
	}
}

// isKnown reports whether a checkout was there before the first command, or shares the settings of one that was.
func (g *gitGuard) isKnown(r gitrepo.Repository) bool {
	return slices.ContainsFunc(g.workspaces, func(w *gitWorkspace) bool {
		isWorktree := r.CommonDir == w.top.CommonDir && r.OwnsGitFolders()
		return w.known[r.GitDir] || isWorktree
	})
}

func (g *gitGuard) note(notes ...string) {
	for _, note := range notes {
		g.notes.Add(note, maxNotes)
	}
}

// collect returns the notes that have not been collected yet.
func (g *gitGuard) collect(output string) []string {
	g.mu.Lock()
	defer g.mu.Unlock()

	g.ended = slices.DeleteFunc(g.ended, func(process *proc.Process) bool { return !process.Alive() })
	g.settle()
	if !g.isIdle() && g.running == 0 && len(g.ended) == 0 {
		g.idleSince = fileTime()
	}
	return slices.Concat(g.notes.Take(), g.checkouts.notes(output))
}

// close settles for the last time and clears up. The launcher has ended.
func (g *gitGuard) close() {
	g.mu.Lock()
	defer g.mu.Unlock()

	g.settle()
	g.note(g.checkouts.notes("")...)
	g.checkouts.close()
	for _, private := range g.copies {
		private.remove()
	}
	g.placeholders.release()

	g.checkouts = nil
	g.workspaces = nil
	g.copies = nil
	g.huskies = nil
	g.pending = nil
}
