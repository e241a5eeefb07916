package snapshot

import (
	"cmp"
	"context"
	"io/fs"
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
			t.tree.set(path, entry)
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
		if _, named := t.files[path]; named || t.tree.get(path).Kind != Folder {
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
				t.tree.set(path, Entry{Kind: Ignored, Stamp: identity(path)}) // The file accounts for its new time.
			}
			if !t.follows(path) || entry.exists() && path != file {
				break
			}
			chosen[path] = true
		}
	}

	changes, err := t.compare(slices.Sorted(maps.Keys(chosen)))
	for path := range chosen {
		if entry := t.tree.get(path); entry.Kind == Folder {
			entry.Stamp = "" // It has not been listed.
			t.tree.set(path, entry)
		}
	}
	return changes, err
}

// suspects lists, in order, the paths whose stamps do not show that they are as they were.
func (t *Turn) suspects() []string {
	suspects := t.tree.differing()
	links := state{}
	for _, path := range suspects {
		if kind := t.tree.get(path).Kind; (kind == Folder || kind == Ignored) && isLink(path) {
			links[path] = Entry{Kind: Opaque}
		}
	}
	if len(links) > 0 { // What was in a folder can look the same through the link that has replaced it.
		for path := range t.tree.paths {
			if links.hides(path) {
				suspects = append(suspects, path)
			}
		}
	}
	suspects = slices.AppendSeq(suspects, maps.Keys(t.files))
	slices.Sort(suspects)
	return slices.Compact(suspects)
}

// differing lists the paths whose stamps are not what they were.
func (t tree) differing() []string {
	rowDiffers := make([]bool, len(t.start))
	t.start.lookUpAll(func(i int, info fs.FileInfo) {
		rowDiffers[i] = info == nil || !t.start[i].isCurrent(info)
	})
	var found []string
	for i, differs := range rowDiffers {
		if differs && t.stands(&t.start[i]) {
			found = append(found, t.start[i].path)
		}
	}

	later := slices.Collect(maps.Keys(t.later))
	laterDiffers := make([]bool, len(later))
	_ = inParallel(len(later), func(i int) error {
		laterDiffers[i] = !t.later[later[i]].isCurrent(later[i])
		return nil
	})
	for i, differs := range laterDiffers {
		if differs {
			found = append(found, later[i])
		}
	}
	return found
}

// compare brings the entries of some paths up to date, and returns those that have changed.
func (t *Turn) compare(chosen []string) ([]Change, error) {
	t.redeem(chosen)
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
