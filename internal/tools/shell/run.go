package shell

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/bamboo/bamboo/internal/gateway"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/sandbox"
	"github.com/bamboo/bamboo/internal/tools"
)

// Program is something to run, and where.
type Program struct {
	// Line is the program as a person is shown it.
	Line       string
	Argv       []string
	Dir        string
	Unconfined bool
	// CallID is the call on whose behalf a person is asked about a host.
	CallID string
}

// Exit is how a command ended.
type Exit struct {
	Output string
	Code   int
	// Stopped says why the command was ended, if it did not end by itself.
	Stopped string
	// Hindrance is what the sandbox kept it from doing. Output ends with notes that say so.
	Hindrance Hindrance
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

// job is a command and its output.
type job struct {
	*proc.Process
	output  *proc.Output
	line    string
	dir     string
	started time.Time
	// confined is nil for a job that runs outside the sandbox.
	confined *gateway.Command
	// stopped is closed once [Shell.Close] has stopped it.
	stopped chan struct{}
	// These are set once each has been told that the job exceeded a limit.
	modelKnowsExcess atomic.Bool
	userKnowsExcess  atomic.Bool
}

// Run runs a program to its end, or stops it and its children when ctx ends or the timeout passes.
func (s *Shell) Run(ctx context.Context, program Program, timeout time.Duration) (Exit, error) {
	s.foreground.Add(1)
	job, err := s.start(program)
	if err != nil {
		s.foreground.Add(-1)
		return Exit{}, err
	}

	var exit Exit
	s.await(ctx, program.CallID, job, timeout, nil)
	switch {
	case job.Exited():
		exit.Code = job.Wait()
	case ctx.Err() != nil:
		exit.Stopped = "interrupted: " + context.Cause(ctx).Error()
	default:
		exit.Stopped = fmt.Sprintf("timed out after %s and was stopped; raise timeout (at most %.0f) or use background",
			timeout, s.MaxTimeout.Seconds())
	}
	if exit.Stopped != "" {
		exit.Code = -1
		job.Stop()
	}
	s.foreground.Add(-1)

	drained := job.output.Drain()
	exit.Output, exit.Hindrance = s.takeOutput(job, !exit.OK())
	s.release(job, drained)
	return exit, nil
}

// await returns when the job has exited, ctx has ended, the limit has passed, or wake, which may be nil, is ready.
// Meanwhile it asks about the hosts that commands reach for. The time that a person takes does not count.
func (s *Shell) await(ctx context.Context, callID string, job *job, limit time.Duration, wake <-chan struct{}) {
	for {
		started := time.Now()
		select {
		case question := <-s.Gateway.Questions():
			limit -= time.Since(started)
			question.Put(ctx, callID)
			continue
		case <-job.Done():
		case <-ctx.Done():
		case <-time.After(limit):
		case <-wake:
		}
		return
	}
}

// start starts a program with no input, and with its output and errors on one pipe.
func (s *Shell) start(program Program) (*job, error) {
	output, pipe, err := proc.NewOutput()
	if err != nil {
		return nil, err
	}
	defer pipe.Close()

	started := &job{
		output:  output,
		line:    program.Line,
		dir:     program.Dir,
		started: time.Now(),
		stopped: make(chan struct{}),
	}
	var runner proc.Runner = proc.Unconfined{}
	if !program.Unconfined {
		started.confined = s.Gateway.NewCommand(program.Line)
		runner = started.confined
	}
	command := proc.Command{Argv: program.Argv, Dir: program.Dir, Env: s.Env}
	started.Process, err = s.limited(runner).Start(command, proc.Files{nil, pipe, pipe})
	if err != nil {
		started.leaveGateway()
		output.Close()
		return nil, err
	}
	return started, nil
}

func (j *job) leaveGateway() {
	if j.confined != nil {
		j.confined.Release()
	}
}

// takeOutput returns a job's new output, followed by notes on what the sandbox and the limits have had to do with it.
func (s *Shell) takeOutput(job *job, failed bool) (string, Hindrance) {
	output := job.output.Take()
	var hindrance Hindrance
	var notes []string
	if job.confined != nil {
		trace := sandbox.Trace{Line: job.line, Dir: job.dir, Output: output, Failed: failed}
		hindrance, notes = s.review(job.confined, trace)
		if job.Alive() || slices.ContainsFunc(s.survivors(), isAlive) {
			notes = append(notes, s.serverNotes()...)
		}
	}
	for _, note := range append(notes, s.excessNotes(job)...) {
		output = withNote(output, note)
	}
	return output, hindrance
}

func isAlive(job *job) bool { return job.Alive() }

// release lets go of a finished command, unless it left children behind. Those keep their pipe,
// since writing to a closed one would kill them, and are stopped by Close.
func (s *Shell) release(job *job, drained bool) {
	job.leaveGateway()
	if drained {
		job.output.Close()
	}
	if drained && !job.Alive() {
		return
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.lingering = append(s.lingering, job)
	s.watchServers(job)
}

// withNote adds a note in brackets to output, on a line of its own.
func withNote(output, note string) string {
	if output != "" && !strings.HasSuffix(output, "\n") {
		output += "\n"
	}
	return output + "[" + note + "]"
}
