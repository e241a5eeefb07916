package file

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

// errRelinked reports that a path no longer leads where it did when the call was judged.
var errRelinked = errors.New("a symbolic link on its path loops or has just changed")

// errReplaced reports that another file took a name while it was being opened.
var errReplaced = errors.New("it has just been replaced; try again")

// openFolder opens a folder by its real path, following no link on the way. A command running at
// the same time therefore cannot redirect a call after the gate has judged its path. With create, it
// makes the folders that are missing.
func (f *Files) openFolder(dir string, create bool) (*os.Root, error) {
	parentDir := filepath.Dir(dir)
	if dir == parentDir {
		return os.OpenRoot(dir)
	}

	parent, err := f.openFolder(parentDir, create)
	if errors.Is(err, fs.ErrPermission) && f.mayOpenByPath(dir) {
		return os.OpenRoot(dir)
	}
	if err != nil {
		return nil, err
	}
	defer parent.Close()

	name := filepath.Base(dir)
	if create {
		if err := ensureChild(parent, name); err != nil {
			return nil, err
		}
	}
	return openChild(parent, name)
}

// mayOpenByPath reports whether dir may be opened in one step, which is the only way past a folder
// that may be entered but not listed. That folder must lie outside the workspace, and the path must
// still be free of links.
func (f *Files) mayOpenByPath(dir string) bool {
	return !paths.Within(f.Workspace, filepath.Dir(dir)) && paths.Real("", dir) == dir
}

// ensureChild makes a folder in parent unless something of that name is there.
func ensureChild(parent *os.Root, name string) error {
	if _, err := parent.Lstat(name); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	err := parent.Mkdir(name, 0o777)
	if errors.Is(err, fs.ErrExist) {
		return nil // Another call has just made it.
	}
	return err
}

// openChild opens a folder in parent, and refuses a link to one.
func openChild(parent *os.Root, name string) (*os.Root, error) {
	child, err := parent.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	opened, err := child.Stat(".")
	if err != nil || !isEntry(parent, name, opened) {
		return nil, errors.Join(errRelinked, child.Close())
	}
	return child, nil
}

// isEntry reports whether opened is the entry name itself, and not something that it links to.
func isEntry(dir *os.Root, name string, opened fs.FileInfo) bool {
	entry, err := dir.Lstat(name)
	return err == nil && os.SameFile(entry, opened)
}

// open opens a regular file by its real path, following no link on the way.
func (f *Files) open(path tools.Path, flag int) (*os.File, fs.FileInfo, error) {
	dir, err := f.openFolder(filepath.Dir(path.Real), false)
	if err != nil {
		return nil, nil, err
	}
	defer dir.Close()

	// Others who edit the file replace it, and may do so at any moment.
	const attempts = 5
	for range attempts - 1 {
		file, info, err := openRegular(dir, filepath.Base(path.Real), flag)
		if !errors.Is(err, errReplaced) {
			return file, info, err
		}
	}
	return openRegular(dir, filepath.Base(path.Real), flag)
}

// openRegular opens a regular file in dir. It refuses links, and also pipes and devices, since they
// may never end.
func openRegular(dir *os.Root, name string, flag int) (*os.File, fs.FileInfo, error) {
	entry, err := dir.Lstat(name)
	if err != nil {
		return nil, nil, err
	}
	switch {
	case entry.IsDir():
		return nil, nil, errors.New("it is a folder; list it with file_search")
	case entry.Mode()&fs.ModeSymlink != 0:
		return nil, nil, errRelinked
	case !entry.Mode().IsRegular():
		return nil, nil, errors.New("it is a device, pipe or socket, not a regular file")
	}

	// The entry may be swapped between the check and the open. ReadFlags keeps a pipe from blocking
	// the open, and the comparison then refuses whatever took the file's place.
	file, err := dir.OpenFile(name, flag|paths.ReadFlags, 0)
	if err != nil {
		return nil, nil, err
	}
	opened, err := file.Stat()
	if err != nil || !os.SameFile(entry, opened) {
		return nil, nil, errors.Join(errReplaced, file.Close())
	}
	return file, opened, nil
}

// load reads a file that is about to be changed.
func (f *Files) load(path tools.Path) ([]byte, error) {
	file, info, err := f.open(path, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readWhole(file, info)
}

// readWhole makes room for the file once, where reading as it comes would hold it twice.
func readWhole(file *os.File, info fs.FileInfo) ([]byte, error) {
	var content bytes.Buffer
	content.Grow(int(min(info.Size(), maxEditSize)) + bytes.MinRead + 1)
	if _, err := content.ReadFrom(io.LimitReader(file, maxEditSize+1)); err != nil {
		return nil, err
	}
	if content.Len() > maxEditSize {
		return nil, fmt.Errorf("it is %w of %s", paths.ErrTooLarge, text.Size(maxEditSize))
	}
	return content.Bytes(), nil
}
