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
// command that outlasts ctx or the limit is stopped with all its children, and that is an error,
// which comes with the output so far.
func Capture(ctx context.Context, c Command, input []byte, limit time.Duration) (Captured, error) {
	return CaptureIn(ctx, Unconfined{}, c, input, limit)
}

// CaptureIn is [Capture] with a choice of where the command runs.
func CaptureIn(ctx context.Context, runner Runner, c Command, input []byte, limit time.Duration) (Captured, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("timed out after %s", limit))
	defer cancel()
	var files Files
	closeFiles := func() {
		for _, f := range files {
			_ = f.Close() // the child has its own copies
		}
	}
	defer closeFiles()
	stdin, feed, err := os.Pipe()
	if err != nil {
		return Captured{}, err
	}
	defer feed.Close() // also ends a write that the command never reads
	files[0] = stdin
	var outputs [2]*Output
	for i := range outputs {
		if outputs[i], files[i+1], err = NewOutput(); err != nil {
			return Captured{}, err
		}
		defer outputs[i].Close()
	}
	p, err := runner.Start(c, files)
	if err != nil {
		return Captured{}, err
	}
	closeFiles()
	go func() {
		_, _ = feed.Write(input) // the command need not read it
		_ = feed.Close()
	}()
	select {
	case <-p.Done():
	case <-ctx.Done():
		p.Stop()
		err = context.Cause(ctx)
	}
	outputs[0].Drain()
	outputs[1].Drain()
	return Captured{outputs[0].Take(), outputs[1].Take(), p.Wait()}, err
}
