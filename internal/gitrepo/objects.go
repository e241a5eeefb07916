package gitrepo

import (
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"hash"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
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

// ObjectFolders returns the repository's folder of objects, and those that it borrows from, as `git clone --shared`
// has it do.
func (r Repository) ObjectFolders() []string {
	const maxFolders = 20
	folders := []string{filepath.Join(r.CommonDir, "objects")}
	for i := 0; i < len(folders); i++ {
		alternates, _ := readRegular(filepath.Join(folders[i], "info", "alternates"), maxFolders*maxPointerBytes)
		for line := range strings.Lines(alternates) {
			other := paths.Real(folders[i], strings.TrimSpace(line))
			if paths.IsFolder(other) && !slices.Contains(folders, other) && len(folders) < maxFolders {
				folders = append(folders, other)
			}
		}
	}
	return folders
}
