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
	"github.com/bamboo/bamboo/internal/screen"
	"github.com/bamboo/bamboo/internal/standin"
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
	// Show, if set, is given the output as it comes.
	Show func(string)
	// These bear on the commands in it that have an access. See [standin.Call].
	Approved bool
	ByUser   bool
	Planning bool

	// input is all of a foreground command's standard input. A job's is left open instead.
	input     string
	openInput bool
	terminal  bool
	// command is what the policy was told of a job, and is told again with each input.
	command *tools.Command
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
	// keyboard is nil if it has no input.
	keyboard *keyboard
	terminal bool
	command  *tools.Command
	// greeting is what the call that started it returned, until a later call has waited or typed.
	greeting string
	// modelKnowsEnd is set once the model has been told that it has ended.
	modelKnowsEnd atomic.Bool
	// modelKnowsOpenInput is set once the model has been told that it may be waiting for input.
	modelKnowsOpenInput atomic.Bool
	// confined is nil for a job that runs outside the sandbox.
	confined *gateway.Command
	caller   *standin.Caller
	// stopped is closed once [Shell.Close] has stopped it.
	stopped chan struct{}
	// These are set once each has been told that the job exceeded a limit.
	modelKnowsExcess atomic.Bool
	userKnowsExcess  atomic.Bool
}

// Run runs a program to its end, or stops it and its children when ctx ends or the timeout passes.
func (s *Shell) Run(ctx context.Context, program Program, timeout time.Duration) (Exit, error) {
	s.foreground.Add(1)
	job, err := s.start(ctx, program)
	if err != nil {
		s.foreground.Add(-1)
		return Exit{}, err
	}

	if program.input != "" {
		defer job.keyboard.close()
		_ = job.keyboard.send(strings.TrimSuffix(program.input, ctrlD) + ctrlD) // A new pipe refuses nothing.
	}

	if program.Show != nil {
		stopShowing := job.output.Watch(program.Show, true)
		defer stopShowing()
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

func (j *job) leaveGateway() {
	j.caller.Release()
	if j.confined != nil {
		j.confined.Release()
	}
}

// takeOutput returns a job's new output, followed by notes on what the sandbox and the limits have had to do with it.
func (s *Shell) takeOutput(job *job, failed bool) (string, Hindrance) {
	output := job.output.TakeAs(s.renderer(job), !job.Exited())
	var hindrance Hindrance
	var notes []string
	if job.confined != nil {
		trace := sandbox.Trace{Line: job.line, Dir: job.dir, Output: output, Failed: failed}
		hindrance, notes = s.review(job.confined, trace)
		hadTrouble := failed || len(hindrance.Causes()) > 0
		notes = slices.Concat(job.caller.TakeNotes(), s.missedRights(job.line, hadTrouble), notes)
		if job.Alive() || slices.ContainsFunc(s.survivors(), isAlive) {
			notes = append(notes, s.serverNotes()...)
		}
	}
	for _, note := range append(notes, s.excessNotes(job)...) {
		output = withNote(output, note)
	}
	return output, hindrance
}

// renderer returns what turns a job's output into the text that a terminal would show. Secrets are masked before that
// as well as after it, since one that has been partly drawn over could no longer be found.
func (s *Shell) renderer(job *job) func(string) string {
	return func(output string) string {
		if s.Hide != nil && !screen.IsPlain(output) {
			output = s.Hide(output)
		}
		if job.terminal {
			return screen.RenderTerminal(output)
		}
		return screen.Render(output)
	}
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
