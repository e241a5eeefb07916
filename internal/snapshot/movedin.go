package snapshot

import "os"

// MarkMovedIn marks those of a look's changes that bring in a file from a place that the turn does not follow, such as
// an ignored folder. isOlder reports whether the file at a path was made before the turn.
func (t *Turn) MarkMovedIn(changes []Change, isOlder func(path string) bool) {
	var stored map[uint64]bool
	for i, change := range changes {
		path := string(change.Path)
		if !change.Creates() || change.After.Kind != File || !isOlder(path) {
			continue
		}
		if info, err := os.Lstat(path); err != nil || hasOtherNames(info) {
			continue
		}
		if stored == nil {
			stored = t.storedInodes(changes)
		}
		changes[i].MovedIn = !stored[change.After.inode]
	}
}

// storedInodes returns the files that undo can put back under the names that they had.
func (t *Turn) storedInodes(changes []Change) map[uint64]bool {
	stored := map[uint64]bool{}
	for _, r := range t.tree.start.where(func(r *row) bool { return r.source != noContent }) {
		stored[r.stamp.inode] = true
	}
	for _, change := range changes {
		earlier := t.history.changes[change.Path]
		wasMovedIn := len(earlier) > 0 && earlier[len(earlier)-1].MovedIn
		if !wasMovedIn {
			stored[change.Before.inode] = true
		}
	}
	return stored
}
