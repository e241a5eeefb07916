package hooks

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/text"
)

// DefaultTimeout is for a command that names none.
const DefaultTimeout = time.Minute

const (
	exitBlock = 2
	maxSaid   = 10_000 // of a reason or of context
)

// Command is a [Hook] that runs a command line, outside the sandbox.
type Command struct {
	Line    string
	Dir     string
	Env     []string
	Timeout time.Duration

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

func digest(path string) [sha256.Size]byte {
	data, _ := paths.ReadFile(path, 200e6) // an unreadable script differs from what it was
	return sha256.Sum256(data)
}

func (c *Command) unchanged() error {
	for path, was := range c.pinned {
		if digest(path) != was {
			return fmt.Errorf("%s has changed since the run began", path)
		}
	}
	return nil
}

// run gives the command its input. Usual is the time limit if it has none of its own.
func (c *Command) run(ctx context.Context, input []byte, usual time.Duration) (proc.Captured, error) {
	command := proc.Command{Argv: proc.Shell(c.Line), Dir: c.Dir, Env: c.Env}
	ran, err := proc.Capture(ctx, command, append(input, '\n'), cmp.Or(c.Timeout, usual))
	ran.Stdout, ran.Stderr = strings.TrimSpace(strings.TrimPrefix(ran.Stdout, "\ufeff")), said(ran.Stderr)
	return ran, err
}

// Handle implements [Hook].
func (c *Command) Handle(ctx context.Context, in *Input) (Output, error) {
	if err := c.unchanged(); err != nil {
		return Output{}, err
	}
	ran, err := c.run(ctx, llm.JSON(in), DefaultTimeout)
	if err != nil {
		return Output{}, err
	}
	stdout, stderr := ran.Stdout, ran.Stderr
	switch {
	case ran.Code == exitBlock:
		out, _ := parseOutput(stdout) // nothing printed can undo the exit code
		return Output{Decision: max(Block, out.Decision), Reason: cmp.Or(stderr, out.Reason)}, nil
	case ran.Code != 0:
		return Output{}, fmt.Errorf("exit code %d: %s", ran.Code, cmp.Or(stderr, "exit 0 to go on, or 2 to block"))
	case stdout == "", stdout[0] != '{' && !in.Event.guards():
		return Output{}, nil
	}
	return parseOutput(stdout)
}

// reply is what a command may print: bamboo's own form, or Claude Code's.
type reply struct {
	Decision, Reason string
	Continue         *bool
	StopReason       string
	rewrites
	HookSpecificOutput struct {
		PermissionDecision, PermissionDecisionReason string
		UpdatedToolOutput                            *string
		rewrites
	}
}

type rewrites struct {
	UpdatedInput      json.RawMessage
	UpdatedOutput     json.RawMessage
	AdditionalContext string
}

var decisions = map[string]Decision{
	"": Proceed, "accept": Proceed, "continue": Proceed, "allow": Allow, "approve": Allow, "ask": Ask, "defer": Ask,
	"block": Block, "deny": Block, "revise": Block, "discard": Halt,
}

func parseOutput(stdout string) (Output, error) {
	var r reply
	if err := json.Unmarshal([]byte(stdout), &r); err != nil || stdout[0] != '{' {
		return Output{}, fmt.Errorf("it printed %q; print nothing or one JSON object, and send the rest to stderr", text.Clip(stdout, 200))
	}
	var keys map[string]json.RawMessage
	_ = json.Unmarshal([]byte(stdout), &keys) // it is an object
	for key := range keys {
		if meant, near := text.Nearest(key, []string{"decision", "hookSpecificOutput"}); near && !strings.EqualFold(key, meant) {
			return Output{}, fmt.Errorf("it printed the unknown key %q; did you mean %q?", key, meant)
		}
	}
	specific := r.HookSpecificOutput
	out := Output{
		Reason:  said(cmp.Or(specific.PermissionDecisionReason, r.Reason, r.StopReason)),
		Context: said(cmp.Or(specific.AdditionalContext, r.AdditionalContext)),
		Output:  specific.UpdatedToolOutput,
	}
	for _, word := range []string{r.Decision, specific.PermissionDecision} {
		decision, known := decisions[strings.ToLower(word)]
		if !known {
			return Output{}, fmt.Errorf("unknown decision %q; use allow, ask or block, or for decide accept, revise or discard", word)
		}
		out.Decision = max(out.Decision, decision)
	}
	if r.Continue != nil && !*r.Continue {
		out.Decision = Halt
	}
	for _, w := range []rewrites{r.rewrites, specific.rewrites} {
		if given(w.UpdatedInput) {
			out.Input = w.UpdatedInput
		}
		if given(w.UpdatedOutput) && json.Unmarshal(w.UpdatedOutput, &out.Output) != nil {
			out.Output = new(string(w.UpdatedOutput)) // a structured answer
		}
	}
	return out, nil
}

func given(value json.RawMessage) bool { return value != nil && string(value) != "null" }

func said(s string) string { return text.Abridge(text.Valid(strings.TrimSpace(s)), maxSaid) }
