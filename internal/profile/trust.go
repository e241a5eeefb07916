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

	"github.com/bamboo/bamboo/internal/paths"
)

const (
	trustVersion  = 1
	maxTrustFiles = 1000
	maxTrustFile  = 10e6
)

// trustRecord is what the user has agreed to for one .bamboo folder.
type trustRecord struct {
	Version int               `json:"version"`
	Folder  string            `json:"folder"`
	Files   map[string]string `json:"files"` // path to SHA-256
}

func trustPath(project string) string {
	return filepath.Join(paths.Data(), "trust", fmt.Sprintf("%x.json", sha256.Sum256([]byte(project))))
}

// Trusted reports whether every one of the .bamboo folders is just as it was when the user trusted it.
func Trusted(projects []string) bool {
	for _, project := range projects {
		var record trustRecord
		data, err := os.ReadFile(trustPath(project))
		if err != nil || json.Unmarshal(data, &record) != nil || record.Version != trustVersion {
			return false
		}
		if now, err := fingerprint(project); err != nil || !maps.Equal(now, record.Files) {
			return false
		}
	}
	return true
}

// Trust records the present content of a .bamboo folder as trusted, and returns the files covered.
func Trust(project string) (map[string]string, error) {
	files, err := fingerprint(project)
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(trustRecord{trustVersion, project, files})
	if err != nil {
		return nil, err
	}
	return files, paths.WriteFile(trustPath(project), data)
}

// Distrust forgets a folder.
func Distrust(project string) error {
	if err := os.Remove(trustPath(project)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// fingerprint hashes every file in a folder, through links, and every file that those extend.
func fingerprint(project string) (map[string]string, error) {
	files := map[string]string{}
	for todo, seen := []string{project}, 0; len(todo) > 0; todo, seen = todo[1:], seen+1 {
		path := todo[0]
		if seen > maxTrustFiles {
			return nil, fmt.Errorf("%s holds over %d files, too many to trust; move some out", project, maxTrustFiles)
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
				todo = append(todo, filepath.Join(path, entry.Name()))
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
		if _, alone, err := (Entry{Path: path}).read(); err == nil && isPath(alone.Extends) {
			todo = append(todo, paths.Abs(filepath.Dir(path), alone.Extends))
		}
	}
	return files, nil
}
