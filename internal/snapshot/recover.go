package snapshot

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/bamboo/bamboo/internal/tempname"
)

// Recover returns the history of a turn that was killed. What changed after its last step, where a call was then at
// work, is taken for the turn's. The end of that is the start of the first later turn that has a snapshot of the same
// workspace, or else now.
func (s Store) Recover(refs []string, later ...[]string) (*History, error) {
	t := s.Begin(&History{})
	last := pathList{Quiet: true}
	for _, ref := range refs {
		var err error
		last, err = s.getList(ref)
		if err != nil {
			return nil, err
		}
		if err := t.replay(last); err != nil {
			return nil, err
		}
	}

	// Undo needs no copy of what it takes away, so these looks do without one if the disk is full.
	var since []Change
	if last.Quiet {
		for _, path := range last.Writing {
			changes, _ := t.LookAt(string(path))
			since = append(since, changes...)
		}
	} else if end, found := s.firstTree(t.root, later); found {
		since = t.lookBack(end)
	} else {
		since, _ = t.Look()
	}
	t.history.Add(since...)
	t.history.Uncertain = true
	t.TraceRepositories()
	return t.history, nil
}

// ClearAfter removes the temporary files of the writes that were under way at a turn's last step.
func (s Store) ClearAfter(step string) {
	list, _ := s.getList(step)
	for _, file := range list.Writing {
		tempname.Clear(filepath.Dir(string(file)))
	}
}

func (t *Turn) replay(list pathList) error {
	switch {
	case list.Root != "":
		start, err := t.store.tableOf(list)
		t.setRoot(list.Root)
		t.tree = newTree(start)
		t.files = state{}
		t.pins = pins{}
		return err
	case list.Restarts:
		t.history = &History{Traces: list.Traces}
		t.history.Add(list.Changes...)
		t.repositories = nil
		return nil
	}

	if err := t.replayCopies(list); err != nil {
		return err
	}
	for _, entry := range list.Entries {
		path := string(entry.Path)
		entry.Path = ""
		if !entry.exists() && t.treeWouldShow(path) {
			t.tree.set(path, entry)
		} else {
			t.files[path] = entry
		}
	}
	t.repositories = append(t.repositories, list.Repositories...)
	t.history.Add(list.Changes...)
	for _, change := range list.Changes {
		path := string(change.Path)
		if change.After.Kind == Folder {
			change.After.Stamp = "" // It may not have been listed.
		}
		if _, named := t.files[path]; named {
			t.tree.drop(path)
			t.files[path] = change.After
		} else {
			t.tree.set(path, change.After)
		}
	}
	return nil
}

// replayCopies takes in what a step has learnt of the files that the first snapshot left unread.
func (t *Turn) replayCopies(step pathList) (err error) {
	if step.Tree != "" {
		t.pins = t.store.pinsNamed(step.Pins)
		t.tree.start, err = t.store.getTable(step.Tree)
	}
	for _, kept := range step.Kept {
		if r := t.tree.start.find(string(kept.Path)); r != nil {
			*r = rowOf(r.path, kept)
		}
	}
	return err
}

// firstTree returns how the first of some turns that covers a workspace found it, with all that it went on to copy.
func (s Store) firstTree(root string, turns [][]string) (start table, found bool) {
	for _, refs := range turns {
		if root == "" || len(refs) == 0 {
			continue
		}
		if list, err := s.getList(refs[0]); err != nil || list.Root != root {
			continue
		}

		later := s.Begin(&History{})
		for i, ref := range refs {
			list, err := s.getList(ref)
			if err != nil || i > 0 && list.Root != "" || later.replay(list) != nil {
				break // A second snapshot is from after a pause.
			}
		}
		return later.tree.start, later.tree.start != nil
	}
	return nil, false
}

// endOf returns a later snapshot's entry, with the content of a file that it left unread if that is still there. If it
// is not, no file is the same as the entry, and undo finds a conflict.
func (t *Turn) endOf(path string, end table) Entry {
	entry := end.get(path)
	if entry.LacksCopy() && entry.isCurrent(path) {
		entry, _ = t.store.capture(path, Entry{}) // Undo needs no copy of what it takes away.
	}
	return entry
}

// lookBack is [Turn.Look] for a turn whose end is known only from how a later turn found the workspace.
func (t *Turn) lookBack(end table) []Change {
	unknown := slices.Collect(maps.Keys(t.files))
	var suspects []string
	for path := range t.tree.paths {
		was := t.tree.get(path)
		is := end.get(path)
		_, named := t.files[path]
		isUntouched := was.Stamp != "" && was.Stamp == is.Stamp && was.Kind != Ignored
		switch {
		case named || isUntouched || was.Kind == Ignored && is.exists():
		case is.Kind == Ignored || !is.exists() && hides(path, end.get):
			unknown = append(unknown, path)
		default:
			suspects = append(suspects, path)
		}
	}

	var changes []Change
	t.redeem(suspects)
	for _, path := range suspects {
		change := Change{Path: Name(path), Before: t.tree.get(path), After: t.endOf(path, end)}
		if !change.isEmpty() {
			changes = append(changes, change)
		}
	}
	changes = append(changes, t.addedBy(end, vanishedIdentities(changes))...)

	present, _ := t.compare(unknown) // Undo needs no copy of what it takes away.
	return append(changes, present...)
}

// addedBy returns a change for each path of a later snapshot that the turn does not follow.
func (t *Turn) addedBy(end table, vanished map[string]bool) []Change {
	var added []Change
	moved := state{}
	for i := range end {
		path := end[i].path
		if t.follows(path) || t.tree.hides(path) || moved.hides(path) {
			continue
		}
		is := Entry{Kind: Opaque}
		if len(vanished) > 0 && vanished[identity(path)] {
			moved[path] = is
		} else {
			is = t.endOf(path, end)
		}
		added = append(added, Change{Path: Name(path), After: is})
	}
	return added
}
