package shell

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

// symptomBytes is how much of the end of a failed command's output is searched for signs of the sandbox.
const symptomBytes = 20_000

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
	default:
		return tools.Result{Text: e.Output}
	}
}

// job is a process group and its output.
type job struct {
	*proc.Process
	output   *proc.Output
	started  time.Time
	confined bool
}

// Run runs a program to its end, or stops it and its children when ctx ends or the timeout passes.
func (s *Shell) Run(ctx context.Context, program Program, timeout time.Duration) (Exit, error) {
	job, err := s.start(program)
	if err != nil {
		return Exit{}, err
	}

	var exit Exit
	select {
	case <-job.Done():
		exit.Code = job.Wait()
	case <-time.After(timeout):
		exit.Stopped = fmt.Sprintf("timed out after %s and was stopped; raise timeout (at most %.0f) or use background",
			timeout, s.MaxTimeout.Seconds())
	case <-ctx.Done():
		exit.Stopped = "interrupted: " + context.Cause(ctx).Error()
	}
	if exit.Stopped != "" {
		exit.Code = -1
		job.Stop()
	}

	drained := job.output.Drain()
	exit.Output = s.withSandboxNote(job, job.output.Take(), exit.Code)
	s.release(job, drained)
	return exit, nil
}

// start starts a program with no input, and with its output and errors on one pipe.
func (s *Shell) start(program Program) (*job, error) {
	output, pipe, err := proc.NewOutput()
	if err != nil {
		return nil, err
	}
	defer pipe.Close()

	var runner proc.Runner = s.Sandbox
	if program.Unconfined {
		runner = proc.Unconfined{}
	}
	command := proc.Command{Argv: program.Argv, Dir: program.Dir, Env: s.Env}
	process, err := runner.Start(command, proc.Files{nil, pipe, pipe})
	if err != nil {
		output.Close()
		return nil, err
	}
	return &job{
		Process:  process,
		output:   output,
		started:  time.Now(),
		confined: !program.Unconfined,
	}, nil
}

// release lets go of a finished command, unless it left children behind. Those keep their pipe,
// since writing to a closed one would kill them, and are stopped by Close.
func (s *Shell) release(job *job, drained bool) {
	if drained {
		job.output.Close()
	}
	if drained && !job.Alive() {
		return
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.lingering = append(s.lingering, job)
}

// withSandboxNote adds a note to the output of a confined command that the sandbox seems to have stopped.
func (s *Shell) withSandboxNote(job *job, output string, code int) string {
	if !job.confined || code == 0 {
		return output
	}
	restriction := s.Sandbox.LikelyRestriction(text.Tail(output, symptomBytes))
	if restriction == "" {
		return output
	}
	const advice = "if it must run anyway, call shell with unsandboxed, which asks the user"
	return withNote(output, "this may be because "+restriction+"; "+advice)
}

// withNote adds a note in brackets to output, on a line of its own.
func withNote(output, note string) string {
	if output != "" && !strings.HasSuffix(output, "\n") {
		output += "\n"
	}
	return output + "[" + note + "]"
}
