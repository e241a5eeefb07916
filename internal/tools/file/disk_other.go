//go:build !linux && !darwin

package file

import (
	"io"
	"io/fs"
	"os"
)

// imitate cannot copy a file's access rights here, so files are written in place.
func imitate(_, _ *os.File, _ fs.FileInfo) bool { return false }

func (f *openedFolder) openListed(name string) (io.ReadCloser, int64, error) { return f.open(name) }
