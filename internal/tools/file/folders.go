package file

import (
	"os"
	"path/filepath"
)

// folderStack keeps open the folders above the last file that a search has read. To follow no link, a
// path must be opened a folder at a time, and doing that afresh for every file makes a search take
// about five times as long.
type folderStack struct {
	files *Files
	// base is the root of the search. The stack starts there or, if that is a file, at its folder.
	base  string
	stack []openedFolder // each is the parent of the next
}

type openedFolder struct {
	path string
	root *os.Root
}

// open opens a folder as [Files.openFolder] does, but from the nearest one that is open. The folder
// stays open until the next call.
func (s *folderStack) open(dir string) (*os.Root, error) {
	for i, folder := range s.stack {
		if folder.path == dir {
			s.closeFrom(i + 1)
			return folder.root, nil
		}
	}

	root, err := s.openNew(dir)
	if err != nil {
		return nil, err
	}
	s.stack = append(s.stack, openedFolder{path: dir, root: root})
	return root, nil
}

// openNew opens a folder that is not on the stack, and leaves its parent on top.
func (s *folderStack) openNew(dir string) (*os.Root, error) {
	isBelowBase := len(dir) > len(s.base)
	if !isBelowBase {
		return s.files.openFolder(dir, false)
	}

	parent, err := s.open(filepath.Dir(dir))
	if err != nil {
		return nil, err
	}
	return openChild(parent, filepath.Base(dir))
}

// closeFrom closes the folder at a depth of the stack, and all those inside it.
func (s *folderStack) closeFrom(depth int) {
	for _, folder := range s.stack[depth:] {
		_ = folder.root.Close()
	}
	s.stack = s.stack[:depth]
}
