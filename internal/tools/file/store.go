package file

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/tempname"
)

// write is the replacement, creation or removal of one held file. Staging does all that needs room on the disk and
// changes nothing. Committing is then one rename, so a kill or a full disk leaves the old content whole. Where no other
// file can stand in for the old one, it is written in place.
type write struct {
	held    *heldFile
	content []byte
	removes bool
	// like is the file whose mode, owner and attributes a new one takes, if it has been moved.
	like *heldFile

	// temp is nil for a write in place.
	temp *tempFile
	// setAside is the name that a removed file has until the call is over.
	setAside string
	// created is true once a file has appeared where there was none.
	created bool
}

func (f *Files) stage(w *write) error {
	held := w.held
	if w.removes {
		return nil
	}
	if held.dir == nil {
		if err := f.makeFolders(held); err != nil {
			return err
		}
	}

	isNew := held.file == nil
	mode := fs.FileMode(0o600) // It is private until it has the rights of the old file.
	if isNew && w.like == nil {
		mode = 0o666
	}
	temp, err := newTempFile(held.dir, mode)
	if !isNew && errors.Is(err, fs.ErrPermission) {
		return nil
	}
	if err != nil {
		return err
	}
	w.temp = temp
	if _, err := temp.file.Write(w.content); err != nil {
		return err
	}

	switch {
	case !isNew && !copyMetadata(temp.file, held.file, held.info):
		w.dropTemp()
		return nil
	case w.like != nil && !copyMetadata(temp.file, w.like.file, w.like.info):
		if err := temp.file.Chmod(w.like.info.Mode().Perm()); err != nil {
			return err
		}
	}
	return temp.file.Sync()
}

func (f *Files) makeFolders(held *heldFile) error {
	folder := filepath.Dir(held.path.Real)
	for missing := folder; missing != filepath.Dir(missing); missing = filepath.Dir(missing) {
		if _, err := os.Lstat(missing); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		held.madeFolders = append(held.madeFolders, missing)
	}
	var err error
	held.dir, err = f.openFolder(folder, true)
	return err
}

// removeMadeFolders only tidies, so it ignores errors, such as the one for a folder that is not empty.
func (f *Files) removeMadeFolders(held *heldFile) {
	for _, folder := range held.madeFolders {
		if parent, err := f.openFolder(filepath.Dir(folder), false); err == nil {
			_ = parent.Remove(filepath.Base(folder))
			_ = parent.Close()
		}
	}
}

func (w *write) commit() error {
	held := w.held
	switch {
	case held.file == nil:
		return w.create()
	case !held.isUntouched():
		return errOvertaken
	case w.removes:
		aside := tempname.New()
		if err := held.dir.Rename(held.name(), aside); err != nil {
			return err
		}
		w.setAside = aside
		return nil
	case w.temp != nil && held.dir.Rename(w.temp.name, held.name()) == nil:
		return nil
	}
	w.dropTemp() // The rename fails if the file is a mount point.
	return overwrite(held.file, w.content)
}

// create gives a new file its name, unless another has taken that meanwhile. A link does so in one step.
func (w *write) create() error {
	dir := w.held.dir
	name := w.held.name()
	if err := dir.Link(w.temp.name, name); err == nil {
		w.created = true
		return nil
	}

	// The name is taken, or this file system has no links.
	if _, err := dir.Lstat(name); err == nil {
		return errOvertaken
	}
	err := dir.Rename(w.temp.name, name)
	w.created = err == nil
	return err
}

// revert takes back a write that has been committed.
func (f *Files) revert(w *write, oldContent []byte) error {
	held := w.held
	switch {
	case w.created:
		return held.dir.Remove(held.name())
	case w.removes:
		aside := w.setAside
		w.setAside = "" // If it cannot be put back, it must not be cleared away.
		return held.dir.Rename(aside, held.name())
	case w.temp == nil:
		return overwrite(held.file, oldContent)
	}

	info, err := w.temp.file.Stat()
	if err != nil {
		return err
	}
	replacement := &heldFile{path: held.path, dir: held.dir, file: w.temp.file, info: info}
	back := &write{held: replacement, content: oldContent}
	defer back.finish()
	if err := f.stage(back); err != nil {
		return err
	}
	return back.commit()
}

// finish clears up after a write, whatever has become of it.
func (w *write) finish() {
	w.dropTemp()
	if w.setAside != "" {
		_ = w.held.dir.Remove(w.setAside)
	}
}

func (w *write) dropTemp() {
	if w.temp != nil {
		w.temp.discard()
		w.temp = nil
	}
}

// overwrite writes in place. What grows the file comes first, so that a full disk is met before
// anything is lost.
func overwrite(file *os.File, content []byte) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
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

// tempFile is a file that is written beside another, and then renamed to it. It is locked until it is discarded, so
// that nobody builds on a change that may yet be taken back.
type tempFile struct {
	dir  *os.Root
	name string
	file *os.File
}

func newTempFile(dir *os.Root, mode fs.FileMode) (*tempFile, error) {
	name := tempname.New()
	file, err := dir.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, err
	}
	_ = paths.Lock(file, false, 0) // Nobody else has it, so this fails only where there are no locks.
	return &tempFile{dir: dir, name: name, file: file}, nil
}

// discard drops the temporary name, if the file still has it, and then the lock.
func (t *tempFile) discard() {
	_ = t.dir.Remove(t.name)
	_ = t.file.Close()
}
