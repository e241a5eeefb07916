package snapshot

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bamboo/bamboo/internal/gitrepo"
)

// pins is a bare repository of the store's own, whose objects are hard links to those of the workspace's. They take no
// room, and outlast a `git gc` or the deletion of .git. The zero value has no objects.
type pins struct {
	name string
	dir  string
}

func (s Store) pinsDir() string { return filepath.Join(s.dir, "pins") }

func (s Store) pinsNamed(name string) pins {
	if name == "" {
		return pins{}
	}
	return pins{name: name, dir: filepath.Join(s.pinsDir(), filepath.Base(name))}
}

// pin links whatever it can. Nothing rests on its success, since git is then asked what the pins have.
func (s Store) pin(repositories []gitrepo.Repository, idSize int) pins {
	p := s.pinsNamed(rand.Text())
	config := "[core]\nbare = true\n"
	if idSize == sha256.Size {
		config += "repositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"
	}
	err := errors.Join(
		os.MkdirAll(filepath.Join(p.dir, "refs"), 0o700),
		os.MkdirAll(filepath.Join(p.dir, "objects"), 0o700),
		os.WriteFile(filepath.Join(p.dir, "HEAD"), []byte("ref: refs/heads/none\n"), 0o600),
		os.WriteFile(filepath.Join(p.dir, "config"), []byte(config), 0o600),
	)
	if err != nil {
		p.remove()
		return pins{}
	}

	for _, repository := range repositories {
		if repository.IDSize() == idSize {
			for _, objects := range repository.ObjectFolders() {
				p.linkObjects(objects)
			}
		}
	}
	return p
}

// linkObjects takes the packs last. A `git gc` that is under way removes a loose object only once a pack has it.
func (p pins) linkObjects(objects string) {
	folders, _ := os.ReadDir(objects)
	for _, folder := range folders {
		if isLoose := len(folder.Name()) == 2; isLoose && !p.linkFolder(objects, folder.Name()) {
			return
		}
	}
	p.linkFolder(objects, "pack")
}

// linkFolder reports false if links cannot be made, as from another file system.
func (p pins) linkFolder(objects, name string) bool {
	from := filepath.Join(objects, name)
	to := filepath.Join(p.dir, "objects", name)
	files, _ := os.ReadDir(from)
	if err := os.MkdirAll(to, 0o700); err != nil {
		return false
	}
	for _, file := range files {
		isObject := name != "pack" || strings.HasSuffix(file.Name(), ".pack") || strings.HasSuffix(file.Name(), ".idx")
		// A link would lead back to what the turn can delete. An empty object is what a power cut leaves.
		if info, err := file.Info(); !isObject || err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
			continue
		}
		err := os.Link(filepath.Join(from, file.Name()), filepath.Join(to, file.Name()))
		if err != nil && !errors.Is(err, fs.ErrExist) && !errors.Is(err, fs.ErrNotExist) {
			return false
		}
	}
	return true
}

func (p pins) remove() {
	if p.dir != "" {
		_ = os.RemoveAll(p.dir) // A sweep takes what stays.
	}
}

// openUp lets git read any objects that the turn has made unreadable. The modes are those of the repository's own
// files too, so call restore afterwards.
func (p pins) openUp() (restore func()) {
	const ownerRead = 0o400
	modes := map[string]fs.FileMode{}
	_ = filepath.Walk(filepath.Join(p.dir, "objects"), func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode()&ownerRead == 0 && os.Chmod(path, info.Mode()|ownerRead) == nil {
			modes[path] = info.Mode()
		}
		return nil
	})
	return func() {
		for path, mode := range modes {
			_ = os.Chmod(path, mode) // It could be changed a moment ago.
		}
	}
}
