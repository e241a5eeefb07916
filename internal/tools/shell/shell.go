// Package shell is the tool that runs command lines, in the foreground or as background jobs.
package shell

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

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
	Workspace           string
	Env                 []string
	Timeout, MaxTimeout time.Duration
	MaxOutput           int
	// Sandbox runs every command that is not permitted to do without.
	Sandbox *sandbox.Sandbox

	mu   sync.Mutex
	jobs []*job // the background jobs; the number of a job is its index plus one
	left []*job // finished commands whose children live on
}

type args struct {
	Command     string  `json:"command,omitempty"`
	Cwd         string  `json:"cwd,omitempty"`
	Timeout     float64 `json:"timeout,omitempty" jsonschema:"Seconds; with job, how long to wait for it to end"`
	Background  bool    `json:"background,omitempty" jsonschema:"Return at once with a job id; for servers and watchers"`
	Unsandboxed bool    `json:"unsandboxed,omitempty" jsonschema:"Ask the user to run it outside the sandbox; only after the sandbox made it fail"`
	Job         int     `json:"job,omitempty" jsonschema:"Read this job's new output instead of running a command"`
	Stop        bool    `json:"stop,omitempty" jsonschema:"End the job"`
}

// Tool returns the shell tool.
func (s *Shell) Tool() tools.Tool {
	description := fmt.Sprintf("Run a bash command, such as tests, git, mv or chmod; returns stdout and stderr. Each call is a fresh shell in the workspace "+
		"with no input or terminal, stopped after %.0fs by default. Processes end with this run unless started with setsid. "+
		"It is usually sandboxed: no network, and writes only to the workspace and $TMPDIR. For reading, searching and editing, use the file tools.", s.Timeout.Seconds())
	return tools.Typed("shell", description, s.prepare)
}

func (s *Shell) prepare(a args) (*tools.Action, error) {
	action := &tools.Action{MaxOutput: s.MaxOutput}
	timeout := time.Duration(min(a.Timeout, s.MaxTimeout.Seconds()) * float64(time.Second))
	switch {
	case a.Timeout < 0:
		return nil, errors.New("timeout must be a positive number of seconds")
	case a.Job != 0 && a.Command != "":
		return nil, errors.New("give either command or job, not both")
	case a.Job != 0:
		action.Run = func(ctx context.Context, _ tools.Permit) (tools.Result, error) {
			return s.visit(ctx, a.Job, a.Stop, timeout)
		}
		return action, nil
	case strings.TrimSpace(a.Command) == "":
		return nil, errors.New("command is required, or job to read a background job")
	case len(a.Command) > MaxCommand:
		return nil, fmt.Errorf("the command is over the limit of %s; put it in a file and run that", text.Size(MaxCommand))
	case strings.Contains(a.Command, "\x00"):
		return nil, errors.New(`the command holds a NUL byte; write it as $'\0' or with printf`)
	case timeout == 0:
		timeout = s.Timeout
	}
	dir := tools.Path{Named: paths.Abs(s.Workspace, a.Cwd), Real: paths.Real(s.Workspace, a.Cwd)}
	action.Command = &tools.Command{Line: a.Command, Dir: dir, Unsandboxed: a.Unsandboxed}
	action.Preview = func() (string, error) {
		if dir.Real != s.Workspace {
			return "# in " + dir.Real + "\n" + a.Command, nil
		}
		return a.Command, nil
	}
	action.Run = func(ctx context.Context, permit tools.Permit) (tools.Result, error) {
		if info, err := os.Stat(dir.Real); err != nil || !info.IsDir() {
			return tools.Result{}, fmt.Errorf("cwd %s is not a folder; leave cwd out to run in the workspace", dir.Named)
		}
		program := Program{proc.Shell(a.Command), dir.Real, permit.Unconfined}
		if a.Background {
			return s.background(ctx, program)
		}
		exit, err := s.Run(ctx, program, timeout)
		return exit.Result(), err
	}
	return action, nil
}

// Program is something to run, and where.
type Program struct {
	Argv       []string
	Dir        string
	Unconfined bool
}

// Exit is how a command ended.
type Exit struct {
	Output string
	Code   int
	// Stopped says why the command was ended, if it did not end by itself.
	Stopped string
}

// OK reports whether the command succeeded.
func (e Exit) OK() bool { return e.Code == 0 && e.Stopped == "" }

// Result presents the exit to a model, with any failure on the last line.
func (e Exit) Result() tools.Result {
	switch {
	case e.Stopped != "":
		return tools.Result{Text: withNote(e.Output, e.Stopped), IsError: true}
	case e.Code != 0:
		return tools.Result{Text: withNote(e.Output, fmt.Sprintf("exit code %d", e.Code)), IsError: true}
	}
	return tools.Result{Text: e.Output}
}

func withNote(output, note string) string {
	if output != "" && !strings.HasSuffix(output, "\n") {
		output += "\n"
	}
	return output + "[" + note + "]"
}

// Run runs a program to its end, or stops it and its children when ctx ends or the timeout passes.
func (s *Shell) Run(ctx context.Context, program Program, timeout time.Duration) (Exit, error) {
	j, err := s.start(program)
	if err != nil {
		return Exit{}, err
	}
	var exit Exit
	select {
	case <-j.Done():
		exit.Code = j.Wait()
	case <-time.After(timeout):
		exit.Stopped = fmt.Sprintf("timed out after %s and was stopped; raise timeout (at most %.0f) or use background", timeout, s.MaxTimeout.Seconds())
	case <-ctx.Done():
		exit.Stopped = "interrupted: " + context.Cause(ctx).Error()
	}
	if exit.Stopped != "" {
		exit.Code = -1
		j.Stop()
	}
	drained := j.output.Drain()
	exit.Output = s.explain(j, j.output.Take(), exit.Code)
	s.retire(j, drained)
	return exit, nil
}

// explain adds a note to the output of a confined command that the sandbox seems to have stopped.
func (s *Shell) explain(j *job, output string, code int) string {
	if !j.confined || code == 0 {
		return output
	}
	if why := s.Sandbox.Explain(text.Tail(output, 20_000)); why != "" {
		return withNote(output, "this may be because "+why+"; if it must run anyway, call shell with unsandboxed, which asks the user")
	}
	return output
}

// quiet keeps programs from waiting for a person.
var quiet = []string{
	"TERM=dumb", "NO_COLOR=1", "PAGER=cat", "GIT_PAGER=cat", "MANPAGER=cat", "SYSTEMD_PAGER=",
	"EDITOR=false", "VISUAL=false", "GIT_EDITOR=false", "GIT_SEQUENCE_EDITOR=false", "GIT_MERGE_AUTOEDIT=no",
	"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "DEBIAN_FRONTEND=noninteractive",
}

// Environ builds the environment of commands: base, made non-interactive, then extra.
func Environ(base, extra []string) []string {
	seen := map[string]bool{"PWD": true}
	var env []string
	for _, entry := range slices.Backward(slices.Concat(base, quiet, extra)) {
		if name, _, _ := strings.Cut(entry, "="); !seen[name] {
			seen[name] = true
			env = append(env, entry)
		}
	}
	slices.Reverse(env)
	return env
}
