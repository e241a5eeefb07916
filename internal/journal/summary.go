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

// edgeSize holds a first record, whose longest fields are paths, or a last one that ends a turn.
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
	ID         string    `json:"id"`
	Created    time.Time `json:"created"`
	Updated    time.Time `json:"updated"`
	Cwd        string    `json:"cwd"`
	Agent      string    `json:"agent"`
	Model      string    `json:"model"`
	Title      string    `json:"title"`
	Origin     string    `json:"origin,omitempty"`
	Job        string    `json:"job,omitempty"`
	ForkedFrom string    `json:"forked_from,omitempty"`
	// Status is the last turn's, or one of those above.
	Status string `json:"status"`
	Bytes  int64  `json:"bytes"`
	// CostUSD is set by [AddCosts]. It is nil if it is not known.
	CostUSD *float64 `json:"cost_usd"`

	// totals are those of the last record, if it has any, and ended is its time.
	totals *Totals
	ended  time.Time
}

// List describes every session, the newest first.
func List() ([]Summary, error) {
	ids, err := IDs()
	if err != nil {
		return nil, err
	}
	summaries := make([]Summary, len(ids))
	dir := folder()
	inParallel(len(ids), func(i int) { summaries[i] = summarise(dir, ids[i]) })

	slices.SortFunc(summaries, func(a, b Summary) int {
		return cmp.Or(b.Updated.Compare(a.Updated), b.lastRecorded().Compare(a.lastRecorded()))
	})
	return summaries, nil
}

// lastRecorded is finer than a file's time, which a sub-agent's journal can share with that of its parent.
func (s Summary) lastRecorded() time.Time {
	if s.ended.IsZero() {
		return s.Created
	}
	return s.ended
}

// ListSince is [List] without the sessions that were last used before a time.
func ListSince(since time.Time) ([]Summary, error) {
	sessions, err := List()
	isOlder := func(session Summary) bool { return !session.Updated.IsZero() && session.Updated.Before(since) }
	return slices.DeleteFunc(sessions, isOlder), err
}

// inParallel calls work with each number below count, on all the cores, and waits for it.
func inParallel(count int, work func(i int)) {
	workers := runtime.GOMAXPROCS(0)
	var wg sync.WaitGroup
	for worker := range workers {
		wg.Go(func() {
			for i := worker; i < count; i += workers {
				work(i)
			}
		})
	}
	wg.Wait()
}

// Describe summarises one session.
func Describe(id string) Summary { return summarise(folder(), id) }

var edgeBuffers = sync.Pool{New: func() any { return new([edgeSize]byte) }}

func summarise(dir, id string) Summary {
	summary := Summary{ID: id, Status: StatusUnreadable}
	file, err := os.OpenFile(filepath.Join(dir, id+extension), paths.ReadFlags, 0)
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

	buffer := edgeBuffers.Get().(*[edgeSize]byte)
	defer edgeBuffers.Put(buffer)
	edge := readEdge(file, 0, buffer)
	firstLine, _, _ := bytes.Cut(trimRecord(edge), []byte("\n"))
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
	summary.Job = first.Job
	summary.ForkedFrom = first.ForkedFrom

	if summary.Bytes > int64(len(edge)) {
		edge = readEdge(file, summary.Bytes-edgeSize, buffer)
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
	summary.totals = last.Totals
	summary.ended = last.Time
	return summary
}

// readEdge returns as much as there is at an offset, up to the buffer's size.
func readEdge(file *os.File, offset int64, buffer *[edgeSize]byte) []byte {
	n, _ := file.ReadAt(buffer[:], offset)
	return buffer[:n]
}

// unendedStatus tells a session that is in use from one whose run was killed.
func unendedStatus(file *os.File) string {
	if errors.Is(paths.Lock(file, true, 0), paths.ErrLocked) {
		return StatusRunning
	}
	return StatusUnfinished
}
