package agent

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/sandbox"
	"github.com/bamboo/bamboo/internal/secret"
	"github.com/bamboo/bamboo/internal/tools"
	"github.com/bamboo/bamboo/internal/tools/file"
	"github.com/bamboo/bamboo/internal/tools/shell"
)

// Toolbox is an agent without a model: its tools, behind its gate. Close it when done.
type Toolbox struct {
	*Config
	secrets *secret.Set
	emit    func(event.Body)
	tally   tally
	gate    *loop.Gate
	files   *file.Files
	shell   *shell.Shell
}

// NewToolbox builds the tools that the profile offers. It starts nothing.
func NewToolbox(c *Config) (*Toolbox, error) {
	b := &Toolbox{Config: c, secrets: c.Secrets()}
	b.emit = event.Sink(b.report).Emitter(c.Name)
	settings := c.Profile.Tools
	var env []string
	for _, name := range slices.Sorted(maps.Keys(settings.Shell.Env)) {
		env = append(env, name+"="+string(settings.Shell.Env[name]))
	}
	b.files = &file.Files{Workspace: c.Workspace, MaxOutput: settings.MaxOutputBytes}
	b.shell = &shell.Shell{
		Workspace: c.Workspace, Env: shell.Environ(b.secrets.Environ(), env), Runner: sandbox.Unconfined{},
		Timeout: time.Duration(settings.Shell.Timeout), MaxOutput: settings.Shell.MaxOutputBytes,
		MaxTimeout: time.Duration(max(settings.Shell.MaxTimeout, settings.Shell.Timeout)),
	}
	offered, err := append(b.files.Tools(), b.shell.Tool()).Filter(settings.Allowed, settings.Disallowed)
	if err != nil {
		return nil, event.UsageError{Err: err}
	}
	b.gate = &loop.Gate{
		Tools: offered, Parallel: c.Profile.Limits.ParallelTools, Secrets: b.secrets, Emit: b.emit,
		MaxOutput: settings.MaxOutputBytes, SpillDir: filepath.Join(paths.Cache(), "output"),
	}
	return b, nil
}

// fitOutput keeps one result to about a quarter of a small context window.
func (b *Toolbox) fitOutput(windowTokens int) {
	b.gate.MaxOutput = min(b.gate.MaxOutput, windowTokens)
	b.files.MaxOutput = b.gate.MaxOutput
}

// report passes an event on. A server's error may quote a key, so those are masked here.
func (b *Toolbox) report(e event.Event) {
	switch body := e.Body.(type) {
	case event.Warning:
		e.Body = event.Warning{Message: b.secrets.Hide(body.Message)}
	case event.Retry:
		body.Reason = b.secrets.Hide(body.Reason)
		e.Body = body
	}
	b.tally.note(e.Body)
	b.Events(e)
}

// Tools returns the tools on offer.
func (b *Toolbox) Tools() tools.Set { return b.gate.Tools }

// Call makes one call, just as if a model had.
func (b *Toolbox) Call(ctx context.Context, call llm.Call) event.ToolCall {
	b.tally.reset()
	result := b.gate.Dispatch(ctx, []llm.Call{call}, false).Results[0]
	made := b.tally.calls[0]
	made.Output = result.Text
	return made
}

// Close ends the processes that the tools started.
func (b *Toolbox) Close() { b.shell.Close() }
