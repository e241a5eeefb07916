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
	// maxDrains is how often that is waited, for a child that keeps the pipe full.
	maxDrains = 10
)

// Output collects what processes write to a pipe, in bounded memory.
type Output struct {
	pipe   *os.File
	closed chan struct{} // closed when every writer has gone
	grew   chan struct{} // holds a value while there is output to take

	mu      sync.Mutex
	head    []byte // the first KeptBytes
	tail    []byte // the last KeptBytes, which is a ring once it is full
	oldest  int    // the index of the oldest byte in tail
	dropped int64  // the number of bytes between head and tail
}

// NewOutput returns an Output and the pipe that feeds it. The caller closes the pipe once a
// process has it, and the Output when done.
func NewOutput() (*Output, *os.File, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}

	output := &Output{
		pipe:   reader,
		closed: make(chan struct{}),
		grew:   make(chan struct{}, 1),
	}
	go func() {
		defer close(output.closed)
		// The copy ends with an error when Close closes the pipe from our side.
		_, _ = io.Copy(output, struct{ io.Reader }{reader})
	}()
	return output, writer, nil
}

// Write adds to the output.
func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()

	rest := p
	o.head, rest = fillUp(o.head, rest)
	o.tail, rest = fillUp(o.tail, rest)
	for len(rest) > 0 {
		overwritten := copy(o.tail[o.oldest:], rest)
		o.oldest = (o.oldest + overwritten) % KeptBytes
		o.dropped += int64(overwritten)
		rest = rest[overwritten:]
	}

	select {
	case o.grew <- struct{}{}:
	default:
	}
	return len(p), nil
}

// fillUp appends data to buffer until that holds [KeptBytes], and returns what did not fit.
func fillUp(buffer, data []byte) (filled, rest []byte) {
	fits := min(len(data), KeptBytes-len(buffer))
	return append(buffer, data[:fits]...), data[fits:]
}

// Grew is ready when there is output that has not been taken.
func (o *Output) Grew() <-chan struct{} { return o.grew }

// Drain waits briefly for the last of the output, and reports whether every writer has gone. On a busy machine
// that time can pass before the pipe has been read at all, so it goes on while there is something left to read.
func (o *Output) Drain() bool {
	for range maxDrains {
		select {
		case <-o.closed:
			return true
		case <-time.After(drainTime):
		}

		hasData, hasEnded := pipeState(o.pipe)
		if hasEnded {
			<-o.closed
			return true
		}
		if !hasData {
			break
		}
	}
	return false
}

// Take returns the output since it was last called.
func (o *Output) Take() string {
	o.mu.Lock()
	defer o.mu.Unlock()

	head := string(o.head)
	tail := string(o.tail[o.oldest:]) + string(o.tail[:o.oldest])
	dropped := o.dropped

	o.head = nil
	o.tail = nil
	o.oldest = 0
	o.dropped = 0
	select {
	case <-o.grew:
	default:
	}

	if dropped == 0 {
		return head + tail
	}
	return joinAcrossGap(head, tail, dropped)
}

// joinAcrossGap joins the two ends of an output with a note of what is missing between them. It cuts
// between lines where that loses less than half of an end, since half a secret would escape redaction.
// Otherwise it cuts between characters.
func joinAcrossGap(head, tail string, dropped int64) string {
	headEnd := strings.LastIndexByte(head, '\n') + 1
	if headEnd < len(head)/2 {
		headEnd = len(text.Head(head, len(head)-1))
	}

	tailStart := strings.IndexByte(tail, '\n') + 1
	if tailStart == 0 || tailStart > len(tail)/2 {
		tailStart = len(tail) - len(text.Tail(tail, len(tail)-1))
	}

	lost := dropped + int64(len(head)-headEnd) + int64(tailStart)
	note := fmt.Sprintf("[%s of output not kept]\n", text.Size(lost))
	return head[:headEnd] + note + tail[tailStart:]
}

// Close stops collecting.
func (o *Output) Close() {
	_ = o.pipe.Close() // Closing the reading end cannot lose data.
	o.Drain()
}
