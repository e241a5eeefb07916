package ui

import (
	"bufio"
	"context"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/bamboo/bamboo/internal/event"
)

// ReadLine returns a line from a terminal, without the space around it. The end of input is an interruption.
func ReadLine(ctx context.Context, terminal *os.File) (string, error) {
	return awaitLine(ctx, func() (string, error) { return bufio.NewReader(terminal).ReadString('\n') })
}

// ReadSecret is [ReadLine] with nothing echoed. It writes the prompt only once that is so.
func ReadSecret(ctx context.Context, terminal *os.File, out io.Writer, prompt string) (string, error) {
	before, err := term.MakeRaw(int(terminal.Fd()))
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(int(terminal.Fd()), before) }() // It fails only if the terminal has gone.

	both := struct {
		io.Reader
		io.Writer
	}{Reader: terminal, Writer: out}
	return awaitLine(ctx, func() (string, error) { return term.NewTerminal(both, "").ReadPassword(prompt) })
}

// awaitLine abandons the read if ctx ends first. A terminal's cannot be cancelled, but the process is then about to
// end.
func awaitLine(ctx context.Context, read func() (string, error)) (string, error) {
	typed := make(chan string, 1)
	go func() {
		defer close(typed)
		if line, err := read(); err == nil {
			typed <- strings.TrimSpace(line)
		}
	}()

	select {
	case line, ok := <-typed:
		if !ok {
			return "", event.ErrInterrupted
		}
		return line, nil
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}
