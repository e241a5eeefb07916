package snapshot

import (
	"fmt"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
)

// maxDiffBytes is the size of the largest file whose lines a diff shows.
const maxDiffBytes = 2_000_000

// Diff shows what taking a change back would do to the file called name.
func (s Store) Diff(change Change, name string) (string, error) {
	current, err := s.textOf(change.Path, change.After)
	if err != nil {
		return "", err
	}
	restored, err := s.textOf(change.Path, change.Before)
	if err != nil {
		return "", err
	}
	return text.Diff(name, current, restored), nil
}

// textOf returns an entry's content for a diff. For much or binary data, that is one line with its size and hash.
func (s Store) textOf(path Name, entry Entry) (string, error) {
	if entry.Content == "" {
		return "", nil
	}
	if entry.LacksCopy() {
		return "[there is no copy of what it held]\n", nil
	}

	var content diffContent
	if err := s.copyTo(&content, entry.Content); err != nil { // What could not be stored may still be in the file.
		content.start, _ = paths.ReadFile(string(path), maxDiffBytes)
		content.size = len(content.start)
		if hash(content.start) != entry.Content {
			return "", err
		}
	}
	if content.size > maxDiffBytes {
		return fmt.Sprintf("[%s of data, %.8s]\n", text.Size(content.size), entry.Content), nil
	}
	decoded, _, err := text.Decode(content.start)
	if err != nil {
		return fmt.Sprintf("[%s of binary data, %.8s]\n", text.Size(content.size), entry.Content), nil
	}
	return decoded, nil
}

// diffContent keeps as much of what is written to it as a diff may show, and counts all of it.
type diffContent struct {
	start []byte
	size  int
}

func (c *diffContent) Write(p []byte) (int, error) {
	c.size += len(p)
	if c.size <= maxDiffBytes {
		c.start = append(c.start, p...)
	}
	return len(p), nil
}
