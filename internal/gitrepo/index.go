package gitrepo

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os"
)

const (
	maxIndexBytes   = 200_000_000
	maxPathBytes    = 4096
	indexBufferSize = 128 * 1024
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

// Index is one of a repository's index files, which is read anew at each use and never held in memory. The zero value
// has no entries.
type Index struct {
	repository Repository
	file       io.ReaderAt
}

// ReadIndex checks a whole file, so that its entries can then be gone through without errors. Keep it open meanwhile.
func (r Repository) ReadIndex(file io.ReaderAt) (Index, error) {
	reader, count, err := r.openIndex(file)
	if err != nil {
		return Index{}, err
	}
	for range count {
		if _, ok := reader.next(); !ok || reader.path == "" {
			return Index{}, errBadIndex
		}
	}
	if bytes.HasPrefix(reader.peek(), []byte(splitMark)) {
		return Index{}, errors.New("the index is split, and holds only recent changes")
	}
	return Index{repository: r, file: file}, nil
}

// indexCursor goes through an index in order of path.
type indexCursor struct {
	reader indexReader
	left   uint32
	// path is empty after the last entry.
	path  string
	entry Entry
}

func (i Index) start() *indexCursor {
	cursor := &indexCursor{}
	if i.file != nil {
		cursor.reader, cursor.left, _ = i.repository.openIndex(i.file) // It has been checked.
	}
	cursor.advance()
	return cursor
}

func (c *indexCursor) advance() {
	c.path = ""
	if c.left > 0 {
		c.left--
		c.entry, _ = c.reader.next()
		c.path = c.reader.path
	}
}

// take returns the entry of a path, if that is the next. Of the several of a merge conflict, it returns the last.
func (c *indexCursor) take(path string) Entry {
	var entry Entry
	for c.path != "" && c.path == path {
		entry = c.entry
		c.advance()
	}
	return entry
}

// Find returns the entry of a path in the work tree, or the zero entry.
func (i Index) Find(path string) Entry {
	cursor := i.start()
	for cursor.path != "" && cursor.path < path {
		cursor.advance()
	}
	return cursor.take(path)
}

// IndexChange is a path whose content differs between two indexes. One that lacks it has the zero entry.
type IndexChange struct {
	Path   string
	Before Entry
	After  Entry
}

// ChangesTo compares the index with a later one.
func (i Index) ChangesTo(later Index) []IndexChange {
	var changes []IndexChange
	before := i.start()
	after := later.start()
	for before.path != "" || after.path != "" {
		path := before.path
		if path == "" || after.path != "" && after.path < path {
			path = after.path
		}
		change := IndexChange{Path: path, Before: before.take(path), After: after.take(path)}
		if change.Before.ID != change.After.ID {
			changes = append(changes, change)
		}
	}
	return changes
}

// openIndex returns a reader that stands at the first entry of an index, and the number of entries.
func (r Repository) openIndex(file io.ReaderAt) (indexReader, uint32, error) {
	source := bufio.NewReaderSize(io.NewSectionReader(file, 0, maxIndexBytes), indexBufferSize)
	data, _ := source.Peek(indexHeaderSize) // A file that cannot be read is too short.
	if len(data) < indexHeaderSize || string(data[:4]) != "DIRC" {
		return indexReader{}, 0, errBadIndex
	}
	reader := indexReader{source: source, version: binary.BigEndian.Uint32(data[4:]), idSize: r.IDSize()}
	if reader.version < 2 || reader.version > 4 {
		return indexReader{}, 0, errBadIndex
	}
	count := binary.BigEndian.Uint32(data[8:])
	_, err := source.Discard(indexHeaderSize)
	return reader, count, err
}

// indexReader reads one entry after another.
type indexReader struct {
	source  *bufio.Reader
	version uint32
	idSize  int
	// path is that of the latest entry.
	path string
}

// peek returns enough of what follows to hold any entry, or all that is left.
func (r *indexReader) peek() []byte {
	data, _ := r.source.Peek(2 * maxPathBytes)
	return data
}

// extensions returns all that follows the entries.
func (r *indexReader) extensions() []byte {
	rest, _ := io.ReadAll(r.source) // What cannot be read is taken to be absent.
	return rest
}

func (r *indexReader) next() (Entry, bool) {
	data := r.peek()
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
	_, _ = r.source.Discard(offset) // The padding of the last entry may be missing.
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
	digest := NewBlobHash(len(e.ID), int64(len(content)))
	_, _ = io.WriteString(digest, content) // Writing to a hash cannot fail.
	return err == nil && string(digest.Sum(nil)) == e.ID
}
