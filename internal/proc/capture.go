package proc

import (
	"context"
	"fmt"
	"os"
	"time"
)

// Captured is what a finished command printed.
type Captured struct {
	Stdout, Stderr string
	Code           int
}

// Capture runs one of the user's own commands, unconfined, with input on its standard input. A
// command that outlasts ctx or the limit is stopped with all its children. That is an error, as is an [Excess],
// and comes with the output so far. What a command that ends by itself leaves running, as `notify &` does, is
// the user's business, and may outlive this program.
func Capture(ctx context.Context, c Command, input []byte, limit time.Duration) (Captured, error) {
	return CaptureIn(ctx, Unconfined{}, c, input, limit)
}

// CaptureIn is [Capture] with a choice of where the command runs.
func CaptureIn(ctx context.Context, runner Runner, c Command, input []byte, limit time.Duration) (Captured, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("timed out after %s", limit))
	defer cancel()

	childStdin, stdin, err := os.Pipe()
	if err != nil {
		return Captured{}, err
	}
	defer stdin.Close() // This also ends a write that the command never reads.
	defer childStdin.Close()

	stdout, childStdout, err := NewOutput()
	if err != nil {
		return Captured{}, err
	}
	defer stdout.Close()
	defer childStdout.Close()

	stderr, childStderr, err := NewOutput()
	if err != nil {
		return Captured{}, err
	}
	defer stderr.Close()
	defer childStderr.Close()

	files := Files{childStdin, childStdout, childStderr}
	process, err := runner.Start(c, files)
	if err != nil {
		return Captured{}, err
	}
	// The child has its own copies, and its output has no end while ours are open.
	for _, file := range files {
		_ = file.Close()
	}

	go func() {
		_, _ = stdin.Write(input) // The command need not read it.
		_ = stdin.Close()
	}()

	var stopped error
	select {
	case <-process.Done():
		keeper.release(process.session)
	case <-ctx.Done():
		process.Stop()
		stopped = context.Cause(ctx)
	}

	if excess := process.Excess(); excess != nil {
		stopped = fmt.Errorf("it was killed: %w", excess)
	}

	stdout.Drain()
	stderr.Drain()
	return Captured{Stdout: stdout.Take(), Stderr: stderr.Take(), Code: process.Wait()}, stopped
}
