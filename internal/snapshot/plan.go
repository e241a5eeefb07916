package snapshot

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/bamboo/bamboo/internal/paths"
)

// Plan sorts a turn's changes by what undoing them would meet now.
type Plan struct {
	// Restore are the changes that can be taken back.
	Restore []Change
	// Conflicts are the changes to paths that have been changed again since.
	Conflicts []Change
	// Kept are the changes that are left as they are, because the path held or holds something that was not stored.
	Kept []Change
}

// Plan looks at each changed path. The changes must be in path order. A path that is already as it was needs
// nothing, so an undo that was itself cut short can be run again.
func (s Store) Plan(changes []Change) Plan {
	present := make([]Entry, len(changes))
	_ = inParallel(len(changes), func(i int) (err error) { // Undo goes on without copies if the disk is full.
		present[i], err = s.recapture(string(changes[i].Path), changes[i].After)
		return err
	})

	p := &planner{store: s, restorable: map[Name]Change{}}
	for i, change := range changes {
		p.classify(change, present[i])
	}

	// Going backward settles what is in a folder before the folder itself.
	for _, change := range slices.Backward(changes) {
		p.keepFolderIfNotEmptied(change)
	}

	plan := Plan{Conflicts: p.conflicts, Kept: p.kept}
	plan.Restore = slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return !p.willRestore(c.Path) })
	return plan
}

// planner is the state of one call of [Store.Plan].
type planner struct {
	store      Store
	restorable map[Name]Change
	conflicts  []Change
	kept       []Change
}

func (p *planner) willRestore(path Name) bool {
	_, ok := p.restorable[path]
	return ok
}

// classify decides about one change, given what is at its path now.
func (p *planner) classify(change Change, now Entry) {
	alwaysFolder := change.Before.Kind == Folder && change.After.Kind == Folder && now.Kind == Folder
	changedSince := !now.same(change.After) && !change.isHalfUndone(now)
	copyIsLost := change.Before.Content != "" && !p.store.Has(change.Before.Content)
	switch {
	case now.same(change.Before):
		// There is nothing to undo.
	case alwaysFolder && changedSince:
		// Only its mode has changed again, which is not worth a conflict.
	case change.Before.unrecorded() || change.After.Kind == Opaque || change.MovedIn || copyIsLost:
		p.kept = append(p.kept, change)
	case changedSince || !p.willHaveFolder(string(change.Path)):
		p.conflicts = append(p.conflicts, change)
	default:
		p.restorable[change.Path] = change
	}
}

// isHalfUndone reports whether a path is in one of the states that [Store.Restore] takes it through.
func (c Change) isHalfUndone(now Entry) bool {
	if now.Kind != Folder {
		return !now.exists() && c.undoNeedsRemoval()
	}
	if c.After.Kind != Folder {
		return c.Before.Kind == Folder // It has been made again, and may lack its mode.
	}
	return now.Mode == c.After.Mode|ownerAccess
}

// willHaveFolder reports whether the folder that holds path is going to be restored, or is there already.
func (p *planner) willHaveFolder(path string) bool {
	parent := filepath.Dir(path)
	if p.restorable[Name(parent)].Before.Kind == Folder {
		return true
	}
	return !isBehindLink(path) && (isFolder(parent) || p.isInDeletedIgnoredFolder(path))
}

// isInDeletedIgnoredFolder reports whether a path lay in an ignored folder that the turn deleted, as a file does that
// was added to git in spite of .gitignore. Restoring it makes the folders anew.
func (p *planner) isInDeletedIgnoredFolder(path string) bool {
	return slices.ContainsFunc(p.kept, func(c Change) bool {
		folder := string(c.Path)
		isGone := c.Before.Kind == Ignored && identity(folder) == ""
		return isGone && folder != path && paths.Within(folder, path) && p.willHaveFolder(folder)
	})
}

// keepFolderIfNotEmptied withdraws a change whose undoing would remove a folder, unless everything in the folder
// goes too.
func (p *planner) keepFolderIfNotEmptied(change Change) {
	folder := string(change.Path)
	removesFolder := p.willRestore(change.Path) && change.After.Kind == Folder && change.Before.Kind != Folder
	if !removesFolder || p.willEmpty(folder) {
		return
	}

	delete(p.restorable, change.Path)
	if !change.Before.exists() {
		p.kept = append(p.kept, change)
		return
	}

	// A file should take the folder's place, and cannot. What is in the folder stays too, since it may be that file.
	p.conflicts = append(p.conflicts, change)
	maps.DeleteFunc(p.restorable, func(path Name, _ Change) bool { return paths.Within(folder, string(path)) })
}

// willEmpty reports whether the plan undoes everything that is now in a folder.
func (p *planner) willEmpty(folder string) bool {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist) // An undo that was cut short may have removed it.
	}
	for _, entry := range entries {
		if !p.willRestore(Name(filepath.Join(folder, entry.Name()))) {
			return false
		}
	}
	return true
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}
