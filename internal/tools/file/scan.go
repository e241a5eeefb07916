package file

import (
	"bytes"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"unicode/utf8"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
)

const (
	maxSearchedSize = 100_000_000
	// scanAhead is how many files the workers may be ahead of the one whose lines are shown next.
	scanAhead = 256
)

// finding is the result lines for one file, or why it was not searched.
type finding struct {
	path    string
	name    string
	lines   []string
	matches int
	// fault says why the file could not be decoded, if that matters to the search.
	fault   string
	err     error
	blocked error // by a guardrail
}

// scanTask is a file for a worker to scan.
type scanTask struct {
	path   string
	result chan finding
}

// scanAll scans files on every core, and yields what was found in the order of files. Its goroutines
// have all ended by the time that the loop over it does.
func (s *search) scanAll(files iter.Seq[string]) iter.Seq[finding] {
	return func(yield func(finding) bool) {
		// Every task goes to both queues: one for whichever worker is free, and one that keeps the order.
		toScan := make(chan scanTask, scanAhead)
		toYield := make(chan scanTask, scanAhead)
		stop := make(chan struct{})

		var running sync.WaitGroup
		defer running.Wait()
		defer close(stop)

		running.Go(func() { queueTasks(files, toScan, toYield, stop) })
		for range runtime.GOMAXPROCS(0) {
			running.Go(func() { s.scanTasks(toScan, stop) })
		}

		for task := range toYield {
			if !yield(<-task.result) {
				return
			}
		}
	}
}

// queueTasks puts a task for each file on both queues until stop is closed, and then closes them.
func queueTasks(files iter.Seq[string], toScan, toYield chan<- scanTask, stop <-chan struct{}) {
	defer close(toScan)
	defer close(toYield)

	for path := range files {
		task := scanTask{path: path, result: make(chan finding, 1)}
		select {
		case toYield <- task:
			toScan <- task
		case <-stop:
			return
		}
	}
}

// scanTasks is one worker.
func (s *search) scanTasks(tasks <-chan scanTask, stop <-chan struct{}) {
	scanner := newScanner(s)
	defer scanner.close()

	for task := range tasks {
		select {
		case <-stop:
			// The queue is still emptied, so that queueTasks is not left waiting.
		default:
			task.result <- scanner.scan(task.path)
		}
	}
}

// scanner searches one file at a time. It is for one goroutine.
type scanner struct {
	search  *search
	pattern *pattern // its own copy, or nil to list files
	folders folderStack
	buf     bytes.Buffer
}

func newScanner(s *search) *scanner {
	scanner := &scanner{search: s, folders: folderStack{files: s.files, base: s.root.Real}}
	if s.pattern != nil {
		scanner.pattern = s.pattern.clone()
	}
	return scanner
}

func (s *scanner) close() { s.folders.closeFrom(0) }

func (s *scanner) scan(path string) finding {
	found := finding{path: path, name: text.Valid(paths.Show(s.search.files.Workspace, path))}
	if s.pattern == nil {
		found.lines = []string{found.name}
		return found
	}

	raw, err := s.load(path)
	if err != nil {
		found.err = err
		return found
	}
	charset := s.search.files.Charset
	data := raw
	if charset != "" && !utf8.Valid(raw) {
		data = []byte(charset.Decode(string(raw)))
	}
	if s.pattern.multiline {
		data = withLF(data)
	}

	// Bytes that could not be decoded matter if they are shown, or may have kept the pattern from matching.
	occurs := s.pattern.occursIn(data)
	if (occurs && s.search.output == outputLines || !s.pattern.isASCII) && !utf8.Valid(raw) {
		found.fault = charset.Fault(string(raw), string(data))
	}
	if !occurs {
		return found
	}

	// Few files match, and only those need screening. Even a name or a count would give away what is masked.
	screened, blocked := s.search.screen("file_search", string(data))
	if blocked != nil {
		found.blocked = blocked
		return found
	}
	found.lines, found.matches = s.resultFor(found.name, []byte(screened))
	return found
}

// resultFor returns a file's lines of the result and, for a count, its number of matches.
func (s *scanner) resultFor(name string, data []byte) (lines []string, matches int) {
	switch s.search.output {
	case outputFiles:
		if s.pattern.occursIn(data) {
			return []string{name}, 0
		}
	case outputCount:
		if count := s.pattern.count(data); count > 0 {
			return []string{fmt.Sprintf("%s:%d", name, count)}, count
		}
	default:
		return resultLines(name, data, s.pattern, s.search.contextLines), 0
	}
	return nil, 0
}

// load returns a file's text, which is valid until the next call.
func (s *scanner) load(path string) ([]byte, error) {
	dir, err := s.folders.open(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	file, info, err := openRegular(dir, filepath.Base(path), os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	// The start is read first, since the rest of a binary file is not needed.
	s.buf.Reset()
	if _, err := s.buf.ReadFrom(io.LimitReader(file, text.SniffLen)); err != nil {
		return nil, err
	}
	encoding, err := text.Sniff(s.buf.Bytes())
	if err != nil {
		return nil, err
	}
	if info.Size() > maxSearchedSize {
		return nil, fmt.Errorf("over %s; use grep", text.Size(maxSearchedSize))
	}

	mayHaveMore := s.buf.Len() == text.SniffLen
	if mayHaveMore {
		s.buf.Grow(int(info.Size()))
		if _, err := s.buf.ReadFrom(io.LimitReader(file, maxSearchedSize)); err != nil {
			return nil, err
		}
	}
	if encoding != text.Plain {
		return io.ReadAll(encoding.Reader(&s.buf))
	}
	return s.buf.Bytes(), nil
}
