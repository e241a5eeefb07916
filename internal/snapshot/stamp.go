package snapshot

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// These spell a stamp, and the part of one that a rename leaves alone.
const (
	stampFormat    = "%x.%x.%x"
	identityFormat = "%x.%x"
)

// A file must be so old before its times prove that it is unchanged. A younger one could change again within the same
// tick of the file system's clock, and where that keeps whole seconds a tick can be two of them.
const (
	settleTime       = 100 * time.Millisecond
	coarseSettleTime = 2 * time.Second
)

// stamp is what changes whenever a file's content or mode does, or a folder's names.
type stamp struct {
	size  int64
	inode uint64
	// time is in nanoseconds.
	time int64
}

func (s stamp) String() string { return fmt.Sprintf(stampFormat, s.size, s.inode, s.time) }

func (s stamp) identity() string { return fmt.Sprintf(identityFormat, s.inode, s.time) }

func (s stamp) changedAt() time.Time { return time.Unix(0, s.time) }

func (s stamp) isSettled() bool {
	age := time.Since(s.changedAt())
	if s.changedAt().Nanosecond() == 0 {
		return age > coarseSettleTime
	}
	return age > settleTime
}

// identityStamp has only what a rename leaves as it was.
func identityStamp(info fs.FileInfo) stamp {
	return stamp{inode: inode(info), time: info.ModTime().UnixNano()}
}

func identityOf(info fs.FileInfo) string { return identityStamp(info).identity() }

// identity returns a stamp that a rename leaves as it was, or "" if nothing is at the path.
func identity(path string) string {
	info, err := os.Lstat(path)
	if err != nil {
		return ""
	}
	return identityOf(info)
}

// lookUpAll tells visit what is at the path of each row, by its index and from many goroutines. The info is nil if the
// path cannot be looked up.
func (t table) lookUpAll(visit func(i int, info fs.FileInfo)) {
	const blockSize = 512
	blocks := (len(t) + blockSize - 1) / blockSize
	_ = inParallel(blocks, func(block int) error {
		var folder openFolder
		defer folder.close()
		for i := block * blockSize; i < min((block+1)*blockSize, len(t)); i++ {
			visit(i, folder.lookUp(t[i].path))
		}
		return nil
	})
}

// openFolder keeps open the folder of the last path that it has looked up. The next is likely to be there too, and the
// kernel then has one name to find in place of a whole path.
type openFolder struct {
	path string
	// root is nil if the folder could not be opened.
	root *os.Root
}

func (f *openFolder) lookUp(path string) fs.FileInfo {
	folder, name := filepath.Split(path)
	if folder != f.path {
		f.close()
		f.path = folder
		f.root, _ = os.OpenRoot(folder + ".") // With the dot, a pipe in the folder's place fails, and does not wait.
	}

	var info fs.FileInfo
	if f.root == nil {
		info, _ = os.Lstat(path) // A folder that may not be listed can still be passed through.
	} else {
		info, _ = f.root.Lstat(name)
	}
	return info
}

func (f *openFolder) close() {
	if f.root != nil {
		_ = f.root.Close() // It was only read.
	}
}
