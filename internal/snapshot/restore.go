package snapshot

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/bamboo/bamboo/internal/tempname"
)

// ownerAccess is what a folder must allow while undo works in it.
const ownerAccess = 0o700

// maxFailures is how many of its failures [Store.Restore] tells in full.
const maxFailures = 10

// Restore puts back what was there before each change. A path that fails does not stop the others. If it is cut
// short, [Store.Plan] finds what is still to do.
func (s Store) Restore(changes []Change) error {
	var failures []error
	attempt := func(err error) {
		if err != nil {
			failures = append(failures, err)
		}
	}

	for _, change := range changes {
		if change.After.Kind == Folder && change.After.Mode&ownerAccess != ownerAccess {
			attempt(setFolderMode(string(change.Path), change.After.Mode|ownerAccess))
		}
	}
	// Going backward deals with what is in a folder before the folder itself.
	for _, change := range slices.Backward(changes) {
		if !change.undoNeedsRemoval() || change.Before.Kind == Folder && isFolder(string(change.Path)) {
			continue
		}
		if err := os.Remove(string(change.Path)); !errors.Is(err, fs.ErrNotExist) {
			attempt(err)
		}
	}
	for _, change := range changes {
		if !change.Before.exists() {
			continue
		}
		if err := s.recreate(string(change.Path), change.Before); err != nil {
			attempt(fmt.Errorf("%s: %w", change.Path, err))
		}
	}
	for _, change := range slices.Backward(changes) {
		if change.Before.Kind == Folder {
			attempt(setFolderMode(string(change.Path), change.Before.Mode))
		}
	}

	if more := len(failures) - maxFailures; more > 0 {
		failures = append(failures[:maxFailures], fmt.Errorf("and %d more", more))
	}
	return errors.Join(failures...)
}

// setFolderMode leaves anything but a folder alone, and keeps a folder's setgid and sticky bits.
func setFolderMode(path string, mode fs.FileMode) error {
	info, err := os.Lstat(path)
	if err != nil || !info.IsDir() || info.Mode().Perm() == mode || isBehindLink(path) {
		return nil
	}
	return os.Chmod(path, info.Mode()&^fs.ModePerm|mode)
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
		return errors.New("a folder above it is now a symbolic link")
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
	return s.replaceFile(path, entry, owner)
}

// recreateFolder leaves a folder that is there already as it is.
func recreateFolder(path string, mode fs.FileMode, owner fs.FileInfo) error {
	if isFolder(path) {
		return nil
	}
	if err := os.Mkdir(path, mode|ownerAccess); err != nil {
		return err
	}
	copyOwner(path, owner)
	return setFolderMode(path, mode|ownerAccess) // The umask may have taken some away.
}

// replaceFile makes a file or a link beside path, and then renames it, so that path is never half written.
func (s Store) replaceFile(path string, entry Entry, owner fs.FileInfo) error {
	temporary := filepath.Join(filepath.Dir(path), tempname.New())
	if err := s.createFile(temporary, entry); err != nil {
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

func (s Store) createFile(path string, entry Entry) error {
	if entry.Kind == Link {
		target, err := s.get(entry.Content)
		if err != nil {
			return err
		}
		return os.Symlink(string(target), path)
	}

	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(s.copyTo(file, entry.Content), file.Close()); err != nil {
		return err
	}
	return os.Chmod(path, entry.Mode)
}
