package snapshot

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
)

// Plan sorts a turn's changes by what undoing them would meet now.
type Plan struct {
	// Restore can be taken back.
	Restore []Change
	// Conflicts have been changed again since.
	Conflicts []Change
	// Kept are left as they are, because they held or hold something that was not stored.
	Kept []Change
}

// Plan looks at each changed path. One that is already as it was needs nothing, so an undo that was
// itself cut short can be run again.
func (s Store) Plan(changes []Change) (p Plan, err error) {
	undone := map[string]Change{}
	for _, c := range changes {
		path := string(c.Path)
		var now Entry
		if direct(path) {
			if now, err = s.look(path, c.After); err != nil {
				return p, err
			}
		}
		switch {
		case now.same(c.Before), now.Kind == Folder && c.After.Kind == Folder && c.Before.Kind == Folder && !now.same(c.After):
		case c.Before.Kind == Opaque || c.Before.Kind == Ignored || c.After.Kind == Opaque:
			p.Kept = append(p.Kept, c)
		case !now.same(c.After), undone[filepath.Dir(path)].Before.Kind != Folder && (!direct(path) || !isFolder(filepath.Dir(path))):
			p.Conflicts = append(p.Conflicts, c)
		default:
			undone[path] = c
		}
	}
	// A folder can go only if everything in it does. If a file must take its place, and cannot,
	// what is in it stays too: that may be the file.
	for _, c := range slices.Backward(changes) {
		path := string(c.Path)
		if undone[path].After.Kind != Folder || c.Before.Kind == Folder || emptiedBy(undone, path) {
			continue
		}
		if delete(undone, path); c.Before.Kind == "" {
			p.Kept = append(p.Kept, c)
		} else {
			p.Conflicts = append(p.Conflicts, c)
			maps.DeleteFunc(undone, func(other string, _ Change) bool { return paths.Within(path, other) })
		}
	}
	p.Restore = slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return undone[string(c.Path)].Path == "" })
	return p, nil
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

func emptiedBy(undone map[string]Change, dir string) bool {
	entries, err := os.ReadDir(dir)
	return err == nil && !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return undone[filepath.Join(dir, e.Name())].Path == "" })
}

// Restore puts back what was there before each change. It changes nothing unless all the content is at hand.
func (s Store) Restore(changes []Change) error {
	for _, c := range changes {
		if c.Before.Content != "" {
			if _, err := s.get(c.Before.Content); err != nil {
				return err
			}
		}
	}
	var failures []error
	for _, c := range slices.Backward(changes) { // what is in a folder, then the folder
		if c.After.Kind == "" || c.Before.Kind != "" && (c.Before.Kind == Folder) == (c.After.Kind == Folder) {
			continue
		}
		failures = append(failures, os.Remove(string(c.Path)))
	}
	for _, c := range changes {
		if c.Before.Kind != "" {
			failures = append(failures, s.recreate(string(c.Path), c.Before))
		}
	}
	return errors.Join(failures...)
}

func (s Store) recreate(path string, e Entry) error {
	if !direct(path) {
		return fmt.Errorf("%s is now behind a symbolic link", path)
	}
	owner, err := os.Lstat(path)
	if err != nil {
		if owner, err = os.Stat(filepath.Dir(path)); err != nil {
			return err
		}
	}
	if e.Kind == Folder {
		err := errors.Join(os.MkdirAll(path, 0o700), os.Chmod(path, e.Mode|0o200)) // writable, for what goes in it
		adopt(path, owner)
		return err
	}
	content, err := s.get(e.Content)
	if err != nil {
		return err
	}
	twin := filepath.Join(filepath.Dir(path), ".bamboo-"+rand.Text())
	if e.Kind == Link {
		err = os.Symlink(string(content), twin)
	} else {
		err = errors.Join(os.WriteFile(twin, content, 0o600), os.Chmod(twin, e.Mode))
	}
	if adopt(twin, owner); err == nil {
		err = os.Rename(twin, path)
	}
	if err != nil {
		_ = os.Remove(twin)
	}
	return err
}

// Diff shows what taking a change back would do to the file called name.
func (s Store) Diff(c Change, name string) (string, error) {
	var sides [2]string
	for i, e := range []Entry{c.After, c.Before} {
		if e.Content == "" {
			continue
		}
		content, err := s.get(e.Content)
		if err != nil {
			return "", err
		}
		if sides[i], _, err = text.Decode(content); err != nil {
			sides[i] = fmt.Sprintf("[%s of binary data, %.8s]\n", text.Size(len(content)), e.Content)
		}
	}
	return text.Diff(name, sides[0], sides[1]), nil
}
