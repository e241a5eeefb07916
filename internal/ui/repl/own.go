package repl

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/llm"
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

// runOwn runs the user's own command, with all their rights. The model hears of it only if there is a second "!".
func (c *conversation) runOwn(ctx context.Context, line string) error {
	line, isForModel := strings.CutPrefix(line, "!")
	if isForModel {
		if err := c.requireAgent(ctx); err != nil {
			return err
		}
	}

	command := proc.Command{Argv: proc.Shell("exec 2>&1\n" + line), Dir: c.workspace, Env: os.Environ()}
	ran, err := proc.Capture(ctx, command, nil, ownTimeout)
	output := text.Valid(text.LF(termscreen.Render(c.charset.Decode(ran.Stdout))))
	if output != "" {
		c.showOutput(text.Abridge(output, maxOwnOutput))
	}
	if err != nil {
		return err
	}
	if ran.Code != 0 {
		c.tell(ui.Red, fmt.Sprintf("exit code %d", ran.Code))
	}
	if isForModel {
		return c.keepForModel(line, output, ran.Code)
	}
	return nil
}

// keepForModel has a command and its output go with the next request, redacted and trimmed like a call's.
func (c *conversation) keepForModel(line, output string, code int) error {
	cleaned, err := c.agent.Toolbox().Clean("$ " + strings.TrimSpace(line) + "\n" + output)
	if err != nil {
		return fmt.Errorf("the model does not get this: %w", err)
	}
	report := fmt.Sprintf("I ran this command myself, and its exit code was %d:\n%s", code, ui.Fenced(cleaned))
	c.outputs = append(c.outputs, llm.Part{Text: report})
	c.tell(ui.Dim, "the model gets this with your next request")
	return nil
}
