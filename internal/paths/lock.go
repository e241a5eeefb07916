package paths

import (
	"errors"
	"os"
	"path/filepath"
	"time"
)

// ErrLocked reports that another process holds a lock.
var ErrLocked = errors.New("another bamboo is using it")

// lockRetryInterval is the pause between attempts to take a lock that is held.
const lockRetryInterval = 10 * time.Millisecond

// Lock locks an open file until it is closed or the process dies. It returns [ErrLocked] if another
// process still holds the lock after the timeout.
func Lock(f *os.File, shared bool, timeout time.Duration) error {
	deadline := time.Now().Add(timeout)
	for {
		locked, err := tryLock(f, shared)
		if err != nil {
			return err
		}
		if locked {
			return nil
		}
		if !time.Now().Before(deadline) {
			return ErrLocked
		}
		time.Sleep(lockRetryInterval)
	}
}

// Acquire creates a lock file if need be, and locks it until it is closed.
func Acquire(path string, timeout time.Duration) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := Lock(f, false, timeout); err != nil {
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
