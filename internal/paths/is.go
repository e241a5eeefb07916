package paths

import (
	"os"
	"slices"
)

// Exists reports whether a path leads to anything. A broken link does not.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// IsFolder reports whether a path is a folder, or a link to one.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// IsRegularFile reports whether a path is a regular file, or a link to one.
func IsRegularFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// IsLink reports whether a path is a link, even a broken one.
func IsLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

// WithinAny reports whether path is one of dirs or lies below one.
func WithinAny(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return Within(dir, path) })
}
