package snapshot

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/bamboo/bamboo/internal/text"
)

// Restore puts back what was there before each change. It changes nothing unless all the content is at hand.
// After that, a path that fails does not stop the others.
func (s Store) Restore(changes []Change) error {
	for _, change := range changes {
		if change.Before.Content == "" {
			continue
		}
		if _, err := s.get(change.Before.Content); err != nil {
			return err
		}
	}

	var failures []error
	// Going backward removes what is in a folder before the folder itself.
	for _, change := range slices.Backward(changes) {
		if !change.undoNeedsRemoval() {
			continue
		}
		if err := os.Remove(string(change.Path)); err != nil {
			failures = append(failures, err)
		}
	}
	for _, change := range changes {
		if !change.Before.exists() {
			continue
		}
		if err := s.recreate(string(change.Path), change.Before); err != nil {
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}

// undoNeedsRemoval reports whether what the change left must first be removed. That is so if nothing is to take
// its place, and if a folder is to take the place of something else or give way to it.
func (c Change) undoNeedsRemoval() bool {
	if !c.After.exists() {
		return false
	}
	wasFolder := c.Before.Kind == Folder
	isFolder := c.After.Kind == Folder
	return !c.Before.exists() || wasFolder != isFolder
}

// recreate makes path what entry describes. The owner is that of what is there now, or else that of its folder.
func (s Store) recreate(path string, entry Entry) error {
	if isBehindLink(path) {
		return fmt.Errorf("a folder above %s is now a symbolic link", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	owner, err := os.Lstat(path)
	if err != nil {
		owner, err = os.Stat(filepath.Dir(path))
	}
	if err != nil {
		return err
	}

	if entry.Kind == Folder {
		return recreateFolder(path, entry.Mode, owner)
	}
	content, err := s.get(entry.Content)
	if err != nil {
		return err
	}
	return replaceFile(path, entry, content, owner)
}

func recreateFolder(path string, mode fs.FileMode, owner fs.FileInfo) error {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return err
	}
	const ownerWrite = 0o200 // The folder must be writable, for what is restored into it.
	err := os.Chmod(path, mode|ownerWrite)
	copyOwner(path, owner)
	return err
}

// replaceFile makes a file or a link beside path, and then renames it, so that path is never half written.
func replaceFile(path string, entry Entry, content []byte, owner fs.FileInfo) error {
	temporary := filepath.Join(filepath.Dir(path), ".bamboo-"+rand.Text())
	if err := createFile(temporary, entry, content); err != nil {
		_ = os.Remove(temporary)
		return err
	}
	copyOwner(temporary, owner)
	if err := os.Rename(temporary, path); err != nil {
		_ = os.Remove(temporary)
		return err
	}
	return nil
}

func createFile(path string, entry Entry, content []byte) error {
	if entry.Kind == Link {
		return os.Symlink(string(content), path)
	}
	if err := os.WriteFile(path, content, 0o600); err != nil {
		return err
	}
	return os.Chmod(path, entry.Mode)
}

// Diff shows what taking a change back would do to the file called name.
func (s Store) Diff(change Change, name string) (string, error) {
	current, err := s.textOf(change.After)
	if err != nil {
		return "", err
	}
	restored, err := s.textOf(change.Before)
	if err != nil {
		return "", err
	}
	return text.Diff(name, current, restored), nil
}

// textOf returns an entry's content for a diff. For binary data, that is one line with its size and hash.
func (s Store) textOf(entry Entry) (string, error) {
	if entry.Content == "" {
		return "", nil
	}
	content, err := s.get(entry.Content)
	if err != nil {
		return "", err
	}
	decoded, _, err := text.Decode(content)
	if err != nil {
		return fmt.Sprintf("[%s of binary data, %.8s]\n", text.Size(len(content)), entry.Content), nil
	}
	return decoded, nil
}
