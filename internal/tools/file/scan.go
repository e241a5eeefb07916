package file

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"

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

// scanner searches one file at a time, reusing its buffer and the folder of the last file.
type scanner struct {
	*search
	buf        bytes.Buffer
	folder     *os.Root
	folderPath string
}

func (s *scanner) close() {
	if s.folder != nil {
		_ = s.folder.Close()
	}
}

func (s *scanner) scan(path string) finding {
	f := finding{name: text.Valid(paths.Show(s.Workspace, path))}
	if s.pattern == nil {
		f.lines = []string{f.name}
		return f
	}
	data, err := s.load(path)
	for range s.pattern.lines(data) { // few files match, and only those need screening
		var content string
		content, f.blocked = s.Screen("file_search", string(data))
		data = []byte(content)
		break
	}
	if err != nil {
		f.err = err
		return f
	}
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
	if dir := filepath.Dir(path); s.folder == nil || dir != s.folderPath {
		folder, err := s.openFolder(dir, false)
		if err != nil {
			return nil, err
		}
		s.close()
		s.folder, s.folderPath = folder, dir
	}
	file, info, err := openIn(s.folder, filepath.Base(path), os.O_RDONLY)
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
	case info.Size() > maxSearchFile:
		return nil, fmt.Errorf("over %s; use grep", text.Size(maxSearchFile))
	case s.buf.Len() == text.SniffLen:
		s.buf.Grow(int(info.Size()))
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
