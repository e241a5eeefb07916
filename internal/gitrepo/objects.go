package gitrepo

import (
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"hash"
	"path/filepath"
	"slices"
)

// IDSize returns the length in bytes of the names of the repository's objects.
func (r Repository) IDSize() int {
	settings := readConfig(filepath.Join(r.CommonDir, "config"))
	format := valuesOf(settings, Key{Section: "extensions", Name: "objectformat"})
	if slices.Contains(format, "sha256") {
		return sha256.Size
	}
	return sha1.Size
}

// NewBlobHash returns a hash whose sum is git's name for the bytes that are written to it, of which there must be size.
func NewBlobHash(idSize int, size int64) hash.Hash {
	digest := sha1.New()
	if idSize == sha256.Size {
		digest = sha256.New()
	}
	_, _ = fmt.Fprintf(digest, "blob %d\x00", size) // Writing to a hash cannot fail.
	return digest
}
