package file

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/bamboo/bamboo/internal/tempname"
	"github.com/bamboo/bamboo/internal/tools"
)

// store gives a file new content. It writes a temporary file with the same mode, owner and attributes
// and renames it into place, so a kill or a full disk leaves the old content whole. Where no other file
// can stand in for the old one, it writes in place.
func (f *Files) store(path tools.Path, content []byte) error {
	dir, err := f.openFolder(filepath.Dir(path.Real), true)
	if err != nil {
		return err
	}
	defer dir.Close()
	name := filepath.Base(path.Real)

	// Opening it for writing also refuses a read-only file, which a rename would not.
	old, info, err := f.open(path, os.O_RDWR)
	if errors.Is(err, fs.ErrNotExist) {
		return create(dir, name, content)
	}
	if err != nil {
		return err
	}
	defer old.Close()

	replaced, err := replace(dir, name, old, info, content)
	if err != nil || replaced {
		return err
	}
	return overwrite(old, info, content)
}

// create makes a new file, which appears whole or not at all.
func create(dir *os.Root, name string, content []byte) error {
	temp, err := newTempFile(dir, 0o666)
	if err != nil {
		return err
	}
	defer temp.discard()

	if _, err := temp.file.Write(content); err != nil {
		return err
	}
	if err := temp.finish(); err != nil {
		return err
	}
	return dir.Rename(temp.name, name)
}

// replace puts a new file in the place of old. It reports false, with no error, if no other file can
// stand in for that one.
func replace(dir *os.Root, name string, old *os.File, info fs.FileInfo, content []byte) (bool, error) {
	temp, err := newTempFile(dir, 0o600) // It is private until it has the rights of old.
	if errors.Is(err, fs.ErrPermission) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	defer temp.discard()

	if _, err := temp.file.Write(content); err != nil {
		return false, err
	}
	if !copyMetadata(temp.file, old, info) {
		return false, nil
	}
	if err := temp.finish(); err != nil {
		return false, err
	}
	if err := dir.Rename(temp.name, name); err != nil {
		return false, nil // The file may be a mount point.
	}
	return true, nil
}

// overwrite writes in place. What grows the file comes first, so that a full disk is met before
// anything is lost.
func overwrite(file *os.File, info fs.FileInfo, content []byte) error {
	oldSize := info.Size()
	newSize := int64(len(content))
	overlap := min(oldSize, newSize)

	if _, err := file.WriteAt(content[overlap:], overlap); err != nil {
		return errors.Join(err, file.Truncate(oldSize))
	}
	if _, err := file.WriteAt(content[:overlap], 0); err != nil {
		return err
	}
	if err := file.Truncate(newSize); err != nil {
		return err
	}
	return file.Sync()
}

// tempFile is a file that is written beside another, and then renamed to it.
type tempFile struct {
	dir  *os.Root
	name string
	file *os.File
}

func newTempFile(dir *os.Root, mode fs.FileMode) (*tempFile, error) {
	name := tempname.New()
	file, err := dir.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, err
	}
	return &tempFile{dir: dir, name: name, file: file}, nil
}

// finish puts the content on disk and closes the file.
func (t *tempFile) finish() error {
	if err := t.file.Sync(); err != nil {
		return err
	}
	return t.file.Close()
}

// discard cleans up after a failure. It does nothing once the file has been finished and renamed.
func (t *tempFile) discard() {
	_ = t.file.Close()
	_ = t.dir.Remove(t.name)
}
