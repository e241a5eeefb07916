package cli

import (
	"context"
	"sync"
	"time"
)

// cleanUpAllowance is how a flow with clean-up steps outlasts a signal or the time limit, at which the process would
// otherwise end within seconds.
type cleanUpAllowance struct {
	mu sync.Mutex
	// extra is zero for every other command.
	extra time.Duration
	// aborted ends at a second signal.
	aborted context.Context
	abort   context.CancelCauseFunc
}

func newCleanUpAllowance() *cleanUpAllowance {
	allowance := &cleanUpAllowance{}
	allowance.aborted, allowance.abort = context.WithCancelCause(context.Background())
	return allowance
}

// grant keeps the longest time that has been asked for, since a server has many flows.
func (c *cleanUpAllowance) grant(extra time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.extra = max(c.extra, extra)
}

// extraTime is how much longer than usual the process may take to end.
func (c *cleanUpAllowance) extraTime() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.extra
}
