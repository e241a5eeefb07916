// Package ignore walks a folder as git sees it.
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

// Visit is told of an entry and whether .gitignore rules leave it out. It is called again, with
// only a path and an error, for a folder that cannot be read.
type Visit func(path string, entry fs.DirEntry, ignored bool, err error) Next

// Walk visits what is below root in name order, apart from .git. Links are not followed, so a walk
// can neither loop nor leave its root.
func Walk(root string, visit Visit) {
	walk(root, rulesAbove(root), visit)
}

// walk visits what is below dir, given the rules of the folders above it. It returns [Stop] if the whole
// walk is to end.
func walk(dir string, rules ruleList, visit Visit) Next {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return visit(dir, nil, false, err)
	}
	if slices.ContainsFunc(entries, isGitignore) {
		rules = rules.withGitignore(dir)
	}

	for _, entry := range entries {
		if entry.Name() == ".git" {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		next := visit(path, entry, rules.ignores(path, entry.IsDir()), nil)
		if next == Enter && entry.IsDir() {
			next = walk(path, rules, visit)
		}
		if next == Stop {
			return Stop
		}
	}
	return Enter
}

func isGitignore(entry fs.DirEntry) bool {
	return entry.Name() == gitignoreName && entry.Type().IsRegular()
}

// Ignored reports whether a walk from root would leave out a file below it, or a folder on the way there.
func Ignored(root, file string) bool {
	rules := rulesAbove(root)
	steps := paths.Descend(root, file)

	for i := 1; i < len(steps); i++ {
		parent, path := steps[i-1], steps[i]
		rules = rules.withGitignore(parent)
		isDir := path != file
		if rules.ignores(path, isDir) {
			return true
		}
	}
	return false
}
