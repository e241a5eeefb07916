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

// Acquire creates a lock file if need be, and locks it until it is closed. Whoever held it before may have
// replaced or removed it; what is returned is the file that is at the path once the lock has been taken.
func Acquire(path string, timeout time.Duration) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	deadline := time.Now().Add(timeout)
	for {
		f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
		if err != nil {
			return nil, err
		}
		if err := Lock(f, false, time.Until(deadline)); err != nil {
			return nil, errors.Join(err, f.Close())
		}
		if isAt(f, path) {
			return f, nil
		}
		_ = f.Close()
		if time.Now().After(deadline) {
			return nil, ErrLocked
		}
	}
}

// isAt reports whether an open file is still the one at a path.
func isAt(f *os.File, path string) bool {
	open, err := f.Stat()
	if err != nil {
		return false
	}
	present, err := os.Stat(path)
	return err == nil && os.SameFile(open, present)
}

// IsLocked reports whether some process has acquired a lock file.
func IsLocked(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	return errors.Is(Lock(f, true, 0), ErrLocked)
}
