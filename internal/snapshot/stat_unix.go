//go:build linux || darwin

package snapshot

import (
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// stampOf uses the time of the last change, which no program can set back.
func stampOf(info fs.FileInfo) (stamp string, changed time.Time) {
	stat := info.Sys().(*syscall.Stat_t)
	changed = changeTime(stat)
	return fmt.Sprintf("%x.%x.%x", info.Size(), stat.Ino, changed.UnixNano()), changed
}

func inode(info fs.FileInfo) uint64 { return info.Sys().(*syscall.Stat_t).Ino }

// adopt gives a restored file the owner of like, as far as this user may.
func adopt(path string, like fs.FileInfo) {
	stat := like.Sys().(*syscall.Stat_t)
	_ = os.Lchown(path, int(stat.Uid), int(stat.Gid))
}
