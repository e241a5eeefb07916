package paths

import (
	"errors"
	"os"
	"path/filepath"
	"time"
)

// ErrLocked reports that another process holds a lock.
var ErrLocked = errors.New("another bamboo is using it")

// Lock locks an open file until it is closed or the process dies, waiting at most patience.
func Lock(f *os.File, shared bool, patience time.Duration) error {
	for deadline := time.Now().Add(patience); ; time.Sleep(10 * time.Millisecond) {
		if locked, err := tryLock(f, shared); locked || err != nil {
			return err
		}
		if !time.Now().Before(deadline) {
			return ErrLocked
		}
	}
}

// Acquire creates a lock file if need be, and locks it until it is closed.
func Acquire(path string, patience time.Duration) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := Lock(f, false, patience); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// Held reports whether some process has acquired a lock file.
func Held(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	return errors.Is(Lock(f, true, 0), ErrLocked)
}
