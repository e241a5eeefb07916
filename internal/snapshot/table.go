package snapshot

import (
	"encoding/hex"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

// source says where the content of a row is to be had.
type source uint8

const (
	noContent source = iota
	// stored content is an object of the store's.
	stored
	// unread content is only in the file, which nothing that the turn has run so far could change.
	unread
	// inGit content has been read, and is byte for byte a blob that git may have. The row's digest is its name there.
	inGit
)

// These are the [Entry.Content] of a file of which the store has no copy. No object has such a reference.
const (
	unreadContent = "unread"
	gitContent    = "git:"
)

// row is an [Entry] in a quarter of the memory, and with a stamp that is quick to compare.
type row struct {
	path  string
	stamp stamp
	mode  fs.FileMode
	// kind is an index of rowKinds.
	kind uint8
	// hasStamp is false if the stamp cannot stand for the content.
	hasStamp   bool
	source     source
	digestSize uint8
	digest     [32]byte
}

// rowKinds is in the order in which stored rows number them.
var rowKinds = [...]Kind{absent, File, Link, Folder, Opaque, Ignored}

func (r *row) is(kind Kind) bool { return rowKinds[r.kind] == kind }

func (r *row) setKind(kind Kind) { r.kind = uint8(slices.Index(rowKinds[:], kind)) }

func (r *row) setContent(from source, digest []byte) {
	r.source = from
	r.digestSize = uint8(copy(r.digest[:], digest))
}

func (r *row) hexDigest() string { return hex.EncodeToString(r.digest[:r.digestSize]) }

// isDeferred reports whether the row is a file's of which the store has no copy yet.
func (r *row) isDeferred() bool { return r.source == unread || r.source == inGit }

// isCurrent is [Entry.isCurrent], given what is at the path now.
func (r *row) isCurrent(info fs.FileInfo) bool {
	now := stampOf(info)
	if r.is(Ignored) {
		now = identityStamp(info)
	}
	return r.hasStamp && r.stamp == now
}

func (r *row) entry() Entry {
	entry := Entry{Kind: rowKinds[r.kind], Mode: r.mode}
	switch r.source {
	case stored:
		entry.Content = r.hexDigest()
	case unread:
		entry.Content = unreadContent
	case inGit:
		entry.Content = gitContent + r.hexDigest()
	}

	switch {
	case r.hasStamp && r.is(Ignored):
		entry.Stamp = r.stamp.identity()
	case r.hasStamp:
		entry.Stamp = r.stamp.String()
	}
	if r.source != noContent {
		entry.inode = r.stamp.inode
	}
	return entry
}

// rowOf takes an entry whose content is stored, if it has any.
func rowOf(path string, entry Entry) row {
	r := row{path: path, mode: entry.Mode, stamp: stamp{inode: entry.inode}}
	r.setKind(entry.Kind)
	if digest, err := hex.DecodeString(entry.Content); err == nil && len(digest) > 0 {
		r.setContent(stored, digest)
	}

	var err error
	switch {
	case entry.Stamp == "":
		return r
	case entry.Kind == Ignored:
		_, err = fmt.Sscanf(entry.Stamp, identityFormat, &r.stamp.inode, &r.stamp.time)
	default:
		_, err = fmt.Sscanf(entry.Stamp, stampFormat, &r.stamp.size, &r.stamp.inode, &r.stamp.time)
	}
	r.hasStamp = err == nil
	return r
}

// table is a whole workspace at one moment, in order of path.
type table []row

func (t table) sort() {
	slices.SortFunc(t, func(a, b row) int { return strings.Compare(a.path, b.path) })
}

// find returns nil for a path that the table lacks.
func (t table) find(path string) *row {
	low, high := 0, len(t)
	for low < high { // The library's search would copy each row that it looks at.
		middle := (low + high) / 2
		if t[middle].path < path {
			low = middle + 1
		} else {
			high = middle
		}
	}
	if low == len(t) || t[low].path != path {
		return nil
	}
	return &t[low]
}

func (t table) get(path string) Entry {
	if r := t.find(path); r != nil {
		return r.entry()
	}
	return Entry{}
}

// where returns the rows that pass a test.
func (t table) where(passes func(*row) bool) []*row {
	var rows []*row
	for i := range t {
		if passes(&t[i]) {
			rows = append(rows, &t[i])
		}
	}
	return rows
}
