//go:build !linux && !darwin

package snapshot

import "io/fs"

// stampOf has the mode in place of an inode, since a change of that leaves the time alone.
func stampOf(info fs.FileInfo) stamp {
	return stamp{size: info.Size(), inode: uint64(info.Mode()), time: info.ModTime().UnixNano()}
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
