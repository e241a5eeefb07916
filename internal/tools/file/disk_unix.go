//go:build linux || darwin

package file

import (
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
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
