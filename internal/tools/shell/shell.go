// Package shell is the tool that runs command lines, in the foreground or as background jobs.
package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/gateway"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/sandbox"
	"github.com/bamboo/bamboo/internal/standin"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

// MaxCommand is just under Linux's limit for one argument.
const MaxCommand = 128_000

// maxPattern is the longest that until may be.
const maxPattern = 1000

// Shell runs the commands of one agent. Close it to end those still running.
type Shell struct {
	Workspace string
	Env       []string
	// Timeout is how long a command may run by default, and MaxTimeout is the most that a call may ask for.
	Timeout    time.Duration
	MaxTimeout time.Duration
	MaxOutput  int
	// Limits binds each command, confined or not.
	Limits proc.Limits
	// Hide, if set, masks secrets.
	Hide func(string) string
	// Sandbox runs every command that is not permitted to do without.
	Sandbox *sandbox.Sandbox
	// Gateway is the sandbox's way to the network.
	Gateway *gateway.Gateway
	// Broker starts the commands that have an access. It is nil if none has.
	Broker *standin.Broker
	// MissedRights, if set, says why a confined line has had fewer rights than the user may expect.
	MissedRights func(line string) string
	// PersonPresent is true if a person can be asked to let a command out of the sandbox.
	PersonPresent bool
	Emit          func(event.Body)

	// foreground counts the commands that calls are waiting for.
	foreground atomic.Int32
	watching   sync.WaitGroup
	// warnings holds those that the user has been given.
	warnings sync.Map

	mu        sync.Mutex
	jobs      []*job // the background jobs; the number of a job is its index plus one
	lingering []*job // finished commands whose children live on
}

//nolint:lll // A struct tag cannot be broken over lines.
type args struct {
	Command     string  `json:"command,omitempty"`
	Cwd         string  `json:"cwd,omitempty"`
	Timeout     float64 `json:"timeout,omitempty" jsonschema:"Seconds; with job, how long to wait for it to end"`
	Background  bool    `json:"background,omitempty" jsonschema:"Return at once with a job id; for servers and watchers"`
	Unsandboxed bool    `json:"unsandboxed,omitempty" jsonschema:"Ask the user to run it outside the sandbox; only after the sandbox made it fail"`
	Job         int     `json:"job,omitempty" jsonschema:"Read this job's new output instead of running a command"`
	Stop        bool    `json:"stop,omitempty" jsonschema:"End the job"`
	Input       string  `json:"input,omitempty" jsonschema:"Text for the stdin of the command or job; end lines with \\n. \\u0003 is Ctrl-C, \\u0004 Ctrl-D"`
	TTY         bool    `json:"tty,omitempty" jsonschema:"Run as a job on a terminal, for prompts and REPLs"`
	Until       string  `json:"until,omitempty" jsonschema:"Regex to wait for in the job's output"`
}

// descriptionFormat takes the default timeout in seconds.
const descriptionFormat = "Run a bash command, such as tests, git, mv or chmod; returns stdout and stderr. " +
	"Each call is a fresh shell in the workspace, stopped after %.0fs by default. " +
	"Processes end with this run unless started with setsid. " +
	"For reading, searching and editing, use the file tools."

// Tool returns the shell tool.
func (s *Shell) Tool() tools.Tool {
	return tools.Typed("shell", fmt.Sprintf(descriptionFormat, s.Timeout.Seconds()), s.prepare)
}

func (s *Shell) prepare(a args) (*tools.Action, error) {
	if a.Timeout < 0 {
		return nil, errors.New("timeout must be a positive number of seconds")
	}
	seconds := min(a.Timeout, s.MaxTimeout.Seconds())
	timeout := time.Duration(seconds * float64(time.Second))

	until, err := compileUntil(a.Until)
	if err != nil {
		return nil, err
	}
	if len(a.Input) > MaxCommand {
		return nil, fmt.Errorf("the input is over the limit of %s; put it in a file", text.Size(MaxCommand))
	}

	w := s.waitFor(a, until, timeout)
	if a.Job != 0 {
		return s.prepareJob(a, w)
	}
	return s.prepareCommand(a, cmp.Or(timeout, s.Timeout), w)
}

// compileUntil returns nil if there is no pattern. In one, ^ and $ match at the ends of each line.
func compileUntil(pattern string) (*regexp.Regexp, error) {
	if pattern == "" {
		return nil, nil
	}
	if len(pattern) > maxPattern {
		return nil, fmt.Errorf("until is over the limit of %d bytes; wait for a short part of the output", maxPattern)
	}
	if _, err := regexp.Compile(pattern); err != nil {
		return nil, fmt.Errorf("until is not an RE2 expression (%w); put a backslash before a literal ( [ ? or *", err)
	}
	return regexp.Compile("(?m)" + pattern)
}

// prepareJob prepares a call that reads, types into or stops a background job.
func (s *Shell) prepareJob(a args, w wait) (*tools.Action, error) {
	if a.Command != "" {
		return nil, errors.New("give either command or job, not both; to type into a job, give job and input")
	}
	if a.Stop && (a.Input != "" || a.Until != "") {
		return nil, errors.New("stop ends the job at once; give input or until in a call before it")
	}
	run := func(ctx context.Context, permit tools.Permit) (tools.Result, error) {
		if a.Stop && permit.Planning {
			return tools.Result{}, errors.New("not stopped: you are still planning, and may only look")
		}
		if a.Stop {
			return s.stopJob(a.Job)
		}
		return s.visitJob(ctx, permit.CallID, a.Job, a.Input, w)
	}
	action := &tools.Action{Job: a.Job, MaxOutput: s.MaxOutput, Run: run}
	if a.Input == "" {
		return action, nil
	}

	typed := func() tools.Input { return s.inputFor(a.Job, a.Input) }
	action.Command = &tools.Command{Line: a.Input, Dir: typed().Job.Dir, Background: true, Input: typed}
	action.Bindings = func() []string { return append(variablesNamedIn(a.Input, s.Env), typed().Job.Line) }
	action.Preview = func() (string, error) {
		job, err := s.findJob(a.Job)
		if err != nil {
			return "", err
		}
		earlier := strings.Join(job.keyboard.earlier(), "")
		startOfLine := earlier[strings.LastIndexByte(earlier, '\n')+1:]
		return fmt.Sprintf("# typed into job %d, %s\n%s", a.Job, job.name(), startOfLine+a.Input), nil
	}
	return action, nil
}

// inputFor describes input for the policy. A job that does not exist counts as an empty line, and the call then fails.
func (s *Shell) inputFor(id int, typed string) tools.Input {
	job, err := s.findJob(id)
	if err != nil {
		return tools.Input{Text: typed, Job: &tools.Command{Dir: tools.Path{Named: s.Workspace, Real: s.Workspace}}}
	}
	return tools.Input{Text: typed, Job: job.command, Earlier: job.keyboard.earlier(), Terminal: job.terminal}
}

// prepareCommand prepares a call that runs a command line. The timeout is for the foreground, and the wait for a job.
func (s *Shell) prepareCommand(a args, timeout time.Duration, w wait) (*tools.Action, error) {
	if err := checkCommand(a.Command); err != nil {
		return nil, err
	}
	dir := tools.Path{Named: paths.Abs(s.Workspace, a.Cwd), Real: paths.Real(s.Workspace, a.Cwd)}

	if a.TTY {
		if err := checkTerminalLines(a.Input); err != nil {
			return nil, err
		}
	}
	isJob := a.Background || a.TTY || a.Until != ""
	command := &tools.Command{Line: a.Command, Dir: dir, Unsandboxed: a.Unsandboxed, Background: isJob}
	if isJob || a.Input != "" {
		command.Input = func() tools.Input { return tools.Input{Text: a.Input, Terminal: a.TTY} }
	}

	preview := func() (string, error) {
		shown := a.Command
		if a.Input != "" {
			shown += "\n# with the input\n" + a.Input
		}
		if dir.Real != s.Workspace {
			shown = "# in " + dir.Real + "\n" + shown
		}
		return shown, nil
	}
	run := func(ctx context.Context, permit tools.Permit) (tools.Result, error) {
		if info, err := os.Stat(dir.Real); err != nil || !info.IsDir() {
			err := fmt.Errorf("cwd %s is not a folder; leave cwd out to run in the workspace", dir.Named)
			return tools.Result{}, err
		}
		program := Program{
			Line:       a.Command,
			Argv:       proc.Shell(a.Command),
			Dir:        dir.Real,
			Unconfined: permit.Unconfined,
			CallID:     permit.CallID,
			Show:       permit.Show,
			Approved:   permit.Approved,
			Planning:   permit.Planning,
			terminal:   a.TTY,
			command:    command,
		}
		if isJob {
			return s.runAsJob(ctx, program, a.Input, w)
		}
		program.input = a.Input
		exit, err := s.Run(ctx, program, timeout)
		return exit.Result(), err
	}
	return &tools.Action{
		Command:   command,
		MaxOutput: s.MaxOutput,
		Preview:   preview,
		Bindings:  func() []string { return variablesNamedIn(a.Command+"\n"+a.Input, s.Env) },
		Run:       run,
	}, nil
}

func checkCommand(line string) error {
	switch {
	case strings.TrimSpace(line) == "":
		return errors.New("command is required, or job to read a background job")
	case len(line) > MaxCommand:
		return fmt.Errorf("the command is over the limit of %s; put it in a file and run that", text.Size(MaxCommand))
	case strings.Contains(line, "\x00"):
		return errors.New(`the command holds a NUL byte; write it as $'\0' or with printf`)
	default:
		return nil
	}
}
