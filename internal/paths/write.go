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

// replaceFile writes a temporary file beside path, and renames it into place.
func replaceFile(path string, data []byte, durably bool) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	temp, err := os.CreateTemp(dir, ".tmp-*")
	if err != nil {
		return err
	}

	if err := writeAndClose(temp, data, durably); err != nil {
		_ = os.Remove(temp.Name())
		return err
	}
	if err := os.Rename(temp.Name(), path); err != nil {
		_ = os.Remove(temp.Name())
		return err
	}
	return nil
}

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
