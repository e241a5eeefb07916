package watchdog

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// stallTime is how long a write may make no progress once the time limit has passed.
	stallTime = time.Second
	// pieceSize is how much is written to a pipe or a terminal at once, so that progress can be seen.
	pieceSize = 8 << 10
)

// ErrUnread is wrapped by the error of a write that was abandoned.
var ErrUnread = errors.New("it was not being read")

// Writer writes to a file whose reader may stop reading. Until the time limit, a write waits for as long as that
// takes. After it, one that stalls is abandoned, and so are all later ones. It is safe for concurrent use.
type Writer struct {
	file *os.File
	// limit has the deadline, and is nil if there is none.
	limit atomic.Pointer[context.Context]
	// failure is set once nothing more is to be written.
	failure atomic.Pointer[error]
	// writing keeps the pieces of one write together.
	writing sync.Mutex
}

// NewWriter returns a writer that has no time limit yet.
func NewWriter(file *os.File) *Writer { return &Writer{file: file} }

// Limit makes ctx's deadline the time limit of later writes.
func (w *Writer) Limit(ctx context.Context) { w.limit.Store(&ctx) }

// Shut makes all later writes fail. It leaves the file open.
func (w *Writer) Shut() { w.failure.CompareAndSwap(nil, &os.ErrClosed) }

// Err returns why nothing more is written, or nil. After an abandoned write it wraps [ErrUnread] and the
// context's cause.
func (w *Writer) Err() error {
	if failure := w.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

// Write implements [io.Writer].
func (w *Writer) Write(data []byte) (int, error) {
	w.writing.Lock()
	defer w.writing.Unlock()
	if err := w.Err(); err != nil {
		return 0, err
	}
	limit := w.limit.Load()
	if limit == nil || len(data) == 0 {
		return w.file.Write(data)
	}

	data = slices.Clone(data) // An abandoned write outlives this call.
	var written atomic.Int64
	var err error
	job := Start(func() { err = w.writePieces(data, &written) })
	if !awaitProgress(*limit, job, &written) {
		unread := fmt.Errorf("%w, and the run was %w", ErrUnread, context.Cause(*limit))
		w.failure.Store(&unread)
		return int(written.Load()), unread
	}
	return int(written.Load()), err
}

func (w *Writer) writePieces(data []byte, written *atomic.Int64) error {
	size := pieceSize
	if len(data) > size && w.isRegular() {
		size = len(data) // Other processes may be appending lines to the same file.
	}
	for piece := range slices.Chunk(data, size) {
		n, err := w.file.Write(piece)
		written.Add(int64(n))
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) isRegular() bool {
	info, err := w.file.Stat()
	return err == nil && info.Mode().IsRegular()
}

// awaitProgress reports whether a write ends. Past the deadline, it waits only while the count of bytes grows, and
// not beyond the time to exit.
func awaitProgress(ctx context.Context, job *Job, written *atomic.Int64) bool {
	if job.Wait(ctx, 0) {
		return true
	}
	deadline, _ := ctx.Deadline()
	for {
		before := written.Load()
		if closesWithin(job.done, stallTime) {
			return true
		}
		if written.Load() == before || time.Since(deadline) >= WindDownTime {
			return false
		}
	}
}
