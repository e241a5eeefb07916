// Package snapshot records the files of a workspace around a turn, so that the turn can be undone.
// It has a store of its own, and writes nothing of git's.
package snapshot

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/bamboo/bamboo/internal/paths"
)

const (
	// Version is the newest format of the store's lists.
	Version = 2
	// firstVersion is that of a list with no parts, and no word of files that were left unread.
	firstVersion = 1
)

// Store holds objects, each of which is the content of a file or a list of files. An object is a gzip file.
// It is named after the SHA-256 of its content, which is called its reference.
type Store struct {
	dir string
	// memory, if set, holds the objects in place of dir.
	memory *memory
}

// Open returns the user's store. It touches nothing until it is used.
func Open() Store {
	return Store{dir: filepath.Join(paths.Data(), "snapshots")}
}

// Path returns the file that holds an object.
func (s Store) Path(ref string) string {
	prefix := ref[:min(len(ref), 2)]
	return filepath.Join(s.objectsDir(), filepath.Base(prefix), filepath.Base(ref))
}

func (s Store) objectsDir() string {
	return filepath.Join(s.dir, "objects")
}

func (s Store) pointersDir() string {
	return filepath.Join(s.dir, "latest")
}

// pointerPath returns the file that holds the reference of a workspace's newest list. The next scan reuses the
// hashes in that list.
func (s Store) pointerPath(root string) string {
	return filepath.Join(s.pointersDir(), hash([]byte(root)))
}

func hash(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// put stores an object, unless the store has it already, and returns its reference even with an error.
func (s Store) put(content []byte) (string, error) {
	ref := hash(content)
	if s.memory != nil {
		s.memory.put(ref, content)
		return ref, nil
	}
	if s.Has(ref) {
		return ref, nil
	}

	var compressed bytes.Buffer
	if err := compress(&compressed, bytes.NewReader(content)); err != nil {
		return ref, err
	}
	return ref, paths.WriteFile(s.Path(ref), compressed.Bytes())
}

// Has reports whether an object is on disk.
func (s Store) Has(ref string) bool {
	info, err := os.Stat(s.Path(ref))
	return ref != "" && err == nil && info.Size() > 0
}

// get returns the content of an object, after checking it against its reference.
func (s Store) get(ref string) ([]byte, error) {
	var content bytes.Buffer
	if err := s.copyTo(&content, ref); err != nil {
		return nil, err
	}
	return content.Bytes(), nil
}

// pathList is the stored form of a workspace at one moment, of one step of a turn, or of a whole turn's history.
type pathList struct {
	Version int `json:"version"`
	// Root, if set, is a folder, and Parts are the objects that list everything in it. Format 1 has that in Entries,
	// with paths that are relative to it. Otherwise Entries are the paths that a step begins to follow.
	Root    string   `json:"root,omitempty"`
	Parts   []string `json:"parts,omitempty"`
	Entries []Entry  `json:"entries,omitempty"`
	// Changes are all that a step has seen, or those of a whole turn that undo takes back.
	Changes []Change `json:"changes,omitempty"`

	// Histories has, for a whole turn, every change to each path for which Changes does not tell all.
	Histories []Change `json:"histories,omitempty"`
	Uncertain bool     `json:"uncertain,omitempty"`
	Traces    []Trace  `json:"traces,omitempty"`

	// Restarts is true for the first step of a process. Its Changes and Traces are the history so far.
	Restarts bool `json:"restarts,omitempty"`
	// Quiet is true if the turn will change nothing but Writing before its next step.
	Quiet        bool         `json:"quiet,omitempty"`
	Writing      []Name       `json:"writing,omitempty"`
	Repositories []repository `json:"repositories,omitempty"`

	// Kept are the files, of those that the first snapshot left unread, that a step has copied. Tree refers to that
	// snapshot once none is unread, and Pins then names the folder with git's objects. A history has Pins if it
	// still needs them.
	Kept []Entry `json:"kept,omitempty"`
	Tree string  `json:"tree,omitempty"`
	Pins string  `json:"pins,omitempty"`
}

func (s Store) putList(list pathList) (string, error) {
	list.Version = firstVersion
	if list.Root != "" || list.Tree != "" || list.Pins != "" || len(list.Kept) > 0 {
		list.Version = Version
	}
	data, err := json.Marshal(list)
	if err != nil {
		return "", err
	}
	return s.put(data)
}

// getList reads a list. With an error, it returns as much of the list as it could decode, its version included.
func (s Store) getList(ref string) (pathList, error) {
	data, err := s.get(ref)
	if err != nil {
		return pathList{}, err
	}

	// The version is checked before the error, since a newer format may not decode.
	var list pathList
	err = json.Unmarshal(data, &list)
	if list.Version > Version {
		return list, fmt.Errorf("%s is in snapshot format %d, and this bamboo reads up to %d; upgrade bamboo",
			s.Path(ref), list.Version, Version)
	}
	return list, err
}
