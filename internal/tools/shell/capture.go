package shell

import (
	"context"
	"time"

	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/sandbox"
)

// CaptureConfined runs a command in the sandbox as [proc.Capture] would outside. No call waits for it, so nobody
// is asked about the hosts that it reaches for.
func (s *Shell) CaptureConfined(
	ctx context.Context, command proc.Command, limit time.Duration,
) (proc.Captured, Hindrance, error) {
	confined := s.Gateway.NewUnattendedCommand()
	defer confined.Release()

	captured, err := proc.CaptureIn(ctx, confined, command, nil, limit)
	hindrance, _ := s.review(confined, sandbox.Trace{
		Dir:    command.Dir,
		Output: captured.Stderr,
		Failed: err != nil || captured.Code != 0,
	})
	return captured, hindrance, err
}
