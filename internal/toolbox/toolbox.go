// Package toolbox builds the tools that a configuration offers, puts them behind a gate, and closes them.
package toolbox

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/egress"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/foreign"
	"github.com/bamboo/bamboo/internal/gate"
	"github.com/bamboo/bamboo/internal/guards"
	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/lsp"
	"github.com/bamboo/bamboo/internal/mcp"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/registry"
	"github.com/bamboo/bamboo/internal/rights"
	"github.com/bamboo/bamboo/internal/sandbox"
	"github.com/bamboo/bamboo/internal/secret"
	"github.com/bamboo/bamboo/internal/tools"
	"github.com/bamboo/bamboo/internal/tools/code"
	"github.com/bamboo/bamboo/internal/tools/database"
	"github.com/bamboo/bamboo/internal/tools/file"
	"github.com/bamboo/bamboo/internal/tools/knowledge"
	"github.com/bamboo/bamboo/internal/tools/shell"
	"github.com/bamboo/bamboo/internal/tools/web"
)

// Options is what a toolbox needs besides the configuration.
type Options struct {
	// Session is the conversation's id, and Resumed is true if it was under way before this toolbox.
	Session string
	Resumed bool
	Emit    func(event.Body)
	// Approver is nil if there is nobody to ask.
	Approver gate.Approver
	// Pauses is true if there is nobody, and a question waits for a later process.
	Pauses bool
	// Watched is true if a person has started the conversation, and so may want to open its servers.
	Watched bool
	// Live is true if somebody follows the output of commands as it comes.
	Live bool

	// Within, if set, is a ceiling on the rights that the configuration asks for.
	Within *rights.Rights
	// ForJudge has the gate let calls only look. It also leaves out instruction files, which the agent under
	// judgement could have written.
	ForJudge bool
	// Protect lists further files that the agent may not change unasked.
	Protect []string
	// Caller is set for a sub-agent, which is bound by all of the caller's guards.
	Caller *Toolbox

	// Tools, Hooks and Guardrails are added to the profile's.
	Tools      tools.Set
	Hooks      []hooks.Entry
	Guardrails tools.Guardrails
	// GiveUp, if set, is offered too, unless it would be the only tool.
	GiveUp *tools.Tool
	// Metrics, if set, watches every event.
	Metrics *hooks.Metrics

	// These outlive the toolbox. The first two belong to the run, and the last to the conversation.
	Secrets   *secret.Set
	Servers   *mcp.Pool
	Reminders *Reminders
	// LanguageServers belongs to the run too.
	LanguageServers *lsp.Pool
}

// Toolbox is an agent's tools, behind its gate. Close it when done.
type Toolbox struct {
	Config *config.Config
	Rights *rights.Rights
	// Gate holds the tools on offer, and is the only way to call them.
	Gate *gate.Gate
	// Knowledge is nil unless the profile has it.
	Knowledge *knowledge.Base
	// LanguageServers has no definitions unless the profile asks for some.
	LanguageServers *lsp.Client

	options Options
	// toolNames are those that rules, filters and hooks may use.
	toolNames    []string
	guards       *guards.Guards
	files        *file.Files
	shell        *shell.Shell
	web          *web.Web
	databases    *database.Databases
	registries   *registry.Set
	instructions *foreign.Instructions
	servers      servers
}

// New builds the rights, the guards and the tools. It starts nothing, and its errors are usage errors.
func New(c *config.Config, options Options) (*Toolbox, error) {
	c.AddSecretsTo(options.Secrets)
	b := &Toolbox{Config: c, options: options}
	if err := b.build(); err != nil {
		return nil, event.UsageError{Err: err}
	}
	return b, nil
}

func (b *Toolbox) build() error {
	known := tools.BuiltIn()
	if caller := b.options.Caller; caller != nil {
		known = caller.toolNames
	}
	b.toolNames = slices.Concat(known, b.options.Tools.Names())

	granted, rightsErr := rights.For(b.Config, b.toolNames, b.options.Within)
	configured, serversErr := Servers(b.Config, b.options.Secrets)
	languageServers, languageErr := lsp.Definitions(b.Config.Profile.LSP)
	serversErr = errors.Join(serversErr, languageErr)
	if rightsErr != nil || serversErr != nil { // A profile's faults are reported together.
		return errors.Join(serversErr, rightsErr, guards.CheckGuardrails(b.Config, b.toolNames))
	}
	b.Rights = granted
	b.servers.configured = configured
	for _, warning := range granted.Warnings {
		b.warn(warning)
	}

	var err error
	b.guards, err = b.newGuards()
	if err != nil {
		return err
	}
	b.Rights.Protect(slices.Concat(b.guards.Scripts, b.options.Protect))
	b.Rights.KeepSpillsIn(tools.SpillDir(b.Config.LastingWorkspace()))
	b.Gate = b.newGate()
	b.LanguageServers = b.newLanguageServers(languageServers)
	b.guards.Hooks.Hide = b.Gate.Hide
	if err := b.addTools(); err != nil {
		b.guards.Close()
		return err
	}
	return nil
}

func (b *Toolbox) newGuards() (*guards.Guards, error) {
	options := guards.Options{
		Rights:     b.Rights,
		Secrets:    b.options.Secrets,
		ToolNames:  b.toolNames,
		Tools:      func() tools.Set { return b.Gate.Tools },
		Warn:       b.warn,
		Session:    b.options.Session,
		Resumed:    b.options.Resumed,
		Hooks:      b.options.Hooks,
		Guardrails: b.options.Guardrails,
		Metrics:    b.options.Metrics,
	}
	if caller := b.options.Caller; caller != nil {
		options.Caller = caller.guards
	}
	return guards.New(b.Config, options)
}

func (b *Toolbox) newGate() *gate.Gate {
	questionLock := &sync.Mutex{}
	if caller := b.options.Caller; caller != nil {
		questionLock = caller.Gate.QuestionLock
	}
	return &gate.Gate{
		Hooks:        b.guards.Hooks,
		Guardrails:   b.guards.Guardrails,
		Policy:       b.Rights.Policy,
		Secrets:      b.options.Secrets,
		Finder:       b.newFinder(),
		Resumed:      b.options.Resumed,
		OnlyLook:     b.options.ForJudge,
		Approver:     b.options.Approver,
		QuestionLock: questionLock,
		Remember:     b.remember,
		Parallel:     b.Config.Profile.Limits.ParallelTools,
		MaxOutput:    b.Config.Profile.Tools.MaxOutputBytes,
		SpillDir:     b.Rights.Sandbox.Spills,
		Emit:         b.options.Emit,
		Live:         b.options.Live && b.guards.ScreensByLine(),
	}
}

func (b *Toolbox) newFinder() *secret.Finder {
	return &secret.Finder{
		Secrets: b.options.Secrets,
		Folders: slices.Concat(b.Rights.Policy.Workspaces, b.Config.EarlierWorkspaces()),
		Environ: profile.Assignments(b.Config.Profile.Tools.Shell.Env),
	}
}

func (b *Toolbox) remember(rules []string) {
	if err := b.Rights.Approve(rules); err != nil {
		b.warn("the approval holds for this run only: " + err.Error())
	}
}

// addTools lists every tool in the order in which the model is shown them, and keeps those that the rights offer.
func (b *Toolbox) addTools() error {
	b.instructions = b.newInstructions(b.warnIfLeftOut)
	b.files = b.newFiles()
	b.shell = b.newShell()
	b.web = b.newWeb()
	opsTools, err := b.opsTools()
	if err != nil {
		return err
	}

	all := slices.Concat(
		b.fileTools(),
		tools.Set{b.bringingInstructions(b.shell.Tool()), b.web.Tool(), b.bringingInstructions(code.Tool(b.shell))},
		b.skillTool(),
		opsTools,
		b.options.Tools,
	)
	b.offer(all)
	b.connectPatch()
	b.addGiveUp()

	names := b.Gate.Tools.Names()
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			return fmt.Errorf("two tools have the same name, %s; rename yours, or leave the other out", name)
		}
	}
	return nil
}

// offer gives the gate the tools that the rights offer, and the names of the others.
func (b *Toolbox) offer(set tools.Set) {
	for _, tool := range set {
		if b.Rights.Offers(tool) {
			b.Gate.Tools = append(b.Gate.Tools, tool)
		} else {
			b.Gate.Withheld = append(b.Gate.Withheld, tool.Name)
		}
	}
}

// addGiveUp offers give_up once there is another tool. An agent with none answers in one request, perhaps from
// a model that cannot call tools.
func (b *Toolbox) addGiveUp() {
	tool := b.options.GiveUp
	if tool != nil && len(b.Gate.Tools) > 0 && !b.offersGiveUp() && b.Rights.Offers(*tool) {
		b.Gate.Tools = append(b.Gate.Tools, *tool)
	}
}

func (b *Toolbox) offersGiveUp() bool {
	return b.options.GiveUp != nil && slices.Contains(b.Gate.Tools.Names(), tools.GiveUp)
}

func (b *Toolbox) newFiles() *file.Files {
	return &file.Files{
		Workspace:     b.Config.Workspace,
		MaxOutput:     b.Gate.MaxOutput,
		Charset:       b.Config.Charset(),
		MayList:       func(path tools.Path) bool { return b.Rights.Policy.MayList("file_search", path) },
		Screen:        b.Gate.Redact,
		ScreenAllowed: b.Gate.RedactDeclared,
		AfterChange:   b.feedback,
		Runner:        b.Runner,
		Instructions:  b.instructionsFor,
	}
}

func (b *Toolbox) newShell() *shell.Shell {
	settings := b.Config.Profile.Tools.Shell
	broker := b.newBroker()
	box := sandbox.New(b.Rights.Sandbox)
	return &shell.Shell{
		Workspace:     b.Config.Workspace,
		Env:           shell.Environ(b.options.Secrets.Environ(), profile.Assignments(settings.Env)),
		MaxOutput:     settings.MaxOutputBytes,
		Timeout:       time.Duration(min(settings.Timeout, settings.MaxTimeout)),
		MaxTimeout:    time.Duration(settings.MaxTimeout),
		Limits:        b.Rights.CommandLimits,
		Hide:          b.Gate.Hide,
		Sandbox:       box,
		Gateway:       b.newGateway(box),
		Broker:        broker,
		MissedRights:  b.Rights.Policy.MissedRights,
		PersonPresent: (b.options.Approver != nil || b.options.Pauses) && b.Rights.Mode() != policy.ReadOnly,
		Emit:          b.options.Emit,
	}
}

func (b *Toolbox) newWeb() *web.Web {
	settings := b.Config.Profile.Tools.HTTP
	endpoints := map[string]web.Endpoint{}
	for name, endpoint := range settings.Endpoints {
		endpoints[name] = web.Endpoint{
			URL:      string(endpoint.URL),
			Methods:  endpoint.Methods,
			Headers:  profile.Reveal(endpoint.Headers),
			Required: endpoint.Required,
		}
	}
	return &web.Web{
		Endpoints:  endpoints,
		Network:    egress.SystemNetwork(),
		OwnServers: b.shell,
		Timeout:    time.Duration(settings.Timeout),
		MaxBytes:   settings.MaxResponseBytes,
	}
}

// FitOutputTo sizes a result for a model's window. A token is about four bytes, so one result takes a quarter at most.
func (b *Toolbox) FitOutputTo(contextWindow int) {
	b.Gate.MaxOutput = b.Config.Profile.Tools.MaxOutputBytes
	b.LimitOutput(contextWindow)
}

// LimitOutput lowers the size of a result, in bytes.
func (b *Toolbox) LimitOutput(limit int) {
	b.Gate.MaxOutput = min(b.Gate.MaxOutput, limit)
	b.files.MaxOutput = b.Gate.MaxOutput
}

// Restart leaves the tools as a new process would find them: with no background job, and no file read.
func (b *Toolbox) Restart() {
	b.files.Forget()
	b.shell.Close()
}

// FilesRead returns the SHA-256 of each file as the agent knows it, by path.
func (b *Toolbox) FilesRead() map[string]string { return b.files.Known() }

// RestoreFilesRead takes up what [Toolbox.FilesRead] has returned. A file with an empty sum is no longer known.
func (b *Toolbox) RestoreFilesRead(known map[string]string) { b.files.Restore(known) }

// CheckHookScripts returns an error if the script of any hook has changed since the run began.
func (b *Toolbox) CheckHookScripts() error { return b.guards.CheckScripts() }

// HasJobs reports whether any command has outlived its call.
func (b *Toolbox) HasJobs() bool { return b.shell.HasJobs() }

// Close ends the processes that the tools started. It may be called again.
func (b *Toolbox) Close() {
	b.shell.Close()
	b.shell.Broker.Close()
	b.shell.Gateway.Close()
	b.registries.Close()
	b.shell.Sandbox.Close()
	b.shell.ReportSettled()
	b.Knowledge.Close()
	b.servers.release()
	b.LanguageServers.Close()
	b.guards.Close()
}

func (b *Toolbox) warn(message string) {
	b.options.Emit(event.Warning{Message: message})
}
