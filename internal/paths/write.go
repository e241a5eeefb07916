package paths

import (
	"errors"
	"os"
	"path/filepath"
)

// WriteFile replaces one of bamboo's own files, private to the user, all at once or not at all.
func WriteFile(path string, data []byte) error { return write(path, data, false) }

// WriteDurably is [WriteFile] for a file that a power cut must not leave empty.
func WriteDurably(path string, data []byte) error { return write(path, data, true) }

func write(path string, data []byte, sync bool) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".tmp-*")
	if err != nil {
		return err
	}
	if _, err = f.Write(data); err == nil && sync {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name())
	}
	return err
}
