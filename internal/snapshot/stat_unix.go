//go:build linux || darwin

package snapshot

import (
	"io/fs"
	"os"
	"syscall"
)

// stampOf uses the inode's change time, which no program can set back.
func stampOf(info fs.FileInfo) stamp {
	stat := info.Sys().(*syscall.Stat_t)
	return stamp{size: info.Size(), inode: stat.Ino, time: changeTime(stat).UnixNano()}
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
