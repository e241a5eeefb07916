package proc

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/bamboo/bamboo/internal/text"
)

const (
	// KeptBytes is how much of each end of an output is held in memory. The middle of a longer
	// one is counted and dropped.
	KeptBytes = 2_000_000
	// drainTime is how long to wait for the end of a pipe that a child left open.
	drainTime = 100 * time.Millisecond
)

// Output collects what processes write to a pipe, in bounded memory.
type Output struct {
	pipe   *os.File
	closed chan struct{} // every writer has gone
	grew   chan struct{}

	mu      sync.Mutex
	head    []byte
	tail    []byte // a ring of KeptBytes once full, its oldest byte at next
	next    int
	dropped int64
}

// NewOutput returns an Output and the pipe that feeds it. The caller closes the pipe once a
// process has it, and the Output when done.
func NewOutput() (*Output, *os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	o := &Output{pipe: r, closed: make(chan struct{}), grew: make(chan struct{}, 1)}
	go func() {
		defer close(o.closed)
		_, _ = io.Copy(o, struct{ io.Reader }{r}) // ends with an error when closed from our side
	}()
	return o, w, nil
}

// Write adds to the output.
func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	rest := p
	for _, end := range []*[]byte{&o.head, &o.tail} {
		n := min(len(rest), KeptBytes-len(*end))
		*end, rest = append(*end, rest[:n]...), rest[n:]
	}
	for len(rest) > 0 {
		n := copy(o.tail[o.next:], rest)
		o.next, o.dropped, rest = (o.next+n)%KeptBytes, o.dropped+int64(n), rest[n:]
	}
	select {
	case o.grew <- struct{}{}:
	default:
	}
	return len(p), nil
}

// Grew is ready when there is output that has not been taken.
func (o *Output) Grew() <-chan struct{} { return o.grew }

// Drain waits briefly for the last of the output, and reports whether every writer has gone.
func (o *Output) Drain() bool {
	select {
	case <-o.closed:
		return true
	case <-time.After(drainTime):
		return false
	}
}

// Take returns the output since it was last called.
func (o *Output) Take() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	head, tail := string(o.head), string(o.tail[o.next:])+string(o.tail[:o.next])
	if o.dropped > 0 {
		// Cut between lines where there are any: half a secret would escape redaction.
		end, start := strings.LastIndexByte(head, '\n')+1, strings.IndexByte(tail, '\n')+1
		if end < len(head)/2 {
			end = len(text.Head(head, len(head)-1))
		}
		if start == 0 || start > len(tail)/2 {
			start = len(tail) - len(text.Tail(tail, len(tail)-1))
		}
		lost := o.dropped + int64(len(head)-end+start)
		head, tail = head[:end]+fmt.Sprintf("[%s of output not kept]\n", text.Size(lost)), tail[start:]
	}
	o.head, o.tail, o.next, o.dropped = nil, nil, 0, 0
	select {
	case <-o.grew:
	default:
	}
	return head + tail
}

// Close stops collecting.
func (o *Output) Close() {
	_ = o.pipe.Close() // nothing is lost with the reading end
	o.Drain()
}
