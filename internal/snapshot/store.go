// Package snapshot records the files of a workspace around a turn, so that the turn can be undone.
// It has a store of its own, and reads nothing of git's but the names of files.
package snapshot

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/bamboo/bamboo/internal/paths"
)

// Version is the format of the store's lists that this release writes, and the newest that it reads.
const Version = 1

// Store holds gzip files named after the SHA-256 of their content: files, and lists of files.
type Store struct{ dir string }

// Open returns the user's store. It touches nothing until it is used.
func Open() Store { return Store{filepath.Join(paths.Data(), "snapshots")} }

// Path returns the file that holds an object.
func (s Store) Path(ref string) string {
	return filepath.Join(s.dir, "objects", filepath.Base(ref[:min(len(ref), 2)]), filepath.Base(ref))
}

var compressors = sync.Pool{New: func() any {
	z, _ := gzip.NewWriterLevel(nil, 2) // a valid level
	return z
}}

func hash(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

func (s Store) put(content []byte) (ref string, err error) {
	ref = hash(content)
	if info, err := os.Stat(s.Path(ref)); err == nil && info.Size() > 0 {
		return ref, nil
	}
	var packed bytes.Buffer
	z := compressors.Get().(*gzip.Writer)
	defer compressors.Put(z)
	z.Reset(&packed)
	_, err = z.Write(content)
	return ref, errors.Join(err, z.Close(), paths.WriteFile(s.Path(ref), packed.Bytes()))
}

func (s Store) get(ref string) ([]byte, error) {
	f, err := os.Open(s.Path(ref))
	if err != nil {
		return nil, fmt.Errorf("a snapshot is missing: %w", err)
	}
	defer f.Close()
	var content []byte
	z, err := gzip.NewReader(f)
	if err == nil {
		content, err = io.ReadAll(z)
	}
	if err != nil || hash(content) != ref {
		return nil, &fs.PathError{Op: "read", Path: f.Name(), Err: errors.New("the snapshot is damaged")}
	}
	return content, nil
}

// list is the state of some paths at one moment, or their changes over a turn.
type list struct {
	Version int `json:"version"`
	// Root, if set, is a folder of which Entries is everything, and to which their paths are relative.
	Root    string   `json:"root,omitempty"`
	Entries []Entry  `json:"entries,omitempty"`
	Changes []Change `json:"changes,omitempty"`
}

func (s Store) putList(l list) (string, error) {
	l.Version = Version
	data, err := json.Marshal(l)
	if err != nil {
		return "", err
	}
	return s.put(data)
}

func (s Store) getList(ref string) (l list, err error) {
	data, err := s.get(ref)
	if err == nil {
		err = json.Unmarshal(data, &l)
	}
	if l.Version > Version {
		err = fmt.Errorf("%s is in snapshot format %d, and this bamboo reads up to %d; upgrade bamboo", s.Path(ref), l.Version, Version)
	}
	return l, err
}

// latest is the file that names the newest list of a workspace, whose hashes the next can reuse.
func (s Store) latest(root string) string { return filepath.Join(s.dir, "latest", hash([]byte(root))) }

// Hold keeps [Store.Sweep] from running until release is called. Objects that are being added
// must be held until a journal refers to them.
func (s Store) Hold() (release func(), err error) { return s.lock(true) }

func (s Store) lock(shared bool) (release func(), err error) {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(filepath.Join(s.dir, "lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := paths.Lock(f, shared, 2*time.Minute); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot lock the snapshot store: %w", err), f.Close())
	}
	return func() { _ = f.Close() }, nil
}

// Sweep deletes every object that is not in, or named by, one of the lists that roots returns.
func (s Store) Sweep(roots func() ([]string, error)) (freed int64, err error) {
	release, err := s.lock(false)
	if err != nil {
		return 0, err
	}
	defer release()
	refs, err := roots()
	if err != nil {
		return 0, err
	}
	live := map[string]bool{}
	for _, ref := range refs {
		if live[ref] {
			continue
		}
		l, err := s.getList(ref)
		if l.Version > Version {
			return 0, err
		}
		live[ref] = true // one that cannot be read keeps nothing else alive
		for _, e := range l.Entries {
			live[e.Content] = true
		}
		for _, c := range l.Changes {
			live[c.Before.Content], live[c.After.Content] = true, true
		}
	}
	// The pointers go first, so that none is ever left naming a list whose files are gone.
	pointers, _ := filepath.Glob(filepath.Join(s.dir, "latest", "*"))
	for _, pointer := range pointers {
		if ref, _ := os.ReadFile(pointer); !live[string(ref)] {
			if err := os.Remove(pointer); err != nil {
				return 0, err
			}
		}
	}
	err = filepath.WalkDir(filepath.Join(s.dir, "objects"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || live[entry.Name()] {
			return nil // an empty store has no such folder
		}
		if info, err := entry.Info(); err == nil {
			freed += info.Size()
		}
		return os.Remove(path)
	})
	return freed, err
}
