package proc

import (
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/bamboo/bamboo/internal/screen"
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
	watcher func(string)
}

// NewOutput returns an Output and the pipe that feeds it. The caller closes the pipe once a
// process has it, and the Output when done.
func NewOutput() (*Output, *os.File, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	return Collect(reader), writer, nil
}

// Collect returns an Output that reads a pipe or a terminal, and closes that when it is closed itself.
func Collect(reader *os.File) *Output {
	output := &Output{
		pipe:   reader,
		closed: make(chan struct{}),
		grew:   make(chan struct{}, 1),
	}
	go func() {
		defer close(output.closed)
		// The copy ends with an error when Close closes the pipe from our side, or a terminal has no users left.
		_, _ = io.Copy(output, struct{ io.Reader }{reader})
	}()
	return output
}

// Write adds to the output.
func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()

	if o.watcher != nil {
		o.watcher(string(p))
	}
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

// Watch shows see each piece of output as it arrives, after what has not been taken if fromUnread is set. There is one
// watcher at a time, and the writers wait for it.
func (o *Output) Watch(see func(string), fromUnread bool) (stop func()) {
	o.mu.Lock()
	defer o.mu.Unlock()

	if fromUnread && len(o.head) > 0 {
		see(o.unread(unchanged, 0))
	}
	o.watcher = see
	return func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.watcher = nil
	}
}

// Take returns the output since it was last taken, exactly as it was written.
func (o *Output) Take() string { return o.TakeAs(unchanged, false) }

func unchanged(output string) string { return output }

// TakeAs is [Output.Take] with the text passed through render, each end by itself if the middle has been dropped.
// If more may come, half an escape sequence or character at the end is left for the next time.
func (o *Output) TakeAs(render func(string) string, moreMayCome bool) string {
	o.mu.Lock()
	defer o.mu.Unlock()

	var left string
	if moreMayCome && len(o.tail) == 0 {
		head := string(o.head)
		left = head[len(head)-screen.Unfinished(head):]
	}
	taken := o.unread(render, len(left))

	o.head = []byte(left)
	o.tail = nil
	o.oldest = 0
	o.dropped = 0
	select {
	case <-o.grew:
	default:
	}
	return taken
}

// Peek returns what [Output.TakeAs] would, and leaves it there.
func (o *Output) Peek(render func(string) string) string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.unread(render, 0)
}

// unread leaves out so many bytes at the end of the head. The caller holds o.mu.
func (o *Output) unread(render func(string) string, leftOut int) string {
	head := string(o.head[:len(o.head)-leftOut])
	tail := string(o.tail[o.oldest:]) + string(o.tail[:o.oldest])
	if o.dropped == 0 {
		return render(head + tail)
	}
	return joinAcrossGap(head, tail, o.dropped, render)
}

// joinAcrossGap joins the two ends of an output with a note of what is missing between them. It cuts
// between lines where that loses less than half of an end, since half a secret would escape redaction.
// Otherwise it cuts between characters.
func joinAcrossGap(head, tail string, dropped int64, render func(string) string) string {
	headEnd := strings.LastIndexByte(head, '\n') + 1
	if headEnd < len(head)/2 {
		headEnd = len(text.Head(head, len(head)-1))
	}

	tailStart := strings.IndexByte(tail, '\n') + 1
	if tailStart == 0 || tailStart > len(tail)/2 {
		tailStart = len(tail) - len(text.Tail(tail, len(tail)-1))
	}

	lost := dropped + int64(len(head)-headEnd) + int64(tailStart)
	note := text.NotKept.With(text.Size(lost)) + "\n"
	return render(head[:headEnd]) + note + render(tail[tailStart:])
}

// Close stops collecting.
func (o *Output) Close() {
	_ = o.pipe.Close() // Closing the reading end cannot lose data.
	o.Drain()
}
