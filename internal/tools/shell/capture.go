package shell

import (
	"context"
	"time"

	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/sandbox"
	"github.com/bamboo/bamboo/internal/standin"
	"github.com/bamboo/bamboo/internal/trace"
)

// Capture runs a line of the user's, which is the command's last argument, in the sandbox or not. It keeps the two
// outputs apart. Nobody is asked about the hosts that it reaches for.
func (s *Shell) Capture(
	ctx context.Context, command proc.Command, confine bool, limit time.Duration,
) (proc.Captured, Hindrance, error) {
	line := command.Argv[len(command.Argv)-1]
	command.Env = trace.Environ(ctx, command.Env)
	call := standin.Call{Line: line, Dir: command.Dir, ByUser: true, Span: trace.SpanOf(ctx)}
	run := func(runner proc.Runner) (proc.Captured, error) {
		caller := s.Broker.NewCaller(call, runner)
		defer caller.Release()
		captured, err := proc.CaptureIn(ctx, s.limited(caller), command, nil, limit)
		if confine {
			for _, note := range caller.TakeNotes() {
				s.warnOnce(note)
			}
		}
		return captured, err
	}
	if !confine {
		captured, err := run(proc.Unconfined{})
		return captured, Hindrance{}, err
	}

	confined := s.Gateway.NewUnattendedCommand()
	defer confined.Release()

	captured, err := run(confined)
	s.missedRights(line, err != nil || captured.Code != 0 || captured.Stderr != "")
	hindrance, _ := s.review(confined, sandbox.Trace{
		Dir:    command.Dir,
		Output: captured.Stderr,
		Failed: err != nil || captured.Code != 0,
	})
	return captured, hindrance, err
}
