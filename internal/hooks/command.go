package hooks

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/trace"
)

// DefaultTimeout is for a command that names none.
const DefaultTimeout = time.Minute

// exitBlock is the exit code with which a command objects.
const exitBlock = 2

// maxScriptSize is the size in bytes of the largest script whose content can be pinned.
const maxScriptSize = 200e6

// Command is a [Hook] that runs a command line, outside the sandbox.
type Command struct {
	Line    string
	Dir     string
	Env     []string
	Timeout time.Duration

	// pinned has the digest of each script, by its path.
	pinned map[string][sha256.Size]byte
}

// Pin remembers the content of the command's scripts. If the agent should change one, the hook
// fails rather than run it unconfined.
func (c *Command) Pin(scripts []string) {
	c.pinned = map[string][sha256.Size]byte{}
	for _, path := range scripts {
		c.pinned[path] = digest(path)
	}
}

// digest hashes a script. One that cannot be read counts as empty, and so differs from what it was.
func digest(path string) [sha256.Size]byte {
	data, _ := paths.ReadFile(path, maxScriptSize)
	return sha256.Sum256(data)
}

// CheckPinned returns an error if a script has changed since [Command.Pin].
func (c *Command) CheckPinned() error {
	for path, pinned := range c.pinned {
		if digest(path) != pinned {
			return fmt.Errorf("%s has changed since the run began", path)
		}
	}
	return nil
}

// run gives the command its input as one line, and returns what it printed, tidied.
func (c *Command) run(ctx context.Context, input []byte, defaultTimeout time.Duration) (proc.Captured, error) {
	command := proc.Command{
		Argv: proc.Shell(c.Line),
		Dir:  c.Dir,
		Env:  trace.Environ(ctx, c.Env),
	}
	result, err := proc.Capture(ctx, command, append(input, '\n'), cmp.Or(c.Timeout, defaultTimeout))
	result.Stdout = strings.TrimSpace(strings.TrimPrefix(result.Stdout, "\ufeff"))
	result.Stderr = tidyMessage(result.Stderr)
	return result, err
}

// Handle implements [Hook].
func (c *Command) Handle(ctx context.Context, in *Input) (Output, error) {
	if err := c.CheckPinned(); err != nil {
		return Output{}, err
	}
	result, err := c.run(ctx, llm.JSON(in), DefaultTimeout)
	if err != nil {
		return Output{}, err
	}

	if result.Code == exitBlock {
		printed, _ := parseOutput(result.Stdout) // Nothing that it prints can undo the exit code.
		return Output{
			Decision: max(Block, printed.Decision),
			Reason:   cmp.Or(result.Stderr, printed.Reason),
		}, nil
	}
	if result.Code != 0 {
		detail := cmp.Or(result.Stderr, "exit 0 to go on, or 2 to block")
		return Output{}, fmt.Errorf("exit code %d: %s", result.Code, detail)
	}

	if result.Stdout == "" {
		return Output{}, nil
	}
	// Stray output from a guard is an error, since it may be an objection that cannot be read.
	if !strings.HasPrefix(result.Stdout, "{") && !in.Event.isGuard() {
		return Output{}, nil
	}
	return parseOutput(result.Stdout)
}
