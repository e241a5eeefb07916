package repl

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/proc"
	termscreen "github.com/bamboo/bamboo/internal/screen"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
)

// maxOwnOutput and ownTimeout bound a command that the user runs with "!".
const (
	maxOwnOutput = 50_000
	ownTimeout   = time.Hour
)

// enterOwn acts on what follows a "!". The model hears of the command only if there is a second one.
func (c *conversation) enterOwn(ctx context.Context, line string) error {
	line, isForModel := strings.CutPrefix(line, "!")
	if !isForModel {
		_, err := c.runOwn(ctx, line)
		return err
	}

	if err := c.requireAgent(ctx); err != nil {
		return err
	}
	clean := c.agent.Toolbox().CleanerFor(line)
	ran, err := c.runOwn(ctx, line)
	if err != nil {
		return err
	}
	cleaned, err := clean("$ " + strings.TrimSpace(line) + "\n" + ran.Stdout)
	if err != nil {
		return fmt.Errorf("the model does not get this: %w", err)
	}
	c.addRemark(fmt.Sprintf("I ran this command myself, and its exit code was %d:\n%s", ran.Code, ui.Fenced(cleaned)))
	c.tell(ui.Dim, "the model gets this with your next request")
	return nil
}

// runOwn runs the user's own command, with all their rights, and shows how it went.
func (c *conversation) runOwn(ctx context.Context, line string) (proc.Captured, error) {
	command := proc.Command{Argv: proc.Shell("exec 2>&1\n" + line), Dir: c.workspace, Env: os.Environ()}
	ran, err := proc.Capture(ctx, command, nil, ownTimeout)
	if output := text.Valid(text.LF(termscreen.Render(ran.Stdout))); output != "" {
		c.showOutput(text.Abridge(output, maxOwnOutput))
	}
	if err == nil && ran.Code != 0 {
		c.tell(ui.Red, fmt.Sprintf("exit code %d", ran.Code))
	}
	return ran, err
}
