package snapshot

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/bamboo/bamboo/internal/paths"
)

// This file finds what has changed since a turn last looked. The changes that its methods return are whole even if
// there is an error, which means that some content could not be stored. The next look tries to store that again.

// Look returns, in path order, what has changed in all that the turn follows. It reads only the files and folders
// whose stamps differ.
func (t *Turn) Look() ([]Change, error) {
	suspects := t.suspects()
	changes, err := t.compare(suspects)
	if t.root == "" {
		return changes, err
	}

	walk := t.newWalk(context.Background(), growthAllowance)
	walk.vanished = vanishedIdentities(changes)
	walk.revisit = t.foldersToList(suspects)
	if len(walk.revisit) > 0 || !t.rootEntry.isCurrent(t.root) {
		t.rootEntry, _ = t.store.capture(t.root, Entry{})
		walk.enter(t.root)
	}
	found, walkErr := walk.store()
	if walk.left.isSpent() {
		t.history.Uncertain = true
	}
	for path, entry := range found {
		if entry.exists() {
			t.tree[path] = entry
			changes = append(changes, Change{Path: Name(path), After: entry})
		}
	}
	slices.SortFunc(changes, byPath)
	return changes, cmp.Or(err, walkErr)
}

// foldersToList returns the folders of the tree that are among some paths, and those that lead to them.
func (t *Turn) foldersToList(suspects []string) map[string]bool {
	folders := map[string]bool{}
	for _, path := range suspects {
		if _, named := t.files[path]; named || t.tree[path].Kind != Folder {
			continue
		}
		for ; len(path) > len(t.root) && !folders[path]; path = filepath.Dir(path) {
			folders[path] = true
		}
	}
	return folders
}

// LookAt is [Turn.Look] for some files, and for the folders above them that may have been made for them.
func (t *Turn) LookAt(files ...string) ([]Change, error) {
	chosen := map[string]bool{}
	for _, file := range files {
		for path := file; path != filepath.Dir(path); path = filepath.Dir(path) {
			entry := t.lastSeen(path)
			if entry.Kind == Ignored && path != file {
				t.tree[path] = Entry{Kind: Ignored, Stamp: identity(path)} // The file accounts for its new time.
			}
			if !t.follows(path) || entry.exists() && path != file {
				break
			}
			chosen[path] = true
		}
	}

	changes, err := t.compare(slices.Sorted(maps.Keys(chosen)))
	for path := range chosen {
		if entry := t.tree[path]; entry.Kind == Folder {
			entry.Stamp = "" // It has not been listed.
			t.tree[path] = entry
		}
	}
	return changes, err
}

// suspects lists, in order, the paths whose stamps do not show that they are as they were.
func (t *Turn) suspects() []string {
	all := slices.AppendSeq(make([]string, 0, len(t.tree)), maps.Keys(t.tree))
	differs := make([]bool, len(all))
	_ = inParallel(len(all), func(i int) error {
		differs[i] = !t.tree[all[i]].isCurrent(all[i])
		return nil
	})

	suspects := slices.Collect(maps.Keys(t.files))
	links := state{}
	for i, path := range all {
		if !differs[i] {
			continue
		}
		suspects = append(suspects, path)
		if kind := t.tree[path].Kind; (kind == Folder || kind == Ignored) && isLink(path) {
			links[path] = Entry{Kind: Opaque}
		}
	}
	if len(links) > 0 { // What was in a folder can look the same through the link that has replaced it.
		suspects = append(suspects, slices.DeleteFunc(all, func(path string) bool { return !links.hides(path) })...)
	}
	slices.Sort(suspects)
	return slices.Compact(suspects)
}

// compare brings the entries of some paths up to date, and returns those that have changed.
func (t *Turn) compare(chosen []string) ([]Change, error) {
	entries := make([]Entry, len(chosen))
	err := inParallel(len(chosen), func(i int) (err error) {
		entries[i], err = t.store.recapture(chosen[i], t.lastSeen(chosen[i]))
		return err
	})

	var changes []Change
	for i, path := range chosen {
		change := Change{Path: Name(path), Before: t.lastSeen(path), After: entries[i]}
		t.note(path, change.After)
		isBookkeeping := change.IsIgnored() && (filepath.Base(path) == gitName || paths.Within(paths.Data(), path))
		if !change.isEmpty() && !isBookkeeping {
			changes = append(changes, change)
		}
	}
	return changes, err
}

// lookBack is [Turn.Look] for a turn whose end is known only from how a later turn found the workspace.
func (t *Turn) lookBack(end state) []Change {
	var changes []Change
	unknown := slices.Collect(maps.Keys(t.files))
	for path, was := range t.tree {
		is := end[path]
		_, named := t.files[path]
		switch {
		case named || was.Kind == Ignored && is.exists():
		case is.Kind == Ignored || !is.exists() && end.hides(path):
			unknown = append(unknown, path)
		case !is.same(was):
			changes = append(changes, Change{Path: Name(path), Before: was, After: is})
		}
	}

	vanished := vanishedIdentities(changes)
	moved := state{}
	for _, path := range end.sortedPaths() {
		if t.follows(path) || t.tree.hides(path) || moved.hides(path) {
			continue
		}
		is := end[path]
		if len(vanished) > 0 && vanished[identity(path)] {
			is = Entry{Kind: Opaque}
			moved[path] = is
		}
		changes = append(changes, Change{Path: Name(path), After: is})
	}

	present, _ := t.compare(unknown) // Undo needs no copy of what it takes away.
	return append(changes, present...)
}

// vanishedIdentities returns the [identity] of each unstored path that has gone.
func vanishedIdentities(changes []Change) map[string]bool {
	vanished := map[string]bool{}
	for _, change := range changes {
		if identity := change.Before.Identity(); identity != "" && change.Deletes() {
			vanished[identity] = true
		}
	}
	return vanished
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}
