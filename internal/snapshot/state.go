package snapshot

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// state maps absolute paths to what is there. Its entries have no Path of their own.
type state map[string]Entry

func (l pathList) toState() state {
	entries := make(state, len(l.Entries))
	for _, entry := range l.Entries {
		path := filepath.Join(l.Root, string(entry.Path))
		entry.Path = ""
		entries[path] = entry
	}
	return entries
}

// toList returns the entries in path order. Their paths are relative to root, unless that is empty.
func (s state) toList(root string) pathList {
	list := pathList{Root: root}
	for _, path := range s.sortedPaths() {
		entry := s[path]
		entry.Path = Name(path)
		if root != "" {
			entry.Path = Name(strings.TrimLeft(path[len(root):], string(filepath.Separator)))
		}
		list.Entries = append(list.Entries, entry)
	}
	return list
}

func (s state) sortedPaths() []string {
	return slices.Sorted(maps.Keys(s))
}

// hides reports whether a path is at or below one whose content was not recorded. The state then says nothing
// about what was there.
func (s state) hides(path string) bool {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if entry := s[path]; entry.exists() {
			return entry.unrecorded()
		}
	}
	return false
}
