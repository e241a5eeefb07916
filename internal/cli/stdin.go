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

// maxStdinSilence is how long a pipe may stay silent beside a prompt. CI systems and other programs
// often leave one open that nobody will ever write to.
const maxStdinSilence = 5 * time.Second

// pipedInput is all of standard input, or the reason why it cannot be used.
type pipedInput struct {
	data []byte
	err  error
}

// readStdin returns what is piped in, if any. Once that has begun, it is read to its end.
// A pipe that stays silent is skipped if the run can do without it, unless --stdin was given.
func (f *runFlags) readStdin(ctx context.Context, canDoWithout bool, warn func(string)) ([]byte, error) {
	if f.piped != nil {
		return f.piped, nil
	}
	if f.noStdin {
		return nil, nil
	}
	if !f.stdin && ui.IsTerminal(os.Stdin) {
		return nil, nil
	}

	// A read of standard input cannot be cancelled, so this may outlive the function.
	begun := make(chan struct{}, 1)
	ended := make(chan pipedInput, 1)
	go func() { ended <- readPipedInput(begun) }()

	// A nil channel is never ready, so this is nil while silence does not matter.
	var silence <-chan time.Time
	if !f.stdin {
		silence = time.After(maxStdinSilence)
	}

	for {
		select {
		case <-begun:
			silence = nil
		case input := <-ended:
			return input.data, input.err
		case <-silence:
			if canDoWithout {
				warn(fmt.Sprintf("stdin was silent for %s and is skipped; pass --stdin to wait for it, or --no-stdin",
					maxStdinSilence))
				return nil, nil
			}
			warn("waiting for the prompt on stdin")
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// readPipedInput reads standard input to its end, and sends on begun when the first byte has come.
func readPipedInput(begun chan<- struct{}) pipedInput {
	stdin := bufio.NewReader(os.Stdin)
	if _, err := stdin.Peek(1); err != nil {
		return pipedInput{} // It is empty, or the parent has closed it.
	}
	begun <- struct{}{}

	data, err := paths.ReadAll(stdin, compose.MaxInput)
	if err != nil {
		return pipedInput{err: unusableInput(err)}
	}
	if _, err := text.Sniff(data); err != nil {
		return pipedInput{err: unusableInput(err)}
	}
	return pipedInput{data: data}
}

func unusableInput(cause error) error {
	const advice = "pipe in less, or save it to a file and name that in the prompt"
	return usage(fmt.Errorf("cannot use standard input: %w; %s", cause, advice))
}
