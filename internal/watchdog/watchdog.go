// Package watchdog makes a time limit bind work that does not watch its context.
//
// A goroutine cannot be stopped, so work that is stuck is abandoned: whoever waited for it goes on without it.
package watchdog

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/bamboo/bamboo/internal/stack"
)

// These are counted from the time limit. Each leaves room for the one before it to take effect.
const (
	// StopTime is for work to stop. It covers a command that ignores TERM, and has to be killed.
	StopTime = 3 * time.Second
	// WindDownTime is for a run that has stopped to take its last snapshot, tell its hooks and close its servers.
	WindDownTime = 5 * time.Second
	// ExitTime is for the process to print its result.
	ExitTime = 6 * time.Second
)

// Job is work in a goroutine of its own, which can be abandoned.
type Job struct {
	done chan struct{}
	// panicked is what the work panicked with and where, or nil. It is set before done is closed.
	panicked error
}

// Start begins a job.
func Start(work func()) *Job {
	job := &Job{done: make(chan struct{})}
	go func() {
		defer close(job.done)
		defer func() {
			if value := recover(); value != nil {
				job.panicked = fmt.Errorf("%v\n\n%s", value, debug.Stack())
			}
		}()
		stack.Reserve()
		work()
	}()
	return job
}

// Wait reports whether the job ends before the grace has passed since ctx's deadline. Without a deadline it waits
// for as long as that takes. A panic of the job's goes on in the caller.
func (j *Job) Wait(ctx context.Context, grace time.Duration) bool {
	deadline, hasDeadline := ctx.Deadline()
	if !hasDeadline {
		<-j.done
	} else if !closesInTime(j.done, deadline, grace) {
		<-ctx.Done() // Its own timer may be a moment behind, and the caller will ask for its cause.
		return false
	}

	if j.panicked != nil {
		panic(j.panicked)
	}
	return true
}

// Do calls work, which has nothing to wind down, and abandons it at ctx's deadline. The error is then ctx's cause.
func Do[T any](ctx context.Context, work func() (T, error)) (T, error) {
	if _, hasDeadline := ctx.Deadline(); !hasDeadline {
		return work()
	}

	var value T
	var err error
	if !Start(func() { value, err = work() }).Wait(ctx, 0) {
		var none T
		return none, context.Cause(ctx)
	}
	return value, err
}

// Abandoned returns the error with which a stuck run ends. It wraps ctx's cause.
func Abandoned(ctx context.Context) error {
	return fmt.Errorf("%w. What was under way did not stop, and was abandoned", context.Cause(ctx))
}

// closesInTime waits for the deadline and then for the grace, one after the other, so that a process which was
// suspended over its deadline still gets its grace.
func closesInTime(done <-chan struct{}, deadline time.Time, grace time.Duration) bool {
	left := time.Until(deadline)
	if left < 0 {
		return closesWithin(done, grace+left)
	}
	return closesWithin(done, left) || closesWithin(done, grace)
}

func closesWithin(done <-chan struct{}, limit time.Duration) bool {
	timer := time.NewTimer(limit)
	defer timer.Stop()
	select {
	case <-done:
		return true
	case <-timer.C:
	}

	select {
	case <-done: // Both may have been ready.
		return true
	default:
		return false
	}
}
