package agent

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/bamboo/bamboo/internal/sandbox"
	"github.com/bamboo/bamboo/internal/tools/knowledge"

	"github.com/bamboo/bamboo/internal/mcp"
	"github.com/bamboo/bamboo/internal/setup"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/secret"
	"github.com/bamboo/bamboo/internal/tools"
	"github.com/bamboo/bamboo/internal/tools/code"
	"github.com/bamboo/bamboo/internal/tools/file"
	"github.com/bamboo/bamboo/internal/tools/shell"
	"github.com/bamboo/bamboo/internal/tools/web"
)

// builtIn names every tool that some profile could have, so that one set of rules suits them all.
var builtIn = []string{
	"file_read", "file_write", "file_edit", "file_search", "shell", "http_request", "code_exec", "skill", "database_execute",
	"knowledge_search", "knowledge_load", "knowledge_think", "cron", "agent", "handoff", "message", "mcp_search", "mcp_call",
}

// Toolbox is an agent without a model: its tools, behind its gate. Close it when done.
type Toolbox struct {
	*Config
	id      string // of the session
	secrets *secret.Set
	emit    func(event.Body)
	tally   tally
	gate    *loop.Gate
	files   *file.Files
	shell   *shell.Shell
	metrics *hooks.Metrics // nil unless asked for
	log     io.Closer
	spec    sandbox.Spec
	// Knowledge is nil unless the profile has it.
	Knowledge *knowledge.Base

	instructions *setup.Instructions
	standing     *standing
	servers      []*mcp.Server
	pool         *mcp.Pool
	prompts      []mcp.Prompt
	advice       []string // from the servers, for the system prompt
}

// NewToolbox builds the tools that the profile offers, and their guards. It starts nothing.
func NewToolbox(c *Config) (*Toolbox, error) {
	b := &Toolbox{Config: c, id: cmp.Or(c.Resume, journal.NewID()), secrets: c.Secrets(), tally: tally{omitCalls: c.OmitCalls}}
	b.emit = event.Sink(b.report).Emitter(c.Name)
	b.gate = &loop.Gate{
		Approver: c.Approver, Journal: (*journal.Writer)(nil), Parallel: c.Profile.Limits.ParallelTools, Secrets: b.secrets, Emit: b.emit,
		MaxOutput: c.Profile.Tools.MaxOutputBytes, SpillDir: filepath.Join(paths.Cache(), "output"),
	}
	b.pool, b.standing = cmp.Or(c.Pool, &mcp.Pool{}), &standing{}
	b.instructions = &setup.Instructions{Options: c.Setup.Options, MayRead: b.mayRead, Note: func(n setup.Note) {
		if n.LeftOut != "" {
			b.warn(n.String())
		}
	}}
	b.instructions.Workspace = c.Workspace
	all, misconfigured := b.buildTools()
	b.gate.Tools = all.Where(b.offers)
	var err error
	b.servers, err = c.Servers(b.secrets)
	filters := slices.Concat(c.Profile.Tools.Allowed, c.Profile.Tools.Disallowed)
	if err = errors.Join(err, misconfigured, tools.CheckGlobs(filters, builtIn), b.buildPolicy(), b.buildGuardrails()); err == nil {
		err = b.buildHooks()
	}
	if err != nil {
		return nil, event.UsageError{Err: err}
	}
	b.buildSandbox()
	return b, nil
}

func (b *Toolbox) buildTools() (tools.Set, error) {
	settings := b.Profile.Tools
	b.files = &file.Files{
		Workspace: b.Workspace, MaxOutput: settings.MaxOutputBytes,
		MayList: func(path tools.Path) bool { return b.gate.Policy.MayList("file_search", path) },
		Screen:  b.gate.Redact,
	}
	b.shell = &shell.Shell{
		Workspace: b.Workspace, Env: b.environ(settings.Shell.Env), MaxOutput: settings.Shell.MaxOutputBytes,
		Timeout: time.Duration(min(settings.Shell.Timeout, settings.Shell.MaxTimeout)), MaxTimeout: time.Duration(settings.Shell.MaxTimeout),
	}
	requests := &web.Web{
		Endpoints: map[string]web.Endpoint{}, Network: web.SystemNetwork(),
		Timeout: time.Duration(settings.HTTP.Timeout), MaxBytes: settings.HTTP.MaxResponseBytes,
	}
	for name, e := range settings.HTTP.Endpoints {
		requests.Endpoints[name] = web.Endpoint{URL: string(e.URL), Methods: e.Methods, Headers: profile.Reveal(e.Headers)}
	}
	files := b.files.Tools()
	for i, t := range files {
		if t.Name != "file_search" {
			files[i] = b.withInstructions(t)
		}
	}
	ops, err := b.opsTools(requests)
	return slices.Concat(files, tools.Set{b.shell.Tool(), requests.Tool(), code.Tool(b.shell)}, b.skillTool(), ops), err
}

// environ is the environment of a command or hook: bamboo's own less its secrets, plus extra.
func (b *Toolbox) environ(extra map[string]profile.Expanded) []string {
	var env []string
	for _, name := range slices.Sorted(maps.Keys(extra)) {
		env = append(env, name+"="+string(extra[name]))
	}
	return shell.Environ(b.secrets.Environ(), env)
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

func (b *Toolbox) warn(message string) { b.emit(event.Warning{Message: message}) }

// Tools returns the tools on offer.
func (b *Toolbox) Tools() tools.Set { return b.gate.Tools }

// Call makes one call, just as if a model had.
func (b *Toolbox) Call(ctx context.Context, call llm.Call) event.ToolEnd {
	_, _ = b.gate.Dispatch(ctx, []llm.Call{call}, false) // the event says it all
	return b.tally.last
}

// Judge returns what the policy says of a call. It runs nothing, not even hooks.
func (b *Toolbox) Judge(call llm.Call) (policy.Decision, error) {
	call, blocked := b.gate.Screen(call)
	action, err := b.gate.Validate(call)
	if err != nil || blocked != nil {
		return policy.Decision{Verdict: policy.Deny, Rule: cmp.Or(err, blocked).Error()}, err
	}
	return b.gate.Policy.Judge(call.Name, action), nil
}

// Close ends the processes that the tools started. It may be called again.
func (b *Toolbox) Close() {
	b.shell.Close()
	b.shell.Sandbox.Close()
	b.Knowledge.Close()
	if b.Pool == nil {
		b.pool.Close()
	}
	if b.log != nil {
		_ = b.log.Close() // each line has been written already
	}
}
