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
	trustVersion     = 1
	maxTrustFiles    = 1000
	maxTrustFileSize = 10e6

	// projectFolder is the name of the folder that holds a project's config and profiles.
	projectFolder = ".bamboo"
	// absentDigest stands for the digest of a path at which there is no regular file.
	absentDigest = "absent"
)

// trustRecord is what the user has agreed to for one place.
type trustRecord struct {
	Version int               `json:"version"`
	Folder  string            `json:"folder"`
	Files   map[string]string `json:"files"` // from path to SHA-256
}

// Place is a file or folder of a project's that takes effect only once the user has trusted it.
type Place struct {
	Path string
	// Files are the files and folders whose content the trust is tied to.
	Files []string
}

// WholePlace returns the place at path, with its trust tied to everything in it.
func WholePlace(path string) Place {
	return Place{Path: path, Files: []string{path}}
}

// AllTrusted reports whether every one of the .bamboo folders is trusted.
func AllTrusted(projects []string) bool {
	for _, project := range projects {
		if !WholePlace(project).Trusted() {
			return false
		}
	}
	return true
}

func (p Place) recordPath() string {
	return paths.RecordFile("trust", p.Path, ".json")
}

func (p Place) isProjectFolder() bool {
	return filepath.Base(p.Path) == projectFolder
}

// Trusted reports whether the place is just as it was when the user trusted it.
func (p Place) Trusted() bool {
	data, err := os.ReadFile(p.recordPath())
	if err != nil {
		return false
	}
	var record trustRecord
	if err := json.Unmarshal(data, &record); err != nil || record.Version != trustVersion {
		return false
	}

	digests, err := p.fingerprint()
	return err == nil && maps.Equal(digests, record.Files)
}

// WasTrusted reports whether the user has trusted the place, as it is or as it was.
func (p Place) WasTrusted() bool {
	return paths.Exists(p.recordPath())
}

// Trust records the present content of the place as trusted, and returns the files covered.
func (p Place) Trust() ([]string, error) {
	lock, err := lockFile(p.recordPath())
	if err != nil {
		return nil, err
	}
	defer lock.Close()

	return p.writeRecord()
}

// Distrust forgets the place.
func (p Place) Distrust() error {
	lock, err := lockFile(p.recordPath())
	if err != nil {
		return err
	}
	defer lock.Close()

	err = os.Remove(p.recordPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// keepTrust makes a change of the user's own to the place. If the place was trusted before, or did not exist, it
// is trusted afterwards.
//
// The lock covers all three steps. Otherwise, another process could find the place changed and not yet trusted.
func (p Place) keepTrust(change func() error) error {
	lock, err := lockFile(p.recordPath())
	if err != nil {
		return err
	}
	defer lock.Close()

	_, err = os.Stat(p.Path)
	trusted := errors.Is(err, fs.ErrNotExist) || p.Trusted()

	if err := change(); err != nil {
		return err
	}
	if !trusted {
		return nil
	}
	_, err = p.writeRecord()
	return err
}

// writeRecord is [Place.Trust] for a caller that holds the lock on the record.
func (p Place) writeRecord() ([]string, error) {
	digests, err := p.fingerprint()
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(trustRecord{Version: trustVersion, Folder: p.Path, Files: digests})
	if err != nil {
		return nil, err
	}
	if err := paths.WriteFile(p.recordPath(), data); err != nil {
		return nil, err
	}
	return slices.Sorted(maps.Keys(digests)), nil
}

// fingerprint returns the digest of every file of the place, through links, and of every file that those extend.
func (p Place) fingerprint() (map[string]string, error) {
	digests := map[string]string{}
	queue := slices.Clone(p.Files)
	for i := 0; i < len(queue); i++ {
		if i > maxTrustFiles {
			return nil, fmt.Errorf("%s holds over %d files, too many to trust; move some out", p.Path, maxTrustFiles)
		}
		path := queue[i]
		if _, done := digests[path]; done {
			continue
		}

		info, err := os.Stat(path)
		switch {
		case err == nil && info.IsDir():
			children, err := childrenToTrust(path)
			if err != nil {
				return nil, err
			}
			queue = append(queue, children...)

		case err == nil && info.Mode().IsRegular():
			data, err := paths.ReadFile(path, maxTrustFileSize)
			if err != nil {
				return nil, err
			}
			digests[path] = fmt.Sprintf("%x", sha256.Sum256(data))
			if parent, ok := p.extendedFile(path); ok {
				queue = append(queue, parent)
			}

		default:
			digests[path] = absentDigest
		}
	}
	return digests, nil
}

// childrenToTrust lists a folder, without the caches and logs that hooks write as they run.
func childrenToTrust(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}

	var children []string
	for _, entry := range entries {
		name := entry.Name()
		if name == "__pycache__" || name == "logs" || filepath.Ext(name) == ".log" {
			continue
		}
		children = append(children, filepath.Join(dir, name))
	}
	return children, nil
}

// extendedFile returns the file that a file of the place extends, if that is a profile and names it by its path.
func (p Place) extendedFile(path string) (string, bool) {
	if !p.isProjectFolder() {
		return "", false
	}
	_, own, err := Entry{Path: path}.read()
	if err != nil || !IsPath(own.Extends) {
		return "", false
	}
	return paths.Abs(filepath.Dir(path), own.Extends), true
}
