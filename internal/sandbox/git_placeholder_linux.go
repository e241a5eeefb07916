package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/bamboo/bamboo/internal/paths"
)

// The modes that mark a placeholder as bamboo's. Nobody else has a use for the sticky bit with these.
const (
	placeholderFolderMode = fs.ModeDir | fs.ModeSticky | 0o755
	placeholderFileMode   = fs.ModeSticky | 0o644
)

// placeholders are empty files and folders that stand where a guarded one is missing, since a mount needs
// something to cover. Every sandbox that relies on one holds a shared lock on it, and the last removes it. One
// that a killed run left is known by its mode, and is removed by the next run.
type placeholders struct {
	held []*os.File // a folder comes before what is in it
}

// hold makes sure that something is at a path, if that can be done.
func (p *placeholders) hold(path string, mode fs.FileMode) {
	if parent := filepath.Dir(path); !isRoot(parent) {
		p.hold(parent, placeholderFolderMode)
	}
	if slices.ContainsFunc(p.held, func(held *os.File) bool { return held.Name() == path }) {
		return
	}

	// The last holder may remove it between one step and the next, so there is more than one try.
	for range 3 {
		info, err := os.Lstat(path)
		if errors.Is(err, fs.ErrNotExist) {
			err = createPlaceholder(path, mode)
		} else if err != nil || info.Mode() != mode {
			return
		}
		if (err == nil || errors.Is(err, fs.ErrExist)) && p.lock(path) {
			return
		}
	}
}

func createPlaceholder(path string, mode fs.FileMode) error {
	folder, err := openFolder(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer folder.Close()

	name := filepath.Base(path)
	if mode.IsDir() {
		err = folder.Mkdir(name, mode.Perm())
	} else {
		err = createFile(folder, name, "", mode.Perm())
	}
	if err != nil {
		return err
	}
	return folder.Chmod(name, mode)
}

func (p *placeholders) lock(path string) bool {
	file, err := openExactly(path, paths.ReadFlags)
	if err != nil {
		return false
	}
	if paths.Lock(file, true, time.Second) != nil || !isStillAt(file, path) {
		_ = file.Close()
		return false
	}
	p.held = append(p.held, file)
	return true
}

// release removes the placeholders that no other sandbox holds. One that the user has filled becomes theirs.
func (p *placeholders) release() {
	for _, file := range slices.Backward(p.held) {
		if paths.Lock(file, false, 0) == nil && isStillAt(file, file.Name()) {
			removePlaceholder(file)
		}
		_ = file.Close()
	}
	p.held = nil
}

func removePlaceholder(file *os.File) {
	info, err := file.Stat()
	if err != nil || info.Mode()&fs.ModeSticky == 0 {
		return
	}
	hasContent := !info.IsDir() && info.Size() > 0
	if hasContent || os.Remove(file.Name()) != nil {
		_ = file.Chmod(info.Mode().Perm())
	}
}
