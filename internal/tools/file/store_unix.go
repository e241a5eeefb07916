//go:build linux || darwin

package file

import (
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// maxAttributeBytes is the most that Linux allows for the list of extended attributes, or for one value.
const maxAttributeBytes = 64 << 10

// copyMetadata gives temp the owner, mode and extended attributes (ACLs among them) of old. It reports
// false if it cannot, or if old has other names that a rename would leave behind.
func copyMetadata(temp, old *os.File, info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok || stat.Nlink > 1 {
		return false
	}
	// The owner comes first, since changing it clears the setuid and setgid bits.
	if err := temp.Chown(int(stat.Uid), int(stat.Gid)); err != nil {
		return false
	}
	if err := temp.Chmod(info.Mode()); err != nil {
		return false
	}
	return copyAttributes(temp, old) == nil
}

func copyAttributes(to, from *os.File) error {
	buf := make([]byte, maxAttributeBytes)
	size, err := unix.Flistxattr(int(from.Fd()), buf)
	if err != nil {
		return nil // This file system has no extended attributes.
	}
	names := strings.FieldsFunc(string(buf[:size]), func(r rune) bool { return r == 0 })

	for _, name := range names {
		size, err := unix.Fgetxattr(int(from.Fd()), name, buf)
		if err != nil {
			return err
		}
		if err := unix.Fsetxattr(int(to.Fd()), name, buf[:size], 0); err != nil {
			return err
		}
	}
	return nil
}
