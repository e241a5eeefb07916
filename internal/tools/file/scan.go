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
	name    string
	lines   []string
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
	files := s.search.files
	name := text.Valid(paths.Show(files.Workspace, path))
	if s.pattern == nil {
		return finding{name: name, lines: []string{name}}
	}

	// Few files match, and only those need screening.
	data, err := s.load(path)
	if !s.pattern.occursIn(data) {
		return finding{name: name, err: err}
	}
	screened, blocked := s.search.screen("file_search", string(data))
	if blocked != nil {
		return finding{name: name, blocked: blocked}
	}

	lines := resultLines(name, []byte(screened), s.pattern, s.search.contextLines)
	return finding{name: name, lines: lines, err: err}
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
