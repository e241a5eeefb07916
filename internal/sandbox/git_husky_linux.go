package sandbox

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
)

// maxHuskyFiles is how many files the folder may have and still be copied.
const maxHuskyFiles = 50

// huskyCopy is what commands see in place of .husky/_. Husky writes that folder anew at every `npm install`, and
// fails the install if it cannot. So they get a copy that they can write, and that nothing outside runs.
type huskyCopy struct {
	real   string
	dir    string
	files  map[string]hookFile // as they were copied
	stamps stamps
}

type hookFile struct {
	content      string
	isExecutable bool
}

func newHuskyCopy(real, dir string) (*huskyCopy, error) {
	err := inFolderOf(dir, func(parent *os.Root) error { return parent.Mkdir(filepath.Base(dir), 0o755) })
	if err != nil {
		return nil, err
	}
	c := &huskyCopy{real: real, dir: dir}
	return c, c.refresh()
}

// sync makes the copy like the real folder again, and reports whether that dropped a change.
func (c *huskyCopy) sync() (dropped bool) {
	if len(c.stamps.update()) == 0 {
		return false
	}
	copied, err := readHookFiles(c.dir)
	dropped = err != nil || !maps.Equal(copied, c.files)
	if current, _ := readHookFiles(c.real); dropped || !maps.Equal(current, c.files) {
		_ = c.refresh() // Only commands are affected if this fails.
	}
	return dropped
}

func (c *huskyCopy) refresh() error {
	files, err := readHookFiles(c.real)
	if err != nil {
		return err
	}
	folder, err := openFolder(c.dir)
	if err != nil {
		return err
	}
	defer folder.Close()

	entries, _ := os.ReadDir(c.dir)
	for _, entry := range entries {
		_ = folder.RemoveAll(entry.Name())
	}
	for name, file := range files {
		mode := os.FileMode(0o644)
		if file.isExecutable {
			mode = 0o755
		}
		if err := createFile(folder, name, file.content, mode); err != nil {
			return err
		}
	}

	watched := []string{c.real, c.dir}
	for name := range files {
		watched = append(watched, filepath.Join(c.real, name), filepath.Join(c.dir, name))
	}
	c.files = files
	c.stamps = stampAll(watched...)
	return nil
}

// readHookFiles reads a small folder that holds only ordinary files.
func readHookFiles(dir string) (map[string]hookFile, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	if len(entries) > maxHuskyFiles {
		return nil, errors.New("it has too many files")
	}
	files := map[string]hookFile{}
	for _, entry := range entries {
		info, errInfo := entry.Info()
		content, errRead := readOrdinaryFile(filepath.Join(dir, entry.Name()))
		if err := errors.Join(errInfo, errRead); err != nil {
			return nil, err
		}
		files[entry.Name()] = hookFile{content: content, isExecutable: info.Mode()&0o100 != 0}
	}
	return files, nil
}
