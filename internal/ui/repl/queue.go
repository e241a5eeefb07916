package repl

import (
	"context"
	"slices"
	"sync"
)

// lineQueue holds the lines that have been entered, and that the conversation has yet to take. Unlike a channel, it can
// be looked into, and gives lines back from its end.
type lineQueue struct {
	changed chan struct{}

	mu     sync.Mutex
	lines  []string
	closed bool
}

func newLineQueue() *lineQueue {
	return &lineQueue{changed: make(chan struct{}, 1)}
}

func (q *lineQueue) push(line string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.lines = append(q.lines, line)
	nudge(q.changed)
}

// close says that no more lines will come.
func (q *lineQueue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	nudge(q.changed)
}

// next waits for the oldest line. It reports false if the input or ctx ends first.
func (q *lineQueue) next(ctx context.Context) (string, bool) {
	for ctx.Err() == nil {
		line, found, closed := q.takeOldest()
		if found || closed {
			return line, found
		}
		select {
		case <-q.changed:
		case <-ctx.Done():
		}
	}
	return "", false
}

func (q *lineQueue) takeOldest() (line string, found, closed bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.lines) == 0 {
		return "", false, q.closed
	}
	line = q.lines[0]
	q.lines = q.lines[1:]
	return line, true, q.closed
}

func (q *lineQueue) takeNewest() (line string, found bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	last := len(q.lines) - 1
	if last < 0 {
		return "", false
	}
	line = q.lines[last]
	q.lines = q.lines[:last]
	return line, true
}

func (q *lineQueue) peek() []string {
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.Clone(q.lines)
}

// nudge wakes whoever waits on a channel that has room for one, and never waits itself.
func nudge(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
