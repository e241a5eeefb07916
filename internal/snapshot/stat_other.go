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

func adopt(string, fs.FileInfo) {}
