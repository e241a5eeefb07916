// Package paths locates bamboo's folders and resolves the paths that users and models name.
package paths

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strings"
)

// Home is the user's home folder. Cron and service managers may not set HOME.
func Home() string {
	if home, err := os.UserHomeDir(); err == nil {
		return home
	}
	if u, err := user.Current(); err == nil && u.HomeDir != "" {
		return u.HomeDir
	}
	return string(filepath.Separator)
}

// Config is the folder of the user's settings and profiles.
func Config() string { return filepath.Join(XDG("XDG_CONFIG_HOME", ".config"), "bamboo") }

// Data is the folder of what bamboo must keep.
func Data() string { return filepath.Join(XDG("XDG_DATA_HOME", ".local/share"), "bamboo") }

// Cache is the folder of what bamboo can do without.
func Cache() string { return filepath.Join(XDG("XDG_CACHE_HOME", ".cache"), "bamboo") }

// XDG returns the folder in the variable if it is absolute, else fallback under the home folder.
func XDG(variable, fallback string) string {
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(Home(), fallback)
}

// Abs makes path absolute, starting from base or, after "~", from the home folder.
func Abs(base, path string) string { return filepath.Clean(anchor(base, path)) }

func anchor(base, path string) string {
	switch {
	case path == "~" || strings.HasPrefix(path, "~/"):
		return Home() + path[1:]
	case filepath.IsAbs(path):
		return path
	}
	return base + string(filepath.Separator) + path
}

// Real is [Abs] with every symbolic link followed as the kernel would, so "link/.." is the parent
// of the link's target. The path need not exist, and a dangling link gives the path it names.
func Real(base, path string) string {
	const maxLinks = 40
	done, todo := split(anchor(base, path))
	for links := 0; len(todo) > 0; {
		next := filepath.Join(done, todo[0])
		todo = todo[1:]
		target, err := os.Readlink(next)
		if err != nil || links == maxLinks {
			done = next
			continue
		}
		links++
		root, parts := split(target)
		if filepath.IsAbs(target) {
			done = root
		}
		todo = append(parts, todo...)
	}
	return done
}

func split(path string) (root string, parts []string) {
	volume := filepath.VolumeName(path)
	return volume + string(filepath.Separator), strings.Split(filepath.ToSlash(path[len(volume):]), "/")
}

// Within reports whether path is dir or lies below it. Both must be clean and absolute.
func Within(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || os.IsPathSeparator(rest[0]) || os.IsPathSeparator(dir[len(dir)-1]))
}

// Show spells path relative to base if it lies below it.
func Show(base, path string) string {
	if rel, err := filepath.Rel(base, path); err == nil && Within(base, path) {
		return filepath.ToSlash(rel)
	}
	return path
}

// RepoRoot returns the nearest folder at or above dir that holds a .git entry.
func RepoRoot(dir string) (string, bool) {
	for at := dir; ; at = filepath.Dir(at) {
		if _, err := os.Lstat(filepath.Join(at, ".git")); err == nil {
			return at, true
		}
		if at == filepath.Dir(at) {
			return dir, false
		}
	}
}

// Descend lists the folders from top down to dir, both included. Dir must be within top.
func Descend(top, dir string) []string {
	if dir == top || dir == filepath.Dir(dir) {
		return []string{dir}
	}
	return append(Descend(top, filepath.Dir(dir)), dir)
}

// EscapeGlob makes a path match only itself in a pattern.
func EscapeGlob(path string) string {
	return strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]").Replace(path)
}

// Record returns the file, in a folder of the user's data, that is about a subject such as a path or a URL.
func Record(folder, subject, extension string) string {
	return filepath.Join(Data(), folder, fmt.Sprintf("%x%s", sha256.Sum256([]byte(subject)), extension))
}
