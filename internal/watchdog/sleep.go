package watchdog

import (
	"context"
	"time"
)

// Sleep waits for a length of time. If ctx ends first, it returns ctx's cause.
func Sleep(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
