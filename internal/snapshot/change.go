package snapshot

import "cmp"

// Change is what happened to one path during a turn.
type Change struct {
	Path   Name  `json:"path"`
	Before Entry `json:"before"`
	After  Entry `json:"after"`
	// ByOthers is true if it is known that none of the turn's calls made the change.
	ByOthers bool `json:"by_others,omitempty"`
}

// Changes is all that was seen to happen during a turn.
type Changes struct {
	// List is in path order.
	List []Change
	// Uncertain is true if the turn's calls may have made other changes, or not all of these.
	Uncertain bool
}

// ByPath orders changes.
func ByPath(a, b Change) int { return cmp.Compare(a.Path, b.Path) }

// Creates reports whether nothing was at the path before.
func (c Change) Creates() bool { return !c.Before.exists() }

// IsOfFile is false for the making or removing of a folder, and for a change of its mode.
func (c Change) IsOfFile() bool {
	isFile := func(entry Entry) bool { return entry.exists() && entry.Kind != Folder }
	return isFile(c.Before) || isFile(c.After)
}

// EndsLike reports whether two changes leave the same thing behind.
func (c Change) EndsLike(other Change) bool { return c.After.same(other.After) }

// Reversed returns the change that takes this one back.
func (c Change) Reversed() Change {
	return Change{Path: c.Path, Before: c.After, After: c.Before}
}
