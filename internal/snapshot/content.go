package snapshot

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/bamboo/bamboo/internal/paths"
)

// This file moves content into the store and out of it, a buffer at a time.

const (
	compressionLevel = 2
	bufferSize       = 64 * 1024
	// maxWholeBytes is the size up to which content is hashed in memory, before anything is written.
	maxWholeBytes = 256 * 1024
)

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// copyBuffered is io.Copy without a new buffer for each of a hundred thousand files.
func copyBuffered(to io.Writer, from io.Reader) (int64, error) {
	buffer := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	return io.CopyBuffer(to, from, buffer[:])
}

var compressors = sync.Pool{
	New: func() any {
		compressor, _ := gzip.NewWriterLevel(nil, compressionLevel) // Only an invalid level is an error.
		return compressor
	},
}

func compress(to io.Writer, from io.Reader) error {
	compressor := compressors.Get().(*gzip.Writer)
	defer compressors.Put(compressor)

	compressor.Reset(to)
	if _, err := copyBuffered(compressor, from); err != nil {
		return err
	}
	return compressor.Close()
}

// hashFile returns the reference that a file's content has, if that is no more than a snapshot takes.
func hashFile(path string) (string, error) {
	file, err := os.OpenFile(path, paths.ReadFlags, 0)
	if err != nil {
		return "", err
	}
	defer file.Close()

	digest := sha256.New()
	size, err := copyBuffered(digest, io.LimitReader(file, maxFileBytes+1))
	if size > maxFileBytes {
		return "", paths.ErrTooLarge
	}
	return hex.EncodeToString(digest.Sum(nil)), err
}

// putFile is [Store.put] for a regular file of some size. The reference is empty if that cannot be read, and any error
// is the store's own.
func (s Store) putFile(path string, size int64) (string, error) {
	if size <= maxWholeBytes || s.memory.hasRoomFor(size) {
		content, err := paths.ReadFile(path, maxFileBytes)
		if err != nil {
			return "", nil
		}
		return s.put(content)
	}

	ref, err := hashFile(path)
	if err != nil {
		return "", nil
	}
	if s.memory != nil || s.Has(ref) {
		return ref, nil
	}
	file, err := os.OpenFile(path, paths.ReadFlags, 0)
	if err != nil {
		return "", nil
	}
	defer file.Close()

	// The file may have changed since it was hashed, and what counts is what has been copied.
	copied, err := s.putStream(io.LimitReader(file, maxFileBytes), size)
	return cmp.Or(copied, ref), err
}

// putStream stores content of about some size, and returns its reference.
func (s Store) putStream(content io.Reader, size int64) (string, error) {
	if size <= maxWholeBytes {
		whole, err := io.ReadAll(content)
		if err != nil {
			return "", err
		}
		return s.put(whole)
	}

	if err := os.MkdirAll(s.objectsDir(), 0o700); err != nil {
		return "", err
	}
	temporary, err := os.CreateTemp(s.objectsDir(), ".tmp-*") // A sweep takes one that a kill has left.
	if err != nil {
		return "", err
	}
	defer os.Remove(temporary.Name())

	digest := sha256.New()
	buffered := bufio.NewWriterSize(temporary, bufferSize)
	err = compress(buffered, io.TeeReader(content, digest))
	if err := errors.Join(err, buffered.Flush(), temporary.Close()); err != nil {
		return "", err
	}
	ref := hex.EncodeToString(digest.Sum(nil))
	if err := os.MkdirAll(filepath.Dir(s.Path(ref)), 0o700); err != nil {
		return "", err
	}
	return ref, os.Rename(temporary.Name(), s.Path(ref))
}

// copyTo writes out an object. Only at its end is that known to be sound, so use nothing of it after an error.
func (s Store) copyTo(to io.Writer, ref string) error {
	if s.memory != nil {
		return s.memory.copyTo(to, ref)
	}
	file, err := os.Open(s.Path(ref))
	if err != nil {
		return fmt.Errorf("a snapshot is missing: %w", err)
	}
	defer file.Close()

	damaged := &fs.PathError{Op: "read", Path: file.Name(), Err: errors.New("the snapshot is damaged")}
	decompressor, err := gzip.NewReader(file)
	if err != nil {
		return damaged
	}
	digest := sha256.New()
	source := &faultNoter{Reader: decompressor}
	_, err = copyBuffered(io.MultiWriter(to, digest), source)
	if err != nil && !source.hasFailed {
		return err
	}
	if err != nil || hex.EncodeToString(digest.Sum(nil)) != ref {
		return damaged
	}
	return nil
}

// faultNoter tells an error in reading from one in writing, which io.Copy does not.
type faultNoter struct {
	io.Reader
	hasFailed bool
}

func (f *faultNoter) Read(p []byte) (int, error) {
	n, err := f.Reader.Read(p)
	f.hasFailed = err != nil && !errors.Is(err, io.EOF)
	return n, err
}
