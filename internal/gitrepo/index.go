package gitrepo

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/bamboo/bamboo/internal/paths"
)

const (
	maxIndexBytes = 200_000_000
	// maxBlobBytes is the size of the largest file that is compared with its entry.
	maxBlobBytes = 10_000_000
)

// The layout of an index, from gitformat-index(5).
const (
	indexHeaderSize = 12
	entryModeOffset = 24
	entryIDOffset   = 40
	flagExtended    = 0x4000
	flagSkipped     = 0x4000 // among the extended flags
	modeSubmodule   = 0o160000
)

var errBadIndex = errors.New("it is not a git index of version 2, 3 or 4")

// Entry is a file in an index.
type Entry struct {
	// ID is the name of its content, as raw bytes.
	ID          string
	IsSubmodule bool
	// IsSkipped is true if the file is meant not to be checked out.
	IsSkipped bool
}

// ReadIndex returns the entries of one of the repository's index files, by their paths in the work tree.
func (r Repository) ReadIndex(file io.ReaderAt) (map[string]Entry, error) {
	reader, count, err := r.openIndex(file)
	if err != nil {
		return nil, err
	}

	entries := map[string]Entry{}
	for range count {
		entry, ok := reader.next()
		if !ok {
			return nil, errBadIndex
		}
		entries[reader.path] = entry
	}
	if bytes.HasPrefix(reader.rest, []byte(splitMark)) {
		return nil, errors.New("the index is split, and holds only recent changes")
	}
	return entries, nil
}

// openIndex returns a reader that stands at the first entry of an index, and the number of entries.
func (r Repository) openIndex(file io.ReaderAt) (indexReader, uint32, error) {
	data, err := paths.ReadAll(io.NewSectionReader(file, 0, math.MaxInt64), maxIndexBytes)
	if err != nil {
		return indexReader{}, 0, err
	}
	if len(data) < indexHeaderSize || string(data[:4]) != "DIRC" {
		return indexReader{}, 0, errBadIndex
	}
	reader := indexReader{rest: data[indexHeaderSize:], version: binary.BigEndian.Uint32(data[4:]), idSize: sha1.Size}
	if reader.version < 2 || reader.version > 4 {
		return indexReader{}, 0, errBadIndex
	}
	settings := readConfig(filepath.Join(r.CommonDir, "config"))
	format := valuesOf(settings, Key{Section: "extensions", Name: "objectformat"})
	if slices.Contains(format, "sha256") {
		reader.idSize = sha256.Size
	}
	return reader, binary.BigEndian.Uint32(data[8:]), nil
}

// indexReader reads one entry after another.
type indexReader struct {
	rest    []byte
	version uint32
	idSize  int
	// path is that of the latest entry.
	path string
}

func (r *indexReader) next() (Entry, bool) {
	const maxPathBytes = 4096
	data := r.rest
	offset := entryIDOffset + r.idSize
	if len(data) < offset+4 {
		return Entry{}, false
	}
	entry := Entry{
		ID:          string(data[entryIDOffset:offset]),
		IsSubmodule: binary.BigEndian.Uint32(data[entryModeOffset:]) == modeSubmodule,
	}
	if binary.BigEndian.Uint16(data[offset:])&flagExtended != 0 {
		offset += 2
		entry.IsSkipped = binary.BigEndian.Uint16(data[offset:])&flagSkipped != 0
	}
	offset += 2

	// Version 4 says how much to drop from the end of the last path, and then what to add.
	prefix := ""
	if r.version == 4 {
		dropped, size := readOffset(data[offset:])
		if size == 0 || dropped > len(r.path) {
			return Entry{}, false
		}
		prefix = r.path[:len(r.path)-dropped]
		offset += size
	}
	length := bytes.IndexByte(data[offset:], 0)
	if length < 0 || len(prefix)+length > maxPathBytes {
		return Entry{}, false
	}
	r.path = prefix + string(data[offset:offset+length])

	offset += length + 1
	if r.version < 4 {
		offset = (offset + 7) &^ 7
	}
	r.rest = data[min(offset, len(data)):]
	return entry, true
}

// readOffset reads a number in git's encoding of variable length. Its size is zero if the number is not valid.
func readOffset(data []byte) (value, size int) {
	const maxSize = 3
	for i, c := range data[:min(len(data), maxSize)] {
		value = value<<7 | int(c&0x7f)
		if c&0x80 == 0 {
			return value, i + 1
		}
		value++
	}
	return 0, 0
}

// Matches reports whether a file has the entry's content, byte for byte. No file matches the zero entry.
func (e Entry) Matches(path string) bool {
	if e.ID == "" {
		return !exists(path)
	}
	content, err := os.Readlink(path)
	if err != nil {
		content, err = readRegular(path, maxBlobBytes)
	}
	digest := sha1.New()
	if len(e.ID) == sha256.Size {
		digest = sha256.New()
	}
	_, _ = fmt.Fprintf(digest, "blob %d\x00%s", len(content), content)
	return err == nil && string(digest.Sum(nil)) == e.ID
}
