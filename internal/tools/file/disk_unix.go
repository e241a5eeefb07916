//go:build linux || darwin

package file

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/bamboo/bamboo/internal/paths"
)

// imitate gives twin the owner, mode and extended attributes (ACLs among them) of old. It reports
// false if it cannot, or if old has other names that a rename would leave behind.
func imitate(twin, old *os.File, info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok || stat.Nlink > 1 || twin.Chown(int(stat.Uid), int(stat.Gid)) != nil || twin.Chmod(info.Mode()) != nil {
		return false
	}
	buf := make([]byte, 64<<10) // the most that Linux allows for the list or for a value
	n, err := unix.Flistxattr(int(old.Fd()), buf)
	if err != nil {
		return true // this file system has none
	}
	for name := range strings.FieldsFuncSeq(string(buf[:n]), func(r rune) bool { return r == 0 }) {
		n, err := unix.Fgetxattr(int(old.Fd()), name, buf)
		if err != nil || unix.Fsetxattr(int(twin.Fd()), name, buf[:n], 0) != nil {
			return false
		}
	}
	return true
}

// openListed is open for a name that has just been listed as a regular file's. It makes half as many
// system calls, which are most of the time of a search, and leaves it to open to explain a failure.
func (f *openedFolder) openListed(name string) (_ io.ReadCloser, size int64, err error) {
	if f.self == nil {
		if f.self, err = f.Open("."); err != nil {
			return f.open(name)
		}
	}
	fd, err := unix.Openat(int(f.self.Fd()), name, paths.ReadFlags|unix.O_NOFOLLOW|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return f.open(name)
	}
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG {
		_ = unix.Close(fd)
		return f.open(name)
	}
	return descriptor(fd), stat.Size, nil
}

// descriptor is an open file without the cost of registering an [os.File] with the poller.
type descriptor int

func (d descriptor) Read(p []byte) (int, error) {
	n, err := unix.Read(int(d), p)
	switch {
	case errors.Is(err, unix.EINTR):
		return 0, nil
	case err == nil && n == 0:
		return 0, io.EOF
	}
	return max(n, 0), err
}

func (d descriptor) Close() error { return unix.Close(int(d)) }
