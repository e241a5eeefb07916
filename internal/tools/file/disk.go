package file

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/tools"
)

// errRelinked reports that a path no longer leads where it did when the call was judged.
var errRelinked = errors.New("a symbolic link on its path loops or has just changed")

// openFolder opens a folder by its real path, following no link on the way. A command running at
// the same time therefore cannot redirect a call after the gate has judged its path.
func (f *Files) openFolder(dir string, create bool) (*os.Root, error) {
	if dir == filepath.Dir(dir) {
		return os.OpenRoot(dir)
	}
	parent, err := f.openFolder(filepath.Dir(dir), create)
	if errors.Is(err, fs.ErrPermission) && !paths.Within(f.Workspace, filepath.Dir(dir)) && paths.Real("", dir) == dir {
		return os.OpenRoot(dir) // below a folder that may be entered but not listed
	} else if err != nil {
		return nil, err
	}
	defer parent.Close()
	name := filepath.Base(dir)
	if _, err := parent.Lstat(name); create && errors.Is(err, fs.ErrNotExist) {
		if err := parent.Mkdir(name, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	return openChild(parent, name)
}

func openChild(parent *os.Root, name string) (*os.Root, error) {
	root, err := parent.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	if opened, err := root.Stat("."); err != nil || !isEntry(parent, name, opened) {
		return nil, errors.Join(errRelinked, root.Close())
	}
	return root, nil
}

// isEntry reports whether opened is the entry name itself, and not something that it links to.
func isEntry(dir *os.Root, name string, opened fs.FileInfo) bool {
	entry, err := dir.Lstat(name)
	return err == nil && os.SameFile(entry, opened)
}

// open opens a regular file. Pipes and devices are refused, since they may never end.
func (f *Files) open(path tools.Path, flag int) (*os.File, fs.FileInfo, error) {
	dir, err := f.openFolder(filepath.Dir(path.Real), false)
	if err != nil {
		return nil, nil, err
	}
	defer dir.Close()
	return openIn(dir, filepath.Base(path.Real), flag)
}

func openIn(dir *os.Root, name string, flag int) (*os.File, fs.FileInfo, error) {
	entry, err := dir.Lstat(name)
	switch {
	case err != nil:
		return nil, nil, err
	case entry.IsDir():
		return nil, nil, errors.New("it is a folder; list it with file_search")
	case entry.Mode()&fs.ModeSymlink != 0:
		return nil, nil, errRelinked
	case !entry.Mode().IsRegular():
		return nil, nil, errors.New("it is a device, pipe or socket, not a regular file")
	}
	file, err := dir.OpenFile(name, flag|paths.ReadFlags, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err != nil || !os.SameFile(entry, info) {
		return nil, nil, errors.Join(errRelinked, file.Close())
	}
	return file, info, nil
}

// load reads a file that is about to be changed.
func (f *Files) load(path tools.Path) ([]byte, error) {
	file, _, err := f.open(path, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return paths.ReadAll(file, maxEditSize)
}

// store gives a file new content. It writes a twin with the same mode, owner and attributes and
// renames it into place, so a kill or a full disk leaves the old content whole. Where no twin can
// stand in for the file, it writes in place.
func (f *Files) store(path tools.Path, content []byte) error {
	dir, err := f.openFolder(filepath.Dir(path.Real), true)
	if err != nil {
		return err
	}
	defer dir.Close()
	old, info, err := f.open(path, os.O_RDWR) // also refuses a read-only file, which a rename would not
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	mode := fs.FileMode(0o666)
	if old != nil {
		defer old.Close()
		mode = 0o600
	}
	twinName := ".bamboo-" + rand.Text()
	twin, err := dir.OpenFile(twinName, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if old != nil && errors.Is(err, fs.ErrPermission) {
		return overwrite(old, info, content)
	} else if err != nil {
		return err
	}
	defer dir.Remove(twinName) //nolint:errcheck // gone already if all went well
	defer twin.Close()
	if _, err := twin.Write(content); err != nil {
		return err
	}
	if old != nil && !imitate(twin, old, info) {
		return overwrite(old, info, content)
	}
	if err := errors.Join(twin.Sync(), twin.Close()); err != nil {
		return err
	}
	if err = dir.Rename(twinName, filepath.Base(path.Real)); err != nil && old != nil {
		return overwrite(old, info, content) // the file is a mount point, say
	}
	return err
}

// overwrite writes what grows the file first, so that a full disk is met before anything is lost.
func overwrite(file *os.File, info fs.FileInfo, content []byte) error {
	shared := min(info.Size(), int64(len(content)))
	if _, err := file.WriteAt(content[shared:], shared); err != nil {
		return errors.Join(err, file.Truncate(info.Size()))
	}
	if _, err := file.WriteAt(content[:shared], 0); err != nil {
		return err
	}
	return errors.Join(file.Truncate(int64(len(content))), file.Sync())
}
