package snapshot

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/bamboo/bamboo/internal/paths"
)

const lockTimeout = 2 * time.Minute

type lockMode int

const (
	sharedLock lockMode = iota
	exclusiveLock
)

// Hold keeps [Store.Sweep] from running until release is called. Objects that are being added
// must be held until a journal refers to them.
func (s Store) Hold() (release func(), err error) {
	if s.memory != nil {
		return func() {}, nil
	}
	return s.lock(sharedLock)
}

func (s Store) lock(mode lockMode) (release func(), err error) {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(s.dir, "lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := paths.Lock(file, mode == sharedLock, lockTimeout); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot lock the snapshot store: %w", err), file.Close())
	}
	return func() { _ = file.Close() }, nil
}

// Sweep deletes every object but the lists that roots returns and the objects that those lists name.
// It calls roots once it has the store to itself, and returns the number of bytes that it freed.
func (s Store) Sweep(roots func() ([]string, error)) (freed int64, err error) {
	release, err := s.lock(exclusiveLock)
	if err != nil {
		return 0, err
	}
	defer release()

	refs, err := roots()
	if err != nil {
		return 0, err
	}
	live, err := s.liveObjects(refs)
	if err != nil {
		return 0, err
	}

	// The pointers go first, so that none is ever left naming a list whose files are gone.
	if err := s.removeDeadPointers(live); err != nil {
		return 0, err
	}
	return s.removeDeadObjects(live)
}

// liveObjects returns the references of some lists, and of all that they name. A list that cannot be read keeps
// nothing else alive. One in a newer format is an error, since there is no telling what it needs.
func (s Store) liveObjects(listRefs []string) (map[string]bool, error) {
	live := map[string]bool{}
	for _, ref := range listRefs {
		if live[ref] {
			continue
		}
		list, err := s.getList(ref)
		if list.Version > Version {
			return nil, err
		}

		live[ref] = true
		for _, entry := range list.Entries {
			live[entry.Content] = true
		}
		for _, change := range slices.Concat(list.Changes, list.Histories) {
			live[change.Before.Content] = true
			live[change.After.Content] = true
		}
		for _, repo := range list.Repositories {
			live[repo.Index] = true
		}
		for _, trace := range list.Traces {
			live[trace.Content] = true
		}
	}
	return live, nil
}

func (s Store) removeDeadPointers(live map[string]bool) error {
	pointers, _ := filepath.Glob(filepath.Join(paths.EscapeGlob(s.pointersDir()), "*"))
	for _, pointer := range pointers {
		ref, _ := os.ReadFile(pointer)
		if live[string(ref)] {
			continue
		}
		if err := os.Remove(pointer); err != nil {
			return err
		}
	}
	return nil
}

// removeDeadObjects returns the number of bytes that it freed.
func (s Store) removeDeadObjects(live map[string]bool) (int64, error) {
	var freed int64
	err := filepath.WalkDir(s.objectsDir(), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil // An empty store has no folder of objects.
		}
		if entry.IsDir() || live[entry.Name()] {
			return nil
		}
		if info, err := entry.Info(); err == nil {
			freed += info.Size()
		}
		return os.Remove(path)
	})
	return freed, err
}
