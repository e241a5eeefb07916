package snapshot

import (
	"errors"
	"io/fs"
	"os"
	"strconv"
	"time"

	"github.com/bamboo/bamboo/internal/paths"
)

const (
	maxFileSize = 50_000_000
	// settleTime is how old a file must be before its timestamps prove that it is unchanged. A
	// younger one could change again within the same tick of the file system's clock.
	settleTime = 2 * time.Second
)

// Kind is what is at a path.
type Kind string

// The kinds. The zero Kind is nothing at all.
const (
	File   Kind = "file"
	Link   Kind = "link"
	Folder Kind = "folder"
	// Opaque is there but not stored: too large, unreadable, or not a regular file.
	Opaque Kind = "opaque"
	// Ignored is left out by .gitignore, with all that is below it.
	Ignored Kind = "ignored"
)

// Entry is the state of one path.
type Entry struct {
	Path    Name        `json:"path,omitempty"`
	Kind    Kind        `json:"kind,omitempty"`
	Mode    fs.FileMode `json:"mode,omitempty"`
	Content string      `json:"content,omitempty"` // an object: a file's bytes, or a link's target
	// Stamp is the file's size, inode and times, if those can stand for its content. For what is
	// ignored, it is enough to know it again under another name.
	Stamp string `json:"stamp,omitempty"`
}

func (e Entry) same(other Entry) bool {
	return e.Kind == other.Kind && e.Mode == other.Mode && e.Content == other.Content && (e.Kind != Opaque || e.Stamp == other.Stamp)
}

// Name is a path, which need not be UTF-8 and so is stored with Go's escapes.
type Name string

// MarshalText implements [encoding.TextMarshaler].
func (n Name) MarshalText() ([]byte, error) {
	quoted := strconv.Quote(string(n))
	return []byte(quoted[1 : len(quoted)-1]), nil
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (n *Name) UnmarshalText(data []byte) error {
	s, err := strconv.Unquote(`"` + string(data) + `"`)
	*n = Name(s)
	return err
}

// look stores what is at a path now. If its stamp is that of known, it is not read again. The error
// is the store's: a file that cannot be read is merely opaque.
func (s Store) look(path string, known Entry) (e Entry, err error) {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrPermission) {
		return Entry{Kind: Opaque}, nil
	} else if err != nil {
		return Entry{}, nil
	}
	stamp, changed := stampOf(info)
	var content []byte
	switch e = (Entry{Kind: File, Mode: info.Mode().Perm()}); {
	case info.IsDir():
		return Entry{Kind: Folder, Mode: e.Mode}, nil
	case stamp == known.Stamp:
		return known, nil
	case info.Mode()&fs.ModeSymlink != 0:
		var target string
		target, err = os.Readlink(path)
		e, content = Entry{Kind: Link}, []byte(target)
	case !info.Mode().IsRegular() || info.Size() > maxFileSize:
		err = paths.ErrTooLarge
	default:
		content, err = paths.ReadFile(path, maxFileSize)
	}
	if err != nil {
		return Entry{Kind: Opaque, Stamp: stamp}, nil
	}
	if time.Since(changed) > settleTime {
		e.Stamp = stamp
	}
	e.Content, err = s.put(content)
	return e, err
}
