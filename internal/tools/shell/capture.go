package shell

import (
	"context"
	"time"

	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/sandbox"
)

// Capture runs a command, in the sandbox or not, and keeps its two outputs apart. Nobody is asked about the hosts
// that it reaches for.
func (s *Shell) Capture(
	ctx context.Context, command proc.Command, confine bool, limit time.Duration,
) (proc.Captured, Hindrance, error) {
	if !confine {
		captured, err := proc.CaptureIn(ctx, s.limited(proc.Unconfined{}), command, nil, limit)
		return captured, Hindrance{}, err
	}

	confined := s.Gateway.NewUnattendedCommand()
	defer confined.Release()

	captured, err := proc.CaptureIn(ctx, s.limited(confined), command, nil, limit)
	hindrance, _ := s.review(confined, sandbox.Trace{
		Dir:    command.Dir,
		Output: captured.Stderr,
		Failed: err != nil || captured.Code != 0,
	})
	return captured, hindrance, err
}
