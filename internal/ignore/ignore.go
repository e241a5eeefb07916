// Package ignore walks a folder as git sees it. It reads git's files, and never runs git.
package ignore

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/bamboo/bamboo/internal/paths"
)

// Next is what a walk does after an entry.
type Next int

// The ways to go on.
const (
	Enter Next = iota // Go on, and into the entry if it is a folder.
	Skip              // Go on, but not into the entry.
	Stop              // End the walk.
)

// Visit is told of an entry and whether git leaves it out, which it does not if the entry is tracked or holds
// what is. It is called again, with only a path and an error, for a folder that cannot be read.
type Visit func(path string, entry fs.DirEntry, ignored bool, err error) Next

// Walk visits what is below root in name order, apart from .git. Links are not followed, so a walk
// can neither loop nor leave its root. A repository inside another has its own rules. A root that is
// itself ignored has been asked for, so only the rules inside it count.
func Walk(root string, visit Visit) {
	walk(root, scopeOf(root), visit)
}

// walk visits what is below dir, given the scope that reaches it from above. It returns [Stop] if the whole
// walk is to end.
func walk(dir string, within scope, visit Visit) Next {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return visit(dir, nil, false, err)
	}
	if slices.ContainsFunc(entries, changesScope) {
		within = within.enter(dir)
	}

	for _, entry := range entries {
		if entry.Name() == gitName {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		below := within.stepTo(path, entry.IsDir())
		next := visit(path, entry, below.leavesOut(path, entry.IsDir()), nil)
		if next == Enter && entry.IsDir() {
			next = walk(path, below, visit)
		}
		if next == Stop {
			return Stop
		}
	}
	return Enter
}

func changesScope(entry fs.DirEntry) bool {
	return entry.Name() == gitignoreName || entry.Name() == gitName
}

// Ignored reports whether a walk from root would leave out a file below it, or a folder on the way there.
func Ignored(root, file string) bool {
	within := scopeOf(root)
	steps := paths.Descend(root, file)

	for i := 1; i < len(steps); i++ {
		parent, path := steps[i-1], steps[i]
		isDir := path != file
		within = within.enter(parent).stepTo(path, isDir)
		if within.leavesOut(path, isDir) {
			return true
		}
	}
	return false
}
