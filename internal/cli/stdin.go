package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/bamboo/bamboo/internal/compose"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
)

// stdinPatience is how long a pipe may stay silent beside a prompt. CI systems and other programs
// often leave one open that nobody will ever write to.
const stdinPatience = 5 * time.Second

// readStdin returns the text piped in, if any. Once it has begun, it is read to its end.
func (f *runFlags) readStdin(ctx context.Context, hasPrompt bool, warn func(string)) (string, error) {
	if f.noStdin || !f.stdin && ui.IsTerminal(os.Stdin) {
		return "", nil
	}
	var piped string
	var err error
	begun, ended := make(chan struct{}), make(chan struct{})
	go func() { // a read of stdin cannot be cancelled, so this may outlive the function
		defer close(ended)
		stdin := bufio.NewReader(os.Stdin)
		if _, failure := stdin.Peek(1); failure != nil {
			return // empty, or closed by the parent
		}
		close(begun)
		var data []byte
		if data, err = paths.ReadAll(stdin, compose.MaxInput); err == nil {
			piped, err = text.Clean(data)
		}
	}()
	for silence := time.After(stdinPatience); ; {
		select {
		case <-ended:
			if err != nil {
				return "", usage(fmt.Errorf("cannot use standard input: %w; pipe in less, or save it to a file and name that in the prompt", err))
			}
			return piped, nil
		case <-begun:
			begun, silence = nil, nil
		case <-silence:
			switch {
			case f.stdin:
			case hasPrompt:
				warn(fmt.Sprintf("stdin was silent for %s and is skipped; pass --stdin to wait for it, or --no-stdin", stdinPatience))
				return "", nil
			default:
				warn("waiting for the prompt on stdin")
			}
		case <-ctx.Done():
			return "", context.Cause(ctx)
		}
	}
}
