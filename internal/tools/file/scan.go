package file

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
)

const (
	maxSearchFile = 100_000_000
	maxMatchBytes = 300 // of one line in the results
)

// finding is the result lines for one file, or why it was not searched.
type finding struct {
	name    string
	lines   []string
	err     error
	blocked error // by a guardrail
}

// scanner searches one file at a time, reusing its buffer and the folders above the last file.
type scanner struct {
	*search
	pattern *pattern // its own fork
	buf     bytes.Buffer
	trail   []openedFolder // each is the parent of the next
}

type openedFolder struct {
	*os.Root
	path string
	self *os.File // for openListed, once it has been needed
}

func (f *openedFolder) open(name string) (io.ReadCloser, int64, error) {
	file, info, err := openIn(f.Root, name, os.O_RDONLY)
	if err != nil {
		return nil, 0, err
	}
	return file, info.Size(), nil
}

// leave closes all folders but the first few.
func (s *scanner) leave(keep int) {
	for _, folder := range s.trail[keep:] {
		_, _ = folder.Close(), folder.self.Close()
	}
	s.trail = s.trail[:keep]
}

// enter opens a folder as [Files.openFolder] does, but from the nearest one that is open.
func (s *scanner) enter(dir string) (folder *os.Root, err error) {
	if i := slices.IndexFunc(s.trail, func(f openedFolder) bool { return f.path == dir }); i >= 0 {
		s.leave(i + 1)
		return s.trail[i].Root, nil
	}
	if len(dir) <= len(s.root.Real) {
		folder, err = s.openFolder(dir, false)
	} else if folder, err = s.enter(filepath.Dir(dir)); err == nil {
		folder, err = openChild(folder, filepath.Base(dir))
	}
	if err == nil {
		s.trail = append(s.trail, openedFolder{Root: folder, path: dir})
	}
	return folder, err
}

func (s *scanner) scan(path string) finding {
	f := finding{name: text.Valid(paths.Show(s.Workspace, path))}
	if s.pattern == nil {
		f.lines = []string{f.name}
		return f
	}
	data, err := s.load(path)
	if f.err = err; !s.pattern.occursIn(data) { // few files match, and only those need screening
		return f
	}
	content, blocked := s.Screen("file_search", string(data))
	data, f.blocked = []byte(content), blocked
	next, number := 0, 1 // the first line not yet shown
	show := func(mark byte) {
		line, after := lineAt(data, next)
		f.lines = append(f.lines, fmt.Sprintf("%s%c%d%[2]c%[4]s", f.name, mark, number, s.excerpt(line)))
		next, number = after, number+1
	}
	trail := func(until int) {
		for left := s.context; len(f.lines) > 0 && left > 0 && next < until; left-- {
			show('-')
		}
	}
	for hit := range s.pattern.lines(data) {
		trail(hit)
		from := hit
		for left := s.context; left > 0 && from > next; left-- {
			from = bytes.LastIndexByte(data[:from-1], '\n') + 1
		}
		number += bytes.Count(data[next:from], []byte("\n"))
		for next = from; next < hit; {
			show('-')
		}
		if show(':'); len(f.lines) > maxSearchLines {
			return f
		}
	}
	trail(len(data))
	return f
}

// load returns a file's text, which is valid until the next call.
func (s *scanner) load(path string) ([]byte, error) {
	if _, err := s.enter(filepath.Dir(path)); err != nil {
		return nil, err
	}
	folder := &s.trail[len(s.trail)-1]
	open := folder.openListed
	if path == s.root.Real { // no walk has seen that it is a regular file
		open = folder.open
	}
	file, size, err := open(filepath.Base(path))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	s.buf.Reset()
	if _, err := s.buf.ReadFrom(io.LimitReader(file, text.SniffLen)); err != nil {
		return nil, err
	}
	encoding, err := text.Sniff(s.buf.Bytes())
	switch {
	case err != nil:
		return nil, err
	case size > maxSearchFile:
		return nil, fmt.Errorf("over %s; use grep", text.Size(maxSearchFile))
	case s.buf.Len() == text.SniffLen:
		s.buf.Grow(int(size))
		if _, err := s.buf.ReadFrom(io.LimitReader(file, maxSearchFile)); err != nil {
			return nil, err
		}
	}
	if encoding != text.Plain {
		return io.ReadAll(encoding.Reader(&s.buf))
	}
	return s.buf.Bytes(), nil
}

// excerpt clips a long line to the part around its first match.
func (s *scanner) excerpt(line []byte) string {
	if len(line) <= maxMatchBytes {
		return text.Valid(string(line))
	}
	part, lead := string(line), ""
	if at := s.pattern.re.FindIndex(line); at != nil && at[0] > maxMatchBytes/2 {
		part, lead = text.TailWords(part, len(part)-at[0]+maxMatchBytes/2), "…"
	}
	return fmt.Sprintf("%s%s [line of %s clipped]", lead, text.Valid(text.HeadWords(part, maxMatchBytes)), text.Size(len(line)))
}
