package cli

import (
	"context"
	"sync/atomic"
	"time"
)

// cleanUpAllowance is how a flow with clean-up steps outlasts a signal or the time limit, at which the process would
// otherwise end within seconds.
type cleanUpAllowance struct {
	// nanoseconds is zero for every other command.
	nanoseconds atomic.Int64
	// aborted ends at a second signal.
	aborted context.Context
	abort   context.CancelCauseFunc
}

func newCleanUpAllowance() *cleanUpAllowance {
	allowance := &cleanUpAllowance{}
	allowance.aborted, allowance.abort = context.WithCancelCause(context.Background())
	return allowance
}

func (c *cleanUpAllowance) grant(extra time.Duration) { c.nanoseconds.Store(int64(extra)) }

// extraTime is how much longer than usual the process may take to end.
func (c *cleanUpAllowance) extraTime() time.Duration { return time.Duration(c.nanoseconds.Load()) }
