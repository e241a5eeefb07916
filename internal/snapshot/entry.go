package snapshot

import (
	"errors"
	"io/fs"
	"os"
	"strconv"
	"strings"
)

const (
	maxFileBytes = 50_000_000
	// movedStamp starts the stamp of ignored data under a new name, which stays opaque. Its identity follows.
	movedStamp = "moved."
)

// Kind is what is at a path.
type Kind string

// These are the kinds of thing that can be at a path.
const (
	// absent, the zero Kind, means that nothing is there.
	absent Kind = ""

	File   Kind = "file"
	Link   Kind = "link"
	Folder Kind = "folder"
	// Opaque is there but is not stored, because it is too large, unreadable, or not a regular file.
	Opaque Kind = "opaque"
	// Ignored is left out by .gitignore, with all that is below it.
	Ignored Kind = "ignored"
)

// Entry is the state of one path.
type Entry struct {
	Path Name        `json:"path,omitempty"`
	Kind Kind        `json:"kind,omitempty"`
	Mode fs.FileMode `json:"mode,omitempty"`
	// Content refers to the object that holds a file's bytes or a link's target, unless the store has no copy.
	Content string `json:"content,omitempty"`
	// Stamp is the size, inode and times, if those can stand for a file's content or a folder's names. For an
	// ignored path, it is just enough to recognise it under another name.
	Stamp string `json:"stamp,omitempty"`

	// inode tells a stored file under any name. Only the process that has captured the file knows it.
	inode uint64
}

func (e Entry) exists() bool {
	return e.Kind != absent
}

// unrecorded reports whether something is there whose content the store does not hold.
func (e Entry) unrecorded() bool {
	return e.Kind == Opaque || e.Kind == Ignored
}

// LacksCopy reports whether the entry is of a file that a first snapshot has left unread, or has left to git.
func (e Entry) LacksCopy() bool {
	return e.Content == unreadContent || strings.HasPrefix(e.Content, gitContent)
}

// Identity tells ignored data under any name. It is empty for anything else.
func (e Entry) Identity() string {
	if identity, moved := strings.CutPrefix(e.Stamp, movedStamp); moved || e.Kind == Ignored {
		return identity
	}
	return ""
}

// isCurrent reports whether the stamp proves that a path is still as the entry has it.
func (e Entry) isCurrent(path string) bool {
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return !e.exists()
	case e.Kind == Ignored:
		return e.Stamp == identityOf(info)
	}
	return e.Stamp == stampOf(info).String()
}

// same reports whether two entries show the same thing. Opaque ones have only their stamps to go by.
func (e Entry) same(other Entry) bool {
	if e.Kind != other.Kind || e.Mode != other.Mode || e.Content != other.Content {
		return false
	}
	return e.Kind != Opaque || e.Stamp == other.Stamp
}

// Name is a path. It need not be UTF-8, and so it is stored with Go's escapes.
type Name string

// MarshalText implements [encoding.TextMarshaler].
func (n Name) MarshalText() ([]byte, error) {
	quoted := strconv.Quote(string(n))
	return []byte(quoted[1 : len(quoted)-1]), nil
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (n *Name) UnmarshalText(data []byte) error {
	path, err := strconv.Unquote(`"` + string(data) + `"`)
	if err != nil {
		return err
	}
	*n = Name(path)
	return nil
}

// capture stores what is at a path now, and returns its entry. A file that still has the stamp of cached is not
// read again. Any error is the store's own, since a file that cannot be read is merely opaque. The entry is right
// even then, and has no stamp, so that the file is stored another time.
func (s Store) capture(path string, cached Entry) (Entry, error) {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrPermission) {
		return Entry{Kind: Opaque}, nil
	}
	if err != nil {
		return Entry{Kind: absent}, nil
	}
	if info.IsDir() {
		return folderEntry(info), nil
	}

	stamp := stampOf(info)
	if stamp.String() == cached.Stamp {
		cached.inode = inode(info)
		return cached, nil
	}
	isSettled := stamp.isSettled()
	entry, err := s.putContent(path, info)
	if entry.Content == "" {
		return Entry{Kind: Opaque, Stamp: stamp.String()}, nil
	}
	entry.inode = inode(info)
	if isSettled && err == nil {
		entry.Stamp = stamp.String()
	}
	return entry, err
}

// putContent stores a file's bytes or a link's target. The entry has no content if the path is opaque.
func (s Store) putContent(path string, info fs.FileInfo) (entry Entry, err error) {
	switch {
	case info.Mode()&fs.ModeSymlink != 0:
		entry.Kind = Link
		if target, unreadable := os.Readlink(path); unreadable == nil {
			entry.Content, err = s.put([]byte(target))
		}
	case info.Mode().IsRegular() && info.Size() <= maxFileBytes:
		entry.Kind = File
		entry.Mode = info.Mode().Perm()
		entry.Content, err = s.putFile(path, info.Size())
	}
	return entry, err
}

// recapture is [Store.capture] for a path that was seen before. What was left out as a whole stays so: otherwise a
// turn that deleted .gitignore would seem to have created those files. A path behind a link counts as absent.
func (s Store) recapture(path string, was Entry) (Entry, error) {
	if isBehindLink(path) {
		return Entry{Kind: absent}, nil
	}
	if was.unrecorded() {
		now := identity(path)
		wasUnreadableFolder := was.Stamp == "" && isFolder(path)
		switch {
		case now != "" && was.Kind == Ignored:
			return Entry{Kind: Ignored, Stamp: now}, nil
		case now != "" && was.Identity() != "", wasUnreadableFolder:
			return was, nil
		}
	}
	return s.capture(path, was)
}

// folderEntry must be given what was known of a folder before it was listed.
func folderEntry(info fs.FileInfo) Entry {
	entry := Entry{Kind: Folder, Mode: info.Mode().Perm()}
	if stamp := stampOf(info); stamp.isSettled() {
		entry.Stamp = stamp.String()
	}
	return entry
}
