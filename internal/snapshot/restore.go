package snapshot

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/bamboo/bamboo/internal/text"
)

// Plan sorts a turn's changes by what undoing them would meet now.
type Plan struct {
	// Restore can be taken back.
	Restore []Change
	// Conflicts have been changed again since.
	Conflicts []Change
	// Lost had content that was not stored.
	Lost []Change
}

// Plan looks at each changed path. One that is already as it was needs nothing, so an undo that was
// itself cut short can be run again.
func (s Store) Plan(changes []Change) (p Plan, err error) {
	cleared := map[string]bool{} // links and files that the undo will remove
	for _, c := range changes {
		path := string(c.Path)
		var now Entry
		reachable := direct(path)
		if reachable {
			if now, err = s.look(path, c.After); err != nil {
				return p, err
			}
		}
		for dir := filepath.Dir(path); !reachable && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			reachable = cleared[dir]
		}
		switch {
		case now.same(c.Before), now.Kind == Folder && c.After.Kind == Folder && c.Before.Kind == Folder && !now.same(c.After):
		case c.Before.Kind == Opaque:
			p.Lost = append(p.Lost, c)
		case !reachable || !now.same(c.After):
			p.Conflicts = append(p.Conflicts, c)
		default:
			p.Restore, cleared[path] = append(p.Restore, c), true
		}
	}
	return p, nil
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
		// A new folder stays if it holds something else, such as ignored files.
		if err := os.Remove(string(c.Path)); err != nil && (c.After.Kind != Folder || c.Before.Kind != "") {
			failures = append(failures, err)
		}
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
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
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
