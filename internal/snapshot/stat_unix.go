//go:build linux || darwin

package snapshot

import (
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// stampOf returns the [Entry.Stamp] of a file, and when the file last changed. It uses the inode's change time,
// which no program can set back.
func stampOf(info fs.FileInfo) (stamp string, changedAt time.Time) {
	stat := info.Sys().(*syscall.Stat_t)
	changedAt = changeTime(stat)
	return fmt.Sprintf("%x.%x.%x", info.Size(), stat.Ino, changedAt.UnixNano()), changedAt
}

func inode(info fs.FileInfo) uint64 {
	return info.Sys().(*syscall.Stat_t).Ino
}

func hasOtherNames(info fs.FileInfo) bool {
	return info.Sys().(*syscall.Stat_t).Nlink > 1
}

// copyOwner gives path the user and the group of another file, as far as this user may.
func copyOwner(path string, from fs.FileInfo) {
	stat := from.Sys().(*syscall.Stat_t)
	_ = os.Lchown(path, int(stat.Uid), int(stat.Gid))
}
