package snapshot

import (
	"path/filepath"
)

// state maps absolute paths to what is there. Its entries have no Path of their own.
type state map[string]Entry

func (s state) hides(path string) bool {
	return hides(path, func(path string) Entry { return s[path] })
}

// hides reports whether a path is at or below one whose content was not recorded. The entries then say nothing
// about what was there.
func hides(path string, entryOf func(path string) Entry) bool {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if entry := entryOf(path); entry.exists() {
			return entry.unrecorded()
		}
	}
	return false
}

// tree is how a workspace stood at the last look: as it did at first, but for the few paths that have been seen since.
type tree struct {
	start table
	later state
	// dropped has the paths of start that are no longer followed.
	dropped map[string]bool
}

func newTree(start table) tree {
	return tree{start: start, later: state{}, dropped: map[string]bool{}}
}

func (t tree) get(path string) Entry {
	if entry, isLater := t.later[path]; isLater || t.dropped[path] {
		return entry
	}
	return t.start.get(path)
}

func (t tree) has(path string) bool {
	_, isLater := t.later[path]
	return isLater || !t.dropped[path] && t.start.find(path) != nil
}

func (t tree) set(path string, entry Entry) {
	t.later[path] = entry
	delete(t.dropped, path)
}

func (t tree) drop(path string) {
	delete(t.later, path)
	t.dropped[path] = true
}

func (t tree) hides(path string) bool { return hides(path, t.get) }

// stands reports whether a row of start is still the last word on its path.
func (t tree) stands(r *row) bool {
	_, isLater := t.later[r.path]
	return !isLater && !t.dropped[r.path]
}

// paths yields each path that is followed, in no order.
func (t tree) paths(yield func(string) bool) {
	for i := range t.start {
		if t.stands(&t.start[i]) && !yield(t.start[i].path) {
			return
		}
	}
	for path := range t.later {
		if !yield(path) {
			return
		}
	}
}
