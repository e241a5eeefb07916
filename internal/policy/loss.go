package policy

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/tools"
)

// This file decides whether deleting or reverting files would lose anything.

// maxWalked is how many files and folders are looked at for one line, by its finds and again among its targets.
const maxWalked = 500_000

// loss says what a command that destroys files would lose for good, or returns "" if nothing.
func (p *Policy) loss(l *line, c command) string {
	targets, known := l.targets(c)
	if !known {
		return "what it would reach cannot be worked out"
	}

	if l.check == nil {
		l.check = p.newLossCheck(l.undo)
		l.movedLoss = l.lossAmongMoved()
	}
	return cmp.Or(l.check.describeLoss(targets), l.movedLoss)
}

// lossAmongMoved is the loss if what the line moves is among a command's targets by the time that it runs.
func (l *line) lossAmongMoved() string {
	var targets []target
	for _, c := range l.effectiveCommands() {
		moved, known := l.locateAll(c, c.movedFiles(), false, true)
		if !known {
			return "the line also moves files that cannot be worked out"
		}
		targets = append(targets, moved...)
	}
	return l.check.describeLoss(targets)
}

// describeLoss says what would be lost with some targets, or returns "" if nothing.
func (c *lossCheck) describeLoss(targets []target) string {
	for _, t := range targets {
		lost := c.firstLoss(t)
		switch {
		case c.walked > maxWalked:
			return "it would reach too many files to check"
		case lost != "" && t.shownAs != "":
			return "undo could not bring back " + t.shownAs
		case lost != "":
			return "undo could not bring back " + paths.Show(c.policy.Workspaces[0], lost)
		}
	}
	return ""
}

// lossCheck looks at the targets of one line.
type lossCheck struct {
	policy *Policy
	undo   tools.Undo
	home   string
	walked int
	// ignored has what git said of each folder that it was asked about.
	ignored map[string]bool
}

func (p *Policy) newLossCheck(undo tools.Undo) *lossCheck {
	return &lossCheck{policy: p, undo: undo, home: paths.Real("", paths.Home()), ignored: map[string]bool{}}
}

// firstLoss returns a path at or below a target that could not be brought back, or "" if there is none.
func (c *lossCheck) firstLoss(t target) string {
	info, err := os.Lstat(t.path)
	if os.IsPermission(err) {
		return t.path
	}
	if err != nil {
		return ""
	}
	// Most of what git reverts is settled here, without a look at the folders above each file.
	if t.reverted && !info.IsDir() && c.undo.Stored(t.path) {
		return ""
	}
	return c.firstLossAt(t, t.path, info.IsDir(), c.isInDisposableFolder(t.path))
}

// firstLossAt looks at one path and all below it. Disposable is true in a cache or the temp folder.
func (c *lossCheck) firstLossAt(t target, path string, isFolder, disposable bool) string {
	c.walked++
	p := c.policy
	if c.walked > maxWalked || slices.Contains(p.Workspaces, path) || path == p.Temp || path == c.home {
		return path
	}
	if filepath.Base(path) == ".git" {
		if slices.Contains(p.Workspaces, filepath.Dir(path)) {
			return path
		}
		disposable = false
	}
	isGuarded := !t.reverted && slices.Contains(p.Guarded, path)
	if isGuarded || slices.Contains(p.Credentials, path) || slices.Contains(p.Hidden, path) {
		return path
	}

	if !isFolder {
		if c.canSpare(t, path, disposable) {
			return ""
		}
		return path
	}

	entries, err := os.ReadDir(path)
	if err != nil {
		return path
	}
	disposable = disposable || c.isCache(path)
	for _, entry := range entries {
		below := filepath.Join(path, entry.Name())
		if lost := c.firstLossAt(t, below, entry.IsDir(), disposable); lost != "" {
			return repositoryOr(path, lost)
		}
	}
	return ""
}

// repositoryOr names a whole .git folder in place of a file in it.
func repositoryOr(folder, file string) string {
	if filepath.Base(folder) == ".git" {
		return folder
	}
	return file
}

// canSpare reports whether nothing is lost with a file.
func (c *lossCheck) canSpare(t target, path string, disposable bool) bool {
	if (disposable || c.isProduct(path)) && !c.undo.Displaced(path) {
		return true
	}
	if c.undo.Made(path) {
		return true
	}
	// Undo would bring back a hook or a setting, but too late for what ran without it.
	if !t.reverted && c.policy.runsUnconfined(tools.Path{Named: path, Real: path}) {
		return false
	}
	return c.undo.Stored(path)
}

// isInDisposableFolder reports whether a path lies in a cache, or in the temp folder but in no repository there.
func (c *lossCheck) isInDisposableFolder(path string) bool {
	p := c.policy
	if paths.WithinAny(p.Credentials, path) || paths.WithinAny(p.Hidden, path) {
		return false
	}
	inTemp := p.isInTemp(path) && p.Temp != c.home
	if !inTemp && !paths.WithinAny(p.Workspaces, path) {
		return false
	}

	for dir := filepath.Dir(path); dir != p.Temp && !slices.Contains(p.Workspaces, dir); dir = filepath.Dir(dir) {
		if filepath.Base(dir) == ".git" || isRepository(dir) || dir == filepath.Dir(dir) {
			return false
		}
		if c.isCache(dir) {
			return true
		}
	}
	return inTemp
}

// Effects is what a recorder must know of a call, besides the files that it changes.
type Effects struct {
	// Displaces lists where the call puts content that undo could not bring back. It would look new there.
	Displaces []string
	// Lingers is true if the call may leave a process running.
	Lingers bool
}

// Effects looks at a call that is about to run.
func (p *Policy) Effects(action *tools.Action, undo tools.Undo) Effects {
	check := p.newLossCheck(undo)
	isPrecious := func(path string) bool { return check.firstLoss(target{path: path, reverted: true}) != "" }

	call := action.Command
	if call == nil {
		if action.Writes && action.Path.Real != "" && isPrecious(action.Path.Real) {
			return Effects{Displaces: []string{action.Path.Real}}
		}
		return Effects{}
	}

	l := readLine(call.Line, call.Dir.Real)
	effects := Effects{Lingers: call.Background || l.lingers}
	for _, c := range l.effectiveCommands() {
		var transfers []transfer
		if c.moves() {
			transfers = c.transfers()
		}
		for _, file := range c.editedInPlace() {
			transfers = append(transfers, transfer{from: file, to: file})
		}
		for _, t := range transfers {
			sources, _ := l.locate(c, t.from, false)
			if slices.ContainsFunc(sources, isPrecious) {
				destinations, _ := l.locate(c, t.to, false)
				effects.Displaces = append(effects.Displaces, destinations...)
			}
		}
	}
	return effects
}

// Destroys reports whether a call runs a command that deletes or reverts files.
func Destroys(action *tools.Action) bool {
	if action == nil || action.Command == nil {
		return false
	}
	l := readLine(action.Command.Line, action.Command.Dir.Real)
	return slices.ContainsFunc(l.commands, l.destroysFiles)
}
