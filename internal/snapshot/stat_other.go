//go:build !linux && !darwin

package snapshot

import (
	"fmt"
	"io/fs"
	"time"
)

func stampOf(info fs.FileInfo) (stamp string, changed time.Time) {
	return fmt.Sprintf("%x.%x.%x", info.Size(), uint32(info.Mode()), info.ModTime().UnixNano()), info.ModTime()
}

func inode(fs.FileInfo) uint64 { return 0 }

func adopt(string, fs.FileInfo) {}
