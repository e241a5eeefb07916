package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/sandbox"
	"github.com/bamboo/bamboo/internal/tools/knowledge"

	"github.com/bamboo/bamboo/internal/foreign"
	"github.com/bamboo/bamboo/internal/mcp"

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
	*ledger
	// Knowledge is nil unless the profile has it.
	Knowledge *knowledge.Base

	secrets *secret.Set
	gate    *loop.Gate
	files   *file.Files
	shell   *shell.Shell
	spec    sandbox.Spec
	log     io.Closer

	instructions *foreign.Instructions
	servers      []*mcp.Server
	prompts      []mcp.Prompt
	advice       []string // from the servers, for the system prompt
	handingOver  atomic.Pointer[handoff]
}

// ledger is what belongs to a conversation, whichever agent holds it.
type ledger struct {
	id       string // of the session
	shared   *Shared
	budget   *loop.Budget
	metrics  *hooks.Metrics // nil unless asked for
	standing standing
	asking   *sync.Mutex // one question at a time, from any agent of the run

	sending sync.Mutex // one event at a time
	tally   tally
}

// NewToolbox builds the tools that the profile offers, and their guards. It starts nothing.
func NewToolbox(c *Config) (*Toolbox, error) { return newToolbox(c, nil) }

func newLedger(c *Config) *ledger {
	limits := c.Profile.Limits
	l := &ledger{
		id: cmp.Or(c.Resume, journal.NewID()), shared: cmp.Or(c.Shared, &Shared{}), asking: &sync.Mutex{}, tally: tally{omitCalls: c.OmitCalls},
		budget: &loop.Budget{MaxCost: limits.CostUSD, MaxTokens: limits.TotalTokens, Whole: c.Budget},
	}
	if c.caller != nil {
		l.asking = c.caller.asking
	}
	return l
}

// newToolbox builds the toolbox that follows another in a conversation, or the first.
func newToolbox(c *Config, before *Toolbox) (*Toolbox, error) {
	b := &Toolbox{Config: c}
	if before != nil {
		b.ledger = before.ledger
	} else {
		b.ledger = newLedger(c)
	}
	b.secrets = &b.shared.secrets
	c.addSecrets(b.secrets)
	b.gate = &loop.Gate{
		Approver: c.Approver, Asking: b.asking, Journal: (*journal.Writer)(nil), Parallel: c.Profile.Limits.ParallelTools, Secrets: b.secrets, Emit: b.emit,
		MaxOutput: c.Profile.Tools.MaxOutputBytes, SpillDir: filepath.Join(paths.Cache(), "output"),
	}
	b.instructions = &foreign.Instructions{Options: c.Setup.Options, MayRead: b.mayRead, Note: func(n foreign.Note) {
		if n.LeftOut != "" && c.caller == nil {
			b.warn(n.String())
		}
	}}
	b.instructions.Workspace = c.Workspace
	all, misconfigured := b.buildTools()
	b.gate.Tools = all.Where(b.offers)
	if names := b.gate.Tools.Names(); len(union(names, nil)) < len(names) {
		misconfigured = fmt.Errorf("two tools have the same name: %s", strings.Join(names, ", "))
	}
	var err error
	b.servers, err = c.Servers(b.secrets)
	filters := slices.Concat(c.Profile.Tools.Allowed, c.Profile.Tools.Disallowed)
	if err = errors.Join(err, misconfigured, tools.CheckGlobs(filters, c.toolNames()), b.buildPolicy(), b.buildGuardrails()); err == nil {
		err = b.buildHooks()
	}
	if err != nil {
		return nil, event.UsageError{Err: err}
	}
	b.buildSandbox()
	return b, nil
}

// toolNames are those that rules and filters may use.
func (c *Config) toolNames() []string {
	if c.caller != nil {
		return append(c.caller.toolNames(), c.Tools.Names()...)
	}
	return slices.Concat(builtIn, c.Tools.Names())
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
	ops, opsErr := b.opsTools(requests)
	delegate, delegateErr := b.agentTool()
	handoff, handoffErr := b.handoffTool()
	return slices.Concat(files, tools.Set{b.shell.Tool(), requests.Tool(), code.Tool(b.shell)}, b.skillTool(), ops, delegate, handoff, b.Extensions.Tools),
		errors.Join(opsErr, delegateErr, handoffErr)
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

func (b *Toolbox) emit(body event.Body) { b.send(event.Event{Agent: b.Name, Body: body}) }

// send passes an event on, from any goroutine. A server's error may quote a key, so those are masked here.
func (b *Toolbox) send(e event.Event) {
	b.sending.Lock()
	defer b.sending.Unlock()
	switch body := e.Body.(type) {
	case event.Warning:
		e.Body = event.Warning{Message: b.secrets.Hide(body.Message)}
	case event.Retry:
		body.Reason = b.secrets.Hide(body.Reason)
		e.Body = body
	}
	b.tally.note(e)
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
func (b *Toolbox) Judge(call llm.Call) (policy.Judgement, error) {
	call, blocked := b.gate.Screen(call)
	action, err := b.gate.Validate(call)
	if err != nil || blocked != nil {
		return policy.Judgement{Verdict: policy.Deny, Rule: cmp.Or(err, blocked).Error()}, err
	}
	return b.gate.Policy.Judge(call.Name, action), nil
}

// Close ends the processes that the tools started. It may be called again.
func (b *Toolbox) Close() {
	if b.closeOwn(); b.Shared == nil {
		b.shared.Close()
	}
}

// closeOwn leaves what the conversation's next toolbox will need.
func (b *Toolbox) closeOwn() {
	b.shell.Close()
	b.shell.Sandbox.Close()
	b.Knowledge.Close()
	if b.log != nil {
		_ = b.log.Close() // each line has been written already
	}
}

// Runner starts a command of the user's own: in the sandbox, unless that is off or the line is excepted from it.
func (b *Toolbox) Runner(line string) proc.Runner {
	if rules := b.gate.Policy; rules.Sandbox == policy.Off || line != "" && rules.Excepts(line) {
		return proc.Unconfined{}
	}
	return b.shell.Sandbox
}

// Environ is the environment of commands.
func (b *Toolbox) Environ() []string { return slices.Clip(b.shell.Env) }

// Redact masks the secrets in a command's output, and applies the guardrails.
func (b *Toolbox) Redact(output string) (string, error) { return b.gate.Redact("shell", output) }
