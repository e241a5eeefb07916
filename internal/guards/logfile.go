package guards

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"syscall"
	"time"
)

const (
	// readerWait is how long a named pipe is given to find a reader, which may have been started a moment ago.
	readerWait = time.Second
	// stallLimit is how long a line may wait for a pipe's reader before the log is given up.
	stallLimit = 10 * time.Second
)

// logPipes holds the named pipes that have been opened as logs, by path. They stay open until the process ends, since
// a reader leaves when the last writer does, and a batch opens its log once for each row.
var logPipes = struct {
	mu     sync.Mutex
	byPath map[string]*logPipe
}{byPath: map[string]*logPipe{}}

// openLog opens a file or a named pipe to append to. It never waits long.
func openLog(path string) (io.WriteCloser, error) {
	if info, err := os.Stat(path); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		return openLogPipe(path)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, fmt.Errorf("cannot write the log file: %w; give a path in a folder that exists", err)
	}
	return file, nil
}

func openLogPipe(path string) (io.WriteCloser, error) {
	logPipes.mu.Lock()
	defer logPipes.mu.Unlock()
	if pipe := logPipes.byPath[path]; pipe != nil {
		return pipe, nil
	}

	deadline := time.Now().Add(readerWait)
	for {
		file, err := os.OpenFile(path, os.O_WRONLY|syscall.O_NONBLOCK, 0)
		switch {
		case err == nil:
			logPipes.byPath[path] = &logPipe{file: file}
			return logPipes.byPath[path], nil
		case !errors.Is(err, syscall.ENXIO):
			return nil, fmt.Errorf("cannot write the log file: %w", err)
		case time.Now().After(deadline):
			return nil, fmt.Errorf("the log file %s is a named pipe that nothing reads; "+
				"start its reader first, or name a file", path)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// logPipe is a log that another program reads. If that stops reading, one write fails and the rest are dropped.
type logPipe struct {
	mu      sync.Mutex
	file    *os.File
	stalled bool
}

func (p *logPipe) Write(line []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stalled {
		return len(line), nil
	}

	_ = p.file.SetWriteDeadline(time.Now().Add(stallLimit)) // Where there are no deadlines, a full pipe fails at once.
	n, err := p.file.Write(line)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		p.stalled = true
		return n, fmt.Errorf("nothing has read %s for %s, so no more is logged", p.file.Name(), stallLimit)
	}
	return n, err
}

// Close leaves the pipe open for the next agent.
func (*logPipe) Close() error { return nil }
