package profile

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/bamboo/bamboo/internal/paths"
)

const (
	trustVersion  = 1
	maxTrustFiles = 1000
	maxTrustFile  = 10e6
)

// trustRecord is what the user has agreed to for one place.
type trustRecord struct {
	Version int               `json:"version"`
	Folder  string            `json:"folder"`
	Files   map[string]string `json:"files"` // path to SHA-256
}

// Place is a file or folder of a project's that takes effect only once the user has trusted it.
type Place struct {
	Path string
	// Files are the files and folders whose content the trust is tied to.
	Files []string
}

// Whole returns a place all of which counts.
func Whole(path string) Place { return Place{path, []string{path}} }

func (p Place) record() string {
	return paths.Record("trust", p.Path, ".json")
}

// Trusted reports whether the place is just as it was when the user trusted it.
func (p Place) Trusted() bool {
	var record trustRecord
	data, err := os.ReadFile(p.record())
	if err != nil || json.Unmarshal(data, &record) != nil || record.Version != trustVersion {
		return false
	}
	now, err := p.fingerprint()
	return err == nil && maps.Equal(now, record.Files)
}

// WasTrusted reports whether the user has trusted the place, as it is or as it was.
func (p Place) WasTrusted() bool {
	_, err := os.Stat(p.record())
	return err == nil
}

// Trusted reports whether every one of the .bamboo folders is trusted.
func Trusted(projects []string) bool {
	return !slices.ContainsFunc(projects, func(project string) bool { return !Whole(project).Trusted() })
}

// Trust records the present content of the place as trusted, and returns the files covered.
func (p Place) Trust() ([]string, error) {
	files, err := p.fingerprint()
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(trustRecord{trustVersion, p.Path, files})
	if err != nil {
		return nil, err
	}
	return slices.Sorted(maps.Keys(files)), paths.WriteFile(p.record(), data)
}

// Distrust forgets the place.
func (p Place) Distrust() error {
	if err := os.Remove(p.record()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// fingerprint hashes every file, through links, and every file that those extend.
func (p Place) fingerprint() (map[string]string, error) {
	files := map[string]string{}
	for todo, seen := slices.Clone(p.Files), 0; len(todo) > 0; todo, seen = todo[1:], seen+1 {
		path := todo[0]
		if seen > maxTrustFiles {
			return nil, fmt.Errorf("%s holds over %d files, too many to trust; move some out", p.Path, maxTrustFiles)
		}
		info, err := os.Stat(path)
		switch {
		case files[path] != "":
			continue
		case err == nil && info.IsDir():
			entries, err := os.ReadDir(path)
			if err != nil {
				return nil, err
			}
			for _, entry := range entries {
				if name := entry.Name(); name != "__pycache__" && name != "logs" && filepath.Ext(name) != ".log" { // which hooks write as they run
					todo = append(todo, filepath.Join(path, name))
				}
			}
			continue
		case err != nil || !info.Mode().IsRegular():
			files[path] = "absent"
			continue
		}
		data, err := paths.ReadFile(path, maxTrustFile)
		if err != nil {
			return nil, err
		}
		files[path] = fmt.Sprintf("%x", sha256.Sum256(data))
		if filepath.Base(p.Path) != ".bamboo" {
			continue
		} else if _, alone, err := (Entry{Path: path}).read(); err == nil && IsPath(alone.Extends) {
			todo = append(todo, paths.Abs(filepath.Dir(path), alone.Extends))
		}
	}
	return files, nil
}
