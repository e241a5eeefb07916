//go:build !linux && !darwin

package file

import (
	"io/fs"
	"os"
)

// copyMetadata cannot copy a file's access rights here, so files are written in place.
func copyMetadata(_, _ *os.File, _ fs.FileInfo) bool { return false }
