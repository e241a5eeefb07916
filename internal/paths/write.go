package paths

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
)

// WriteFile replaces one of bamboo's own files, all at once or not at all. The file is private to the user.
func WriteFile(path string, data []byte) error {
	return replaceFile(path, data, false)
}

// WriteDurably is [WriteFile] for a file that a power cut must not leave empty.
func WriteDurably(path string, data []byte) error {
	return replaceFile(path, data, true)
}

func replaceFile(path string, data []byte, durably bool) error {
	staged, err := stage(path, data, durably)
	if err != nil {
		return err
	}
	return staged.Publish()
}

// TemporaryPattern matches the name of a file that is staged, or that a kill has left so.
const TemporaryPattern = ".tmp-*"

// Staged is a file that has been written beside its place.
type Staged struct {
	temporary string
	path      string
}

// Stage is the slow half of [WriteDurably], for a caller that must hold a lock over the other half.
func Stage(path string, data []byte) (*Staged, error) {
	return stage(path, data, true)
}

func stage(path string, data []byte, durably bool) (*Staged, error) {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	temp, err := os.CreateTemp(dir, TemporaryPattern)
	if err != nil {
		return nil, err
	}

	staged := &Staged{temporary: temp.Name(), path: path}
	if err := writeAndClose(temp, data, durably); err != nil {
		staged.Discard()
		return nil, err
	}
	return staged, nil
}

// Publish puts the file in its place.
func (s *Staged) Publish() error {
	if err := os.Rename(s.temporary, s.path); err != nil {
		s.Discard()
		return err
	}
	s.temporary = ""
	return nil
}

// Discard removes the file, unless it has been published.
func (s *Staged) Discard() {
	if s.temporary != "" {
		_ = os.Remove(s.temporary) // It is only litter.
	}
}

// Folder is where the file goes.
func (s *Staged) Folder() string { return filepath.Dir(s.path) }

// writeAndClose closes the file even if it cannot be written.
func writeAndClose(f *os.File, data []byte, durably bool) (err error) {
	defer func() { err = errors.Join(err, f.Close()) }()

	if _, err := f.Write(data); err != nil {
		return err
	}
	if durably {
		return f.Sync()
	}
	return nil
}

// SyncFolder waits until the names in a folder are on the disk. Windows has no such call, and needs none.
func SyncFolder(dir string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
