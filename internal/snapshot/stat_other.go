//go:build !linux && !darwin

package snapshot

import (
	"fmt"
	"io/fs"
	"time"
)

// stampOf returns the [Entry.Stamp] of a file, and when the file was last modified.
func stampOf(info fs.FileInfo) (stamp string, changedAt time.Time) {
	changedAt = info.ModTime()
	return fmt.Sprintf("%x.%x.%x", info.Size(), uint32(info.Mode()), changedAt.UnixNano()), changedAt
}

// inode is not known on these systems.
func inode(fs.FileInfo) uint64 {
	return 0
}

// hasOtherNames is not known on these systems.
func hasOtherNames(fs.FileInfo) bool {
	return false
}

// copyOwner does nothing on these systems.
func copyOwner(string, fs.FileInfo) {}
