package standin

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/sandbox"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/trace"
)

const (
	// maxRunning is how many programs of one agent may have access at once. Any more wait.
	maxRunning = 32
	// maxNotes is how many different notes a command keeps until they are taken.
	maxNotes = 10
)

// Options is what a broker is made of.
type Options struct {
	Policy *policy.Policy
	// Sandbox is that of all other commands.
	Sandbox sandbox.Spec
	// Env is the environment of all other commands, apart from the StepVariables that a flow's step has added.
	Env           []string
	StepVariables []string
	Limits        proc.Limits
	// OnlyLook refuses every command that is not known to change nothing.
	OnlyLook bool
	Warn     func(string)
}

// Broker starts the commands that have an access, for one agent. It starts nothing until the agent's first command
// does. It is safe for concurrent use, and a nil Broker gives no access.
type Broker struct {
	options  Options
	names    []string
	programs Programs
	// folder has the stand-ins and the socket.
	folder string
	// absent are the paths of an access that did not exist at the start, and that a command could create.
	absent  []string
	running chan struct{}
	serving sync.WaitGroup

	mu sync.Mutex
	// stop is nil unless the stand-ins are being served.
	stop    context.CancelFunc
	callers map[string]*Caller
}

// New returns a broker for the policy's access. Close it when done.
func New(options Options) *Broker {
	b := &Broker{
		options: options,
		folder:  filepath.Join(paths.Real("", paths.Cache()), "access", rand.Text()),
		running: make(chan struct{}, maxRunning),
		callers: map[string]*Caller{},
	}
	for _, access := range options.Policy.Access {
		b.names = append(b.names, access.Programs()...)
		b.absent = append(b.absent, slices.DeleteFunc(slices.Clone(access.Paths), b.cannotBePlanted)...)
	}
	b.programs = findPrograms(b.names, options.Policy.Workspaces)
	return b
}

func (b *Broker) cannotBePlanted(path string) bool {
	_, err := os.Lstat(path)
	return err == nil || !b.options.Sandbox.MayWrite(path)
}

// Folder is where the stand-ins are. Commands must be able to reach its socket, and to change nothing in it.
func (b *Broker) Folder() string { return b.folder }

// Programs are the real ones.
func (b *Broker) Programs() Programs { return b.programs }

// Close ends the programs that are running, and removes the stand-ins. The broker can be used again.
func (b *Broker) Close() {
	if b == nil {
		return
	}
	b.mu.Lock()
	stop := b.stop
	b.stop = nil
	b.mu.Unlock()

	if stop != nil {
		stop()
		b.serving.Wait()
		removeFolders(b.folder)
	}
}

// privateFolder is where the programs that are started from a folder of stand-ins keep their own files. It is among
// bamboo's data, which every sandbox hides.
func privateFolder(standIns string) string {
	return filepath.Join(paths.Real("", paths.Data()), "access", filepath.Base(standIns))
}

func removeFolders(standIns string) {
	_ = os.RemoveAll(privateFolder(standIns))
	_ = os.RemoveAll(standIns)
}

// Call is a line that an agent runs.
type Call struct {
	Line string
	Dir  string
	// Approved is true if a question about the line has been answered with yes, and ByUser if the user has written it.
	// Either holds only for the commands that can be seen in it.
	Approved bool
	ByUser   bool
	// OnlyLook refuses every command that is not known to change nothing.
	OnlyLook bool
	// Span, if the call is traced, is passed on to its programs.
	Span *trace.Span
}

// Caller is a [proc.Runner] whose command finds the stand-ins.
type Caller struct {
	broker *Broker
	runner proc.Runner
	token  string
	notes  text.Notes

	// call is guarded by [Broker.mu].
	call Call
}

// NewCaller makes a place for one call, which another runner starts.
func (b *Broker) NewCaller(call Call, runner proc.Runner) *Caller {
	return &Caller{broker: b, runner: runner, token: rand.Text(), call: call}
}

// Start implements [proc.Runner].
func (c *Caller) Start(command proc.Command, files proc.Files) (*proc.Process, error) {
	if c.broker == nil {
		return c.runner.Start(command, files)
	}
	if err := c.broker.admit(c); err != nil {
		return nil, fmt.Errorf("cannot set up the profile's access in %s: %w", c.broker.folder, err)
	}
	path := c.broker.folder + string(filepath.ListSeparator) + proc.Variable(command.Env, "PATH")
	command.Env = proc.SetVariables(command.Env, "PATH="+path, tokenVariable+"="+c.token)
	return c.runner.Start(command, files)
}

func (b *Broker) admit(caller *Caller) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.callers[caller.token] = caller
	if b.stop != nil {
		return nil
	}

	ctx, stop := context.WithCancel(context.Background())
	if err := b.open(ctx); err != nil {
		stop()
		return err
	}
	b.stop = stop
	return nil
}

// Release ends the call's approval. What the call has left running keeps the access that needs none.
func (c *Caller) Release() {
	if c.broker == nil {
		return
	}
	c.broker.mu.Lock()
	defer c.broker.mu.Unlock()
	c.call = Call{OnlyLook: c.call.OnlyLook, Span: c.call.Span}
}

// TakeNotes returns, for the model, what has become of the call's commands that got no access.
func (c *Caller) TakeNotes() []string {
	return c.notes.Take()
}

func (c *Caller) note(note string) { c.notes.Add(note, maxNotes) }

// callerOf returns nil unless a request has the token of one of this broker's calls.
func (b *Broker) callerOf(asked request) (*Caller, Call) {
	b.mu.Lock()
	defer b.mu.Unlock()
	caller := b.callers[proc.Variable(asked.Env, tokenVariable)]
	if caller == nil {
		return nil, Call{}
	}
	return caller, caller.call
}

// run judges a command, and returns when it has ended.
func (b *Broker) run(ctx context.Context, asked request, files proc.Files) reply {
	const maxShown = 120
	shown := "`" + text.Clip(text.OneLine(strings.Join(asked.Words, " ")), maxShown) + "`"
	refuse := func(code int, reason error) reply {
		return reply{Code: code, Refusal: fmt.Sprintf("bamboo: %s was not run: %v\n", shown, reason)}
	}

	caller, call := b.callerOf(asked)
	if caller == nil || !slices.Contains(b.names, asked.Words[0]) {
		return refuse(codeRefused, fmt.Errorf("it needs the variable %s as bamboo has set it", tokenVariable))
	}
	coverage := b.options.Policy.Cover(asked.Words)
	if err := b.judge(call, asked, coverage); err != nil {
		b.options.Warn(fmt.Sprintf("%s was not run: %v", shown, err))
		return refuse(codeRefused, err)
	}
	if coverage.Access == nil {
		caller.note(shown + " is not among the commands that have access, so it ran like any other")
		return reply{RunHere: true}
	}
	if b.programs.Paths[asked.Words[0]] == "" {
		return refuse(codeNotFound, fmt.Errorf("%s is not on bamboo's own PATH, outside the workspace", asked.Words[0]))
	}

	code, err := b.start(trace.WithSpan(ctx, call.Span), asked, coverage, files)
	if err != nil {
		return refuse(codeRefused, err)
	}
	return reply{Code: code}
}
