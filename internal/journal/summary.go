package journal

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/bamboo/bamboo/internal/paths"
)

// edgeSize holds a first record, whose longest field is a path, or a last one that ends a turn.
const edgeSize = 8192

// The statuses of a session whose journal does not close with the end of a turn.
const (
	StatusRunning    = "running"
	StatusUnfinished = "unfinished"
	StatusUndone     = "undone"
	StatusUnreadable = "unreadable"
)

// Summary is what can be learnt of a session from the two ends of its journal.
type Summary struct {
	ID      string    `json:"id"`
	Created time.Time `json:"created"`
	Updated time.Time `json:"updated"`
	Cwd     string    `json:"cwd"`
	Agent   string    `json:"agent"`
	Model   string    `json:"model"`
	Title   string    `json:"title"`
	Origin  string    `json:"origin,omitempty"`
	// Status is the last turn's, or one of those above.
	Status string `json:"status"`
	Bytes  int64  `json:"bytes"`
}

// List describes every session, the newest first.
func List() ([]Summary, error) {
	ids, err := IDs()
	if err != nil {
		return nil, err
	}
	summaries := make([]Summary, len(ids))
	workers := runtime.GOMAXPROCS(0)
	var wg sync.WaitGroup
	for worker := range workers {
		wg.Go(func() {
			reader := newEdgeReader()
			for i := worker; i < len(ids); i += workers {
				summaries[i] = reader.summarise(ids[i])
			}
		})
	}
	wg.Wait()

	slices.SortFunc(summaries, func(a, b Summary) int {
		return cmp.Or(b.Updated.Compare(a.Updated), b.Created.Compare(a.Created))
	})
	return summaries, nil
}

// Describe summarises one session.
func Describe(id string) Summary { return newEdgeReader().summarise(id) }

// edgeReader reads the two ends of one journal after another, into the same buffer.
type edgeReader struct {
	folder string
	buffer []byte
}

func newEdgeReader() edgeReader {
	return edgeReader{folder: folder(), buffer: make([]byte, edgeSize)}
}

func (r edgeReader) summarise(id string) Summary {
	summary := Summary{ID: id, Status: StatusUnreadable}
	file, err := os.OpenFile(filepath.Join(r.folder, id+extension), paths.ReadFlags, 0)
	if err != nil {
		return summary
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return summary
	}
	summary.Updated = info.ModTime().UTC()
	summary.Bytes = info.Size()

	edge := r.read(file, 0)
	firstLine, _, _ := bytes.Cut(edge, []byte("\n"))
	first, err := line{data: firstLine, number: 1}.decode()
	if err != nil {
		return summary
	}
	summary.Created = first.Time
	summary.Cwd = first.Cwd
	summary.Agent = first.Agent
	summary.Model = first.Model
	summary.Title = first.Title
	summary.Origin = first.Origin

	if summary.Bytes > int64(len(edge)) {
		edge = r.read(file, summary.Bytes-edgeSize)
	}
	edge = bytes.TrimSpace(edge)
	lastLine := edge[bytes.LastIndexByte(edge, '\n')+1:]
	last, err := line{data: lastLine}.decode()
	if err != nil || last.Type != TypeEnd && last.Type != TypeUndo {
		summary.Status = unendedStatus(file)
		return summary
	}
	summary.Status = cmp.Or(string(last.Status), StatusUndone)
	summary.Model = cmp.Or(last.Model, summary.Model)
	summary.Cwd = cmp.Or(last.Cwd, summary.Cwd)
	return summary
}

// read returns as much as there is at an offset, up to the buffer's size.
func (r edgeReader) read(file *os.File, offset int64) []byte {
	n, _ := file.ReadAt(r.buffer, offset)
	return r.buffer[:n]
}

// unendedStatus tells a session that is in use from one whose run was killed.
func unendedStatus(file *os.File) string {
	if errors.Is(paths.Lock(file, true, 0), paths.ErrLocked) {
		return StatusRunning
	}
	return StatusUnfinished
}
