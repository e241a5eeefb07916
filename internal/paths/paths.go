// Package paths locates bamboo's folders and resolves the paths that users and models name.
package paths

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// maxLinks is how many links [Real] follows in one path. It is the limit that Linux has.
const maxLinks = 40

// Abs makes path absolute, starting from base or, after "~", from the home folder.
func Abs(base, path string) string {
	return filepath.Clean(anchor(base, path))
}

// anchor makes path absolute without cleaning it, which would take "link/.." for the link's own folder.
func anchor(base, path string) string {
	switch {
	case path == "~" || strings.HasPrefix(path, "~/"):
		return Home() + path[1:]
	case filepath.IsAbs(path):
		return path
	default:
		return base + string(filepath.Separator) + path
	}
}

// Real is [Abs] with every symbolic link followed as the kernel would, so "link/.." is the parent
// of the link's target. The path need not exist, and a dangling link gives the path it names.
func Real(base, path string) string { return resolve(base, path, os.Readlink) }

// Batch is [Real] for many paths that are resolved together. It asks about each folder on their way only once, so it
// must not be kept: it would miss a link that is made later. The zero value is ready to use.
type Batch struct {
	links map[string]linkReading
}

// linkReading is what [os.Readlink] has returned.
type linkReading struct {
	target string
	err    error
}

// Real is the function [Real].
func (b *Batch) Real(base, path string) string { return resolve(base, path, b.readLink) }

func (b *Batch) readLink(path string) (string, error) {
	if b.links == nil {
		b.links = map[string]linkReading{}
	}
	reading, isKnown := b.links[path]
	if !isKnown {
		reading.target, reading.err = os.Readlink(path)
		b.links[path] = reading
	}
	return reading.target, reading.err
}

func resolve(base, path string, readLink func(string) (string, error)) string {
	resolved, remaining := splitRoot(anchor(base, path))
	followed := 0
	missing := "" // Nothing below this exists, so nothing there is a link.

	for len(remaining) > 0 {
		next := filepath.Join(resolved, remaining[0])
		remaining = remaining[1:]

		if missing != "" && Within(missing, next) {
			resolved = next
			continue
		}
		target, err := readLink(next)
		if errors.Is(err, fs.ErrNotExist) {
			missing = next
		}
		if err != nil || followed == maxLinks {
			resolved = next
			continue
		}

		// The link's target takes its place among the names that remain.
		followed++
		root, names := splitRoot(target)
		if filepath.IsAbs(target) {
			resolved = root
		}
		remaining = append(names, remaining...)
	}
	return resolved
}

// splitRoot returns the root of the path's volume, and the names in the rest of the path.
func splitRoot(path string) (root string, names []string) {
	volume := filepath.VolumeName(path)
	rest := filepath.ToSlash(path[len(volume):])
	return volume + string(filepath.Separator), strings.Split(rest, "/")
}

// Within reports whether path is dir or lies below it. Both must be clean and absolute.
func Within(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	if !ok {
		return false
	}
	if rest == "" || os.IsPathSeparator(rest[0]) {
		return true
	}
	// A root is the one clean path that ends in a separator.
	return os.IsPathSeparator(dir[len(dir)-1])
}

// Show spells path relative to base if it lies below it.
func Show(base, path string) string {
	relative, err := filepath.Rel(base, path)
	if err != nil || !Within(base, path) {
		return path
	}
	return filepath.ToSlash(relative)
}

// RepoRoot returns the nearest folder at or above dir that holds a .git entry. If there is none, it
// returns dir and false.
func RepoRoot(dir string) (string, bool) {
	current := dir
	for {
		if _, err := os.Lstat(filepath.Join(current, ".git")); err == nil {
			return current, true
		}
		parent := filepath.Dir(current)
		if parent == current {
			return dir, false
		}
		current = parent
	}
}

// Descend lists the folders from top down to dir, both included. Dir must be within top.
func Descend(top, dir string) []string {
	parent := filepath.Dir(dir)
	if dir == top || dir == parent {
		return []string{dir}
	}
	return append(Descend(top, parent), dir)
}

// EscapeGlob makes a path match only itself in a pattern.
func EscapeGlob(path string) string {
	return strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]").Replace(path)
}
