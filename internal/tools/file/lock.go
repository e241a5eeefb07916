package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/tools"
)

const (
	// maxLockWait is how long a call waits for others to finish with a file.
	maxLockWait = 30 * time.Second
	// lockAttempt is how long it waits before it looks again at which file has the name, and at its context.
	lockAttempt = 20 * time.Millisecond
)

// errOvertaken reports that something which takes no lock, such as an editor, has written a file during a call.
var errOvertaken = errors.New("something else has just changed it; try again")

// heldFile is a path that a call is changing. The lock is on the file itself, so it needs no lock file and binds every
// agent and process, by whatever name they reach it. A file that takes its place is locked before it gets the name.
type heldFile struct {
	path tools.Path
	// dir is nil until the folder exists, and file and info are nil while there is no file.
	dir  *os.Root
	file *os.File
	info fs.FileInfo
	// madeFolders are those that were missing, deepest first.
	madeFolders []string
}

func (h *heldFile) name() string { return filepath.Base(h.path.Real) }

// hold locks the file at a path, if there is one, until it is released. It refuses one of the files in others, for
// which it would wait in vain.
func (f *Files) hold(ctx context.Context, path tools.Path, others []*heldFile) (*heldFile, error) {
	held := &heldFile{path: path}
	dir, err := f.openFolder(filepath.Dir(path.Real), false)
	if errors.Is(err, fs.ErrNotExist) {
		return held, nil
	}
	if err != nil {
		return nil, err
	}
	held.dir = dir

	deadline := time.Now().Add(maxLockWait)
	for {
		done, err := held.tryLock(others)
		switch {
		case done:
			return held, nil
		case err != nil:
		case ctx.Err() != nil:
			err = context.Cause(ctx)
		case time.Now().After(deadline):
			err = fmt.Errorf("another program has kept it locked for %s; try again later", maxLockWait)
		default:
			continue
		}
		held.release()
		return nil, err
	}
}

// tryLock reports false, with no error, if the file is busy or has just been replaced.
func (h *heldFile) tryLock(others []*heldFile) (bool, error) {
	// Opening it for writing also refuses a read-only file, which a rename would not.
	file, info, err := openRegular(h.dir, h.name(), os.O_RDWR)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return true, nil
	case errors.Is(err, errReplaced):
		return false, nil
	case err != nil:
		return false, err
	}
	for _, other := range others {
		if other.file != nil && os.SameFile(other.info, info) {
			_ = file.Close()
			return false, fmt.Errorf("it is the same file as %s; name it once", other.path.Named)
		}
	}

	// Any other error is that of a file system with no locks, where only [heldFile.isUntouched] guards the file.
	err = paths.Lock(file, false, lockAttempt)
	if errors.Is(err, paths.ErrLocked) || !isEntry(h.dir, h.name(), info) {
		return false, file.Close()
	}
	h.file = file
	h.info, err = file.Stat()
	return err == nil, err
}

func (h *heldFile) read() ([]byte, error) {
	if h.file == nil {
		return nil, fs.ErrNotExist
	}
	return readWhole(h.file, h.info)
}

// isUntouched reports whether the file is still as it was when it was locked.
func (h *heldFile) isUntouched() bool {
	now, err := h.dir.Lstat(h.name())
	if err != nil {
		return false
	}
	return os.SameFile(now, h.info) && now.Size() == h.info.Size() && now.ModTime().Equal(h.info.ModTime())
}

func (h *heldFile) release() {
	if h.file != nil {
		_ = h.file.Close() // What was written has been synced.
	}
	if h.dir != nil {
		_ = h.dir.Close()
	}
}
