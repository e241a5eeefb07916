package snapshot

import (
	"context"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/bamboo/bamboo/internal/gitrepo"
)

const (
	// lookaheadDelay keeps the work away from the start of the process, and from a turn that is over at once.
	lookaheadDelay = 200 * time.Millisecond
	// largeIndex is about the size of the index of a workspace that is large.
	largeIndex = 80 * largeWorkspace
)

// Lookahead reads the files of a large repository while the model is answering, so that the first command need not
// wait for that. It writes nothing, and a snapshot takes from it only what the files' stamps show to be still true.
type Lookahead struct {
	root   string
	cancel context.CancelFunc
	done   chan struct{}

	// read is a stored part, with the files that have been read. It belongs to the goroutine until done is closed, and
	// then to whoever holds taking.
	taking sync.Mutex
	read   []byte
}

// LookAhead starts on a workspace. Call [Lookahead.Close] when done.
func (s Store) LookAhead(root string) *Lookahead {
	ctx, cancel := context.WithCancel(context.Background())
	ahead := &Lookahead{root: root, cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(ahead.done)
		select {
		case <-time.After(lookaheadDelay):
			ahead.read = s.readAhead(ctx, root)
			if ahead.read != nil {
				debug.FreeOSMemory() // The snapshot is about to need as much again.
			}
		case <-ctx.Done():
		}
	}()
	return ahead
}

func (s Store) readAhead(ctx context.Context, root string) []byte {
	repository, found := gitrepo.Find(root)
	if !found {
		return nil
	}
	if index, err := os.Stat(filepath.Join(repository.GitDir, "index")); err != nil || index.Size() < largeIndex {
		return nil
	}

	turn := s.Begin(&History{})
	turn.setRoot(root)
	rows, err := turn.listWorkspace(ctx, nil)
	if err != nil {
		return nil
	}
	deferReading(rows.where(isFresh))
	nameAsBlobs(ctx, rows.where((*row).isDeferred), repository.IDSize())
	return encodePart(root, slices.DeleteFunc(rows, func(r row) bool { return r.source != inGit }))
}

// stop returns the files of a workspace that have been read so far. Only its first call returns any.
func (l *Lookahead) stop(root string) []byte {
	if l == nil {
		return nil
	}
	l.cancel()
	<-l.done

	l.taking.Lock()
	defer l.taking.Unlock()
	read := l.read
	l.read = nil
	if root != l.root {
		return nil
	}
	return read
}

// Close ends the work. It does nothing on nil.
func (l *Lookahead) Close() { l.stop("") }
