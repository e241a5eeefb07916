package gitrepo

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"

	"github.com/bamboo/bamboo/internal/paths"
)

// splitMark starts the extension of an index that holds only the changes to a shared one.
const splitMark = "link"

// Tracked returns the paths in the repository's index, in no set order. An index that cannot be read has none.
func (r Repository) Tracked() []string {
	tracked, split := r.listIndex("index")

	const extensionHeaderSize = 8
	idEnd := extensionHeaderSize + r.IDSize()
	if len(split) < idEnd {
		return tracked
	}
	shared, _ := r.listIndex("sharedindex." + hex.EncodeToString(split[extensionHeaderSize:idEnd]))
	blankDeleted(shared, split[idEnd:])

	// An entry that replaces a shared one has no path either.
	return slices.DeleteFunc(append(tracked, shared...), func(path string) bool { return path == "" })
}

// listIndex returns the paths in an index file and, if it is split, what follows them.
func (r Repository) listIndex(name string) (listed []string, split []byte) {
	file, err := os.OpenFile(filepath.Join(r.GitDir, name), paths.ReadFlags, 0)
	if err != nil {
		return nil, nil
	}
	defer file.Close()
	reader, count, err := r.openIndex(file)
	if err != nil {
		return nil, nil
	}

	for range count {
		if _, ok := reader.next(); !ok {
			return nil, nil
		}
		listed = append(listed, reader.path)
	}
	if bytes.HasPrefix(reader.peek(), []byte(splitMark)) {
		split = reader.extensions()
	}
	return listed, split
}

// blankDeleted empties each path whose bit is set in an EWAH bitmap. That is two counts and then 64-bit words.
// A marker word stands for a run of words whose bits are all alike, and says how many literal words follow it.
func blankDeleted(shared []string, bitmap []byte) {
	const (
		headerSize = 8
		wordSize   = 8
		wordBits   = 64
	)
	if len(bitmap) < headerSize {
		return
	}
	words := bitmap[headerSize:]
	wordsLeft := min(uint64(binary.BigEndian.Uint32(bitmap[4:])), uint64(len(words)/wordSize))

	var literalsLeft uint64
	for ; wordsLeft > 0; wordsLeft-- {
		word := binary.BigEndian.Uint64(words)
		words = words[wordSize:]

		if literalsLeft > 0 {
			literalsLeft--
			covered := min(wordBits, len(shared))
			for bit := range covered {
				if word>>bit&1 == 1 {
					shared[bit] = ""
				}
			}
			shared = shared[covered:]
			continue
		}

		run := min(uint64(uint32(word>>1))*wordBits, uint64(len(shared)))
		if word&1 == 1 {
			clear(shared[:run])
		}
		shared = shared[run:]
		literalsLeft = word >> 33
	}
}
