// Package shell is the tool that runs command lines, in the foreground or as background jobs.
package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/gateway"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/sandbox"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

// MaxCommand is just under Linux's limit for one argument.
const MaxCommand = 128_000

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
	// Sandbox runs every command that is not permitted to do without.
	Sandbox *sandbox.Sandbox
	// Gateway is the sandbox's way to the network.
	Gateway *gateway.Gateway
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
}

// descriptionFormat takes the default timeout in seconds.
const descriptionFormat = "Run a bash command, such as tests, git, mv or chmod; returns stdout and stderr. " +
	"Each call is a fresh shell in the workspace with no input or terminal, stopped after %.0fs by default. " +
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

	if a.Job != 0 {
		return s.prepareJob(a, timeout)
	}
	return s.prepareCommand(a, cmp.Or(timeout, s.Timeout))
}

// prepareJob prepares a call that reads or stops a background job.
func (s *Shell) prepareJob(a args, wait time.Duration) (*tools.Action, error) {
	if a.Command != "" {
		return nil, errors.New("give either command or job, not both")
	}
	run := func(ctx context.Context, permit tools.Permit) (tools.Result, error) {
		if a.Stop {
			return s.stopJob(a.Job)
		}
		return s.readJob(ctx, permit.CallID, a.Job, wait)
	}
	return &tools.Action{MaxOutput: s.MaxOutput, Run: run}, nil
}

// prepareCommand prepares a call that runs a command line.
func (s *Shell) prepareCommand(a args, timeout time.Duration) (*tools.Action, error) {
	if err := checkCommand(a.Command); err != nil {
		return nil, err
	}
	dir := tools.Path{Named: paths.Abs(s.Workspace, a.Cwd), Real: paths.Real(s.Workspace, a.Cwd)}

	preview := func() (string, error) {
		if dir.Real != s.Workspace {
			return "# in " + dir.Real + "\n" + a.Command, nil
		}
		return a.Command, nil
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
		}
		if a.Background {
			return s.runInBackground(ctx, program)
		}
		exit, err := s.Run(ctx, program, timeout)
		return exit.Result(), err
	}
	return &tools.Action{
		Command:   &tools.Command{Line: a.Command, Dir: dir, Unsandboxed: a.Unsandboxed, Background: a.Background},
		MaxOutput: s.MaxOutput,
		Preview:   preview,
		Bindings:  func() []string { return variablesNamedIn(a.Command, s.Env) },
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
