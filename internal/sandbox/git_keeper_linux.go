package sandbox

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// keeperFD is where the launcher finds the keeper's socket.
	keeperFD = 4

	// A file that is replaced in two steps is missing in between. The keeper looks for it this often, this long.
	keeperRetryInterval = 2 * time.Millisecond
	keeperRetries       = 100
)

// guard is a mount that the keeper holds in place.
type guard struct {
	Path string
	// Source is what commands see at Path, and may be a link. If it is empty or has gone, they see Path itself.
	Source string
	// Writable lets commands write the source or, if there is none, the folder, which then only cannot be renamed.
	Writable bool
	// Pins are the folders above Path that must not be renamed, from the top down.
	Pins []string
}

// keeper runs in the launcher, on threads that are not confined. When a file is replaced outside the sandbox, as
// by the user's `git config` or editor, the kernel drops the mount over it. The keeper lays that mount again.
type keeper struct {
	mu     sync.Mutex
	guards []guard
}

// startKeeper serves bamboo's requests, and watches the table of mounts, for as long as the launcher lives.
func startKeeper() error {
	unix.CloseOnExec(keeperFD)
	mounts, err := unix.Open("/proc/self/mountinfo", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return os.NewSyscallError("opening the table of mounts", err)
	}
	k := &keeper{}
	go k.serve(os.NewFile(keeperFD, "keeper"))
	go k.watch(mounts)
	return nil
}

// serve takes lists of further guards, and answers each once every guard is in place.
func (k *keeper) serve(conn *os.File) {
	requests := gob.NewDecoder(conn)
	reports := gob.NewEncoder(conn)
	for {
		var added []guard
		if requests.Decode(&added) != nil {
			return
		}
		var answer report
		if err := k.add(added); err != nil {
			answer.Error = err.Error()
		}
		_ = reports.Encode(answer)
	}
}

func (k *keeper) add(added []guard) error {
	k.mu.Lock()
	k.guards = append(k.guards, added...)
	for _, g := range added {
		if g.Source != "" {
			_ = g.lay() // If this fails, the path is still covered by what was there or by restore.
		}
	}
	k.mu.Unlock()

	_, err := k.restore()
	return err
}

// watch restores the guards whenever a mount comes or goes.
func (k *keeper) watch(mounts int) {
	missingBefore := 0
	for {
		_, err := unix.Poll([]unix.PollFd{{Fd: int32(mounts), Events: unix.POLLPRI}}, -1)
		if err != nil && !errors.Is(err, unix.EINTR) {
			return
		}
		missing, _ := k.restore() // An error is reported when the next command is to start.
		for try := 0; missing > missingBefore && try < keeperRetries; try++ {
			time.Sleep(keeperRetryInterval)
			missing, _ = k.restore()
		}
		missingBefore = missing
	}
}

// restore lays each guard that is not in place, and counts those whose path does not exist.
func (k *keeper) restore() (missing int, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()

	for _, g := range k.guards {
		isCovered, fault := isMountPoint(g.Path)
		if fault == nil && !isCovered {
			fault = g.layWithPins()
		}
		switch {
		case errors.Is(fault, fs.ErrNotExist), errors.Is(fault, unix.ENOTDIR), errors.Is(fault, unix.EACCES):
			missing++
		case fault != nil:
			err = fmt.Errorf("the sandbox cannot guard %s: %w", g.Path, fault)
		}
	}
	return missing, err
}

func isMountPoint(path string) (bool, error) {
	var stat unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, 0, &stat)
	return stat.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0, err
}

func (g guard) layWithPins() error {
	for _, dir := range g.Pins {
		isPinned, err := isMountPoint(dir)
		if err == nil && !isPinned {
			err = mountOver(dir, dir, false)
		}
		if err != nil {
			return err
		}
	}
	return g.lay()
}

func (g guard) lay() error {
	if g.Source == "" {
		return mountOver(g.Path, g.Path, !g.Writable)
	}
	if mountOver(g.Path, g.Source, !g.Writable) == nil {
		return nil
	}
	return mountOver(g.Path, g.Path, true)
}

// mountOver binds source over target. Either may be a link, which is not followed.
func mountOver(target, source string, readOnly bool) error {
	from, err := openExactly(source, unix.O_PATH)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := openExactly(target, unix.O_PATH)
	if err != nil {
		return err
	}
	defer to.Close()

	const whole = unix.AT_EMPTY_PATH | unix.AT_RECURSIVE
	tree, err := unix.OpenTree(int(from.Fd()), "", whole|unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC)
	if err != nil {
		return err
	}
	defer unix.Close(tree)
	if readOnly {
		if err := unix.MountSetattr(tree, "", whole, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}); err != nil {
			return err
		}
	}
	return unix.MoveMount(tree, "", int(to.Fd()), "", unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH)
}

// openExactly opens a path without following any link in it, so a command cannot lead bamboo elsewhere.
func openExactly(path string, flags int) (*os.File, error) {
	how := unix.OpenHow{Flags: uint64(flags | unix.O_NOFOLLOW | unix.O_CLOEXEC), Resolve: unix.RESOLVE_NO_SYMLINKS}
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &how)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}

// keeperConn is bamboo's end of the keeper's socket.
type keeperConn struct {
	file     *os.File
	requests *gob.Encoder
	reports  *gob.Decoder
}

func newKeeperConn(file *os.File) *keeperConn {
	return &keeperConn{file: file, requests: gob.NewEncoder(file), reports: gob.NewDecoder(file)}
}

func (c *keeperConn) close() { _ = c.file.Close() }

// keep adds guards, which may be none, and waits until all are in place.
func (c *keeperConn) keep(added []guard) error {
	if err := c.requests.Encode(added); err != nil {
		return err
	}
	_, err := receiveReport(c.reports)
	return err
}
