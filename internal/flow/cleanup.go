package flow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/watchdog"
)

// This file winds a run down that a signal, a budget or a fault has stopped. Only its clean-up steps still run,
// and the handlers of a failure that have started.

const (
	defaultCleanUpTime = time.Minute

	// SignalEcho is for how long after a signal another counts as the same, since wrappers such as npm and timeout
	// deliver each twice. No clean-up step starts in that time, so any signal that comes after one has does count.
	SignalEcho = 250 * time.Millisecond
)

// CleanUpTime is the most that the flow's clean-up steps add to the time that it takes to stop.
func (f *Flow) CleanUpTime() time.Duration {
	if !slices.ContainsFunc(f.steps, (*step).handlesFailure) {
		return 0
	}
	return f.cleanUpTime + watchdog.WindDownTime // One that is cut off has to stop in its turn.
}

// cleanUp is the time in which clean-up steps may run. It outlasts the run's own context.
type cleanUp struct {
	ctx context.Context
	end context.CancelCauseFunc
	// timer is nil until the run has been stopped, and only clean-up steps are left.
	timer *time.Timer
}

// newCleanUp ends early if abort does, which may be nil.
func newCleanUp(run, abort context.Context) *cleanUp {
	c := &cleanUp{}
	c.ctx, c.end = context.WithCancelCause(context.WithoutCancel(run))
	if abort == nil {
		return c
	}
	go func() {
		select {
		case <-abort.Done():
			c.end(context.Cause(abort))
		case <-c.ctx.Done():
		}
	}()
	return c
}

func (c *cleanUp) endAfter(limit time.Duration) {
	c.timer = time.AfterFunc(limit, func() {
		c.end(&event.Stop{
			Reason:  event.ReasonTimeout,
			Message: fmt.Sprintf("stopped after %s of cleaning up; raise the flow's cleanup_timeout", limit),
		})
	})
}

func (c *cleanUp) close() {
	if c.timer != nil {
		c.timer.Stop()
	}
	c.end(nil)
}

// noticeStop begins to wind the run down, if it has to stop and has not yet.
func (r *flowRun) noticeStop(ctx context.Context) {
	if r.stopped != nil {
		return
	}
	r.stopped = r.Budget.Check(ctx)
	if r.stopped == nil {
		return
	}

	isStillToEnd := func(s *step) bool { return r.outlastsStop(s) && !r.hasEnded(s) }
	if !slices.ContainsFunc(r.flow.steps, isStillToEnd) {
		return
	}
	message := fmt.Sprintf("the run has been stopped, and its clean-up steps have %s", r.flow.cleanUpTime)
	if stop, isStop := errors.AsType[*event.Stop](r.stopped); isStop && stop.Reason == event.ReasonSignal {
		message += "; a second signal ends them"
		time.Sleep(SignalEcho)
	}
	r.warn(message)
}

// startCleanUpClock counts from when the other steps have ended. A command that a spent budget does not interrupt
// could otherwise use up all the time.
func (r *flowRun) startCleanUpClock() {
	for s, tasks := range r.running {
		if tasks > 0 && !r.outlastsStop(s) {
			return
		}
	}
	if r.cleanUp.timer == nil {
		r.cleanUp.endAfter(r.flow.cleanUpTime)
	}
}

// outlastsStop reports whether a step has the time for cleaning up. A handler that has started does, since half a
// rollback is worse than none.
func (r *flowRun) outlastsStop(s *step) bool {
	_, hasStarted := r.running[s]
	return s.isCleanUp() || s.handlesFailure() && !s.isApproval() && hasStarted
}

// whyNotStart returns why a task of the step may not start, given the run's context, or nil.
func (r *flowRun) whyNotStart(ctx context.Context, s *step) error {
	if r.outlastsStop(s) {
		return r.whyNoMore(r.cleanUp.ctx, s)
	}
	return r.Budget.Check(ctx)
}

// contextOf returns the context in which a step's tasks run.
func (r *flowRun) contextOf(ctx context.Context, s *step) context.Context {
	if s.handlesFailure() {
		return r.cleanUp.ctx
	}
	return ctx
}

// whyNoMore returns why a step may start no further try, given its context, or nil. A command that cleans up costs
// nothing, and so is not held back by the budget.
func (r *Runner) whyNoMore(ctx context.Context, s *step) error {
	if s.handlesFailure() && s.isCommand() {
		return context.Cause(ctx)
	}
	return r.Budget.Check(ctx)
}

// giveUpPauses ends the paused tasks that a clean-up step waits for. An answer could otherwise set them going after
// the clean-up.
func (r *flowRun) giveUpPauses() {
	for _, s := range r.flow.steps {
		for _, task := range r.tasks[s] {
			if task.isPaused() && r.flow.isCleanedUpAfter(s) {
				r.Pauses.giveUp(task.Name)
				r.progress.Paused--
				r.isCutShort = true
				r.drop(task, notReached())
			}
		}
	}
}

func (f *Flow) isCleanedUpAfter(s *step) bool {
	return slices.ContainsFunc(f.steps, func(other *step) bool { return other.isCleanUp() && other.ancestors[s] })
}
