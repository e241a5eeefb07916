package snapshot

import (
	"cmp"
	"maps"
	"slices"
)

// Change is what happened to one path during a turn.
type Change struct {
	Path   Name  `json:"path"`
	Before Entry `json:"before"`
	After  Entry `json:"after"`
	// ByOthers is true if none of the turn's calls made the change. Unless it is Spared, a check or a hook did.
	ByOthers bool `json:"by_others,omitempty"`
	// Spared is true if the change is no part of the turn, so that undo leaves it.
	Spared bool `json:"spared,omitempty"`
	// MaybeByJob is true for a spared change that was made while a background job of the turn's could have run.
	MaybeByJob bool `json:"maybe_by_job,omitempty"`
	// MovedIn is true for a new path whose file came from a place that is not followed. It may be the only copy.
	MovedIn bool `json:"moved_in,omitempty"`
}

func byPath(a, b Change) int { return cmp.Compare(a.Path, b.Path) }

// Creates reports whether nothing was at the path before.
func (c Change) Creates() bool { return !c.Before.exists() }

// Deletes reports whether nothing was at the path afterwards.
func (c Change) Deletes() bool { return !c.After.exists() }

// IsOfFile is false for the making or removing of a folder, and for a change of its mode.
func (c Change) IsOfFile() bool {
	isFile := func(entry Entry) bool { return entry.exists() && entry.Kind != Folder }
	return isFile(c.Before) || isFile(c.After)
}

// IsIgnored reports whether the change makes or alters something that git ignores.
func (c Change) IsIgnored() bool { return c.After.Kind == Ignored }

// isEmpty reports whether the path ends as it began.
func (c Change) isEmpty() bool {
	return c.Before.same(c.After) && (!c.IsIgnored() || c.Before.Stamp == c.After.Stamp)
}

// Reversed returns the change that takes this one back.
func (c Change) Reversed() Change {
	return Change{Path: c.Path, Before: c.After, After: c.Before}
}

// History is all that was seen to happen during a turn. The zero value is empty.
type History struct {
	// Uncertain is true if the turn's calls may have made other changes, or not all of these.
	Uncertain bool
	// Traces are the turn's effects beyond the paths that it follows.
	Traces []Trace

	// changes has, for each path, a change for each stretch in which only the turn or only others changed it.
	changes map[Name][]Change
	// pins is set if some earlier content is only there, as when the disk was too full to copy it.
	pins pins
}

// Add appends changes, each of which is joined to the one that it continues.
func (h *History) Add(changes ...Change) {
	if h.changes == nil {
		h.changes = map[Name][]Change{}
	}
	for _, change := range changes {
		earlier := h.changes[change.Path]
		if n := len(earlier) - 1; n >= 0 && change.continues(earlier[n]) {
			change.Before = earlier[n].Before
			change.ByOthers = change.ByOthers && earlier[n].ByOthers
			change.MaybeByJob = change.MaybeByJob || earlier[n].MaybeByJob
			change.MovedIn = earlier[n].MovedIn
			earlier = earlier[:n]
		}
		if !change.isEmpty() {
			earlier = append(earlier, change)
		}
		h.changes[change.Path] = earlier
	}
}

func (c Change) continues(earlier Change) bool {
	return c.Spared == earlier.Spared && c.Before.same(earlier.After)
}

// EndsWithTurn reports whether the latest change to a path is the turn's.
func (h *History) EndsWithTurn(path Name) bool {
	changes := h.changes[path]
	return len(changes) > 0 && !changes[len(changes)-1].Spared
}

// All returns the changes in path order, and those of one path in the order in which they were made.
func (h *History) All() []Change {
	var all []Change
	for _, path := range slices.Sorted(maps.Keys(h.changes)) {
		all = append(all, h.changes[path]...)
	}
	return all
}

// Split returns, in path order, the changes that undo takes back, and the rest. The former are the turn's last
// change to each path. So where someone else's edit lies between two of the turn's, undo goes back no further.
func (h *History) Split() (undoable, rest []Change) {
	for _, change := range slices.Backward(h.All()) {
		overtaken := len(undoable) > 0 && undoable[len(undoable)-1].Path == change.Path
		if change.Spared || change.IsIgnored() || overtaken {
			rest = append(rest, change)
		} else {
			undoable = append(undoable, change)
		}
	}
	slices.Reverse(undoable)
	slices.Reverse(rest)
	return undoable, rest
}

// Save stores a history and returns its reference.
func (s Store) Save(history *History) (string, error) {
	undoable, rest := history.Split()
	list := pathList{Changes: undoable, Uncertain: history.Uncertain, Traces: history.Traces, Pins: history.pins.name}
	if len(rest) > 0 {
		paths := map[Name]bool{}
		for _, change := range rest {
			paths[change.Path] = true
		}
		list.Histories = slices.DeleteFunc(history.All(), func(c Change) bool { return !paths[c.Path] })
	}
	return s.putList(list)
}

// Load is the inverse of [Store.Save].
func (s Store) Load(ref string) (*History, error) {
	list, err := s.getList(ref)
	if err != nil {
		return nil, err
	}
	history := &History{Uncertain: list.Uncertain, Traces: list.Traces, pins: s.pinsNamed(list.Pins)}
	history.pins.fetchMissed(s, list.Histories)
	history.pins.fetchMissed(s, list.Changes)
	history.Add(list.Histories...)
	for _, change := range list.Changes {
		if history.changes[change.Path] == nil {
			history.Add(change)
		}
	}
	return history, nil
}
