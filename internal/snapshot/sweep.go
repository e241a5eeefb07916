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
	s.removeDeadPins(live)
	return s.removeDeadObjects(live)
}

// liveObjects returns the references of some lists and of all that they name, and the names of their pins.
func (s Store) liveObjects(listRefs []string) (map[string]bool, error) {
	live := map[string]bool{}
	for _, ref := range listRefs {
		if err := s.markLive(ref, live); err != nil {
			return nil, err
		}
	}
	return live, nil
}

// markLive adds a list. One that cannot be read keeps nothing else alive. One in a newer format is an error, since
// there is no telling what it needs.
func (s Store) markLive(ref string, live map[string]bool) error {
	if ref == "" || live[ref] {
		return nil
	}
	list, err := s.getList(ref)
	if list.Version > Version {
		return err
	}

	live[ref] = true
	live[list.Pins] = true
	for _, part := range list.Parts {
		s.markPartLive(part, live)
	}
	for _, entry := range slices.Concat(list.Entries, list.Kept) {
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
	return s.markLive(list.Tree, live)
}

func (s Store) markPartLive(part string, live map[string]bool) {
	if live[part] {
		return
	}
	live[part] = true
	_ = s.eachRow(pathList{Parts: []string{part}}, func(r row) {
		if r.source == stored {
			live[r.hexDigest()] = true
		}
	})
}

// removeDeadPins takes those of turns that were killed, and whose sessions have gone since.
func (s Store) removeDeadPins(live map[string]bool) {
	folders, _ := os.ReadDir(s.pinsDir())
	for _, folder := range folders {
		if !live[folder.Name()] {
			s.pinsNamed(folder.Name()).remove()
		}
	}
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
