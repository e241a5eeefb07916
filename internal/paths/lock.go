package paths

import (
	"errors"
	"os"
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
