package flow

import (
	"context"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/watchdog"
)

// Without a retry_delay, the pause before another try doubles each time, from the first of these up to the second.
const (
	firstRetryPause   = 250 * time.Millisecond
	longestRetryPause = 30 * time.Second
)

// failedTry is a try that another will follow.
type failedTry struct {
	task    *stepTask
	outcome Outcome
	// number counts from 1.
	number int
	pause  time.Duration
}

// doWithRetries does a task, and again after a pause for as long as it fails and has retries left. It tells of each
// such try on the channel.
func (r *Runner) doWithRetries(ctx context.Context, task *stepTask, failedTries chan<- failedTry) Outcome {
	if task.step.isApproval() {
		return r.doApproval(ctx, task.Task)
	}
	if task.paused != nil {
		task.retried = task.paused.mark.Retried
	}
	for ; ; task.retried++ {
		outcome := r.Engine.Do(ctx, task.Task)
		if outcome.OK() || outcome.Paused() || task.retried >= task.step.Retries {
			return outcome
		}
		if !task.hasStalled(outcome) {
			task.paused = nil // Another try begins afresh.
		}
		wouldFailAgain := outcome.ExitCode == event.ExitUsage || r.whyNoMore(ctx, task.step) != nil
		if wouldFailAgain {
			return outcome
		}

		pause := task.step.pauseAfter(task.retried)
		failedTries <- failedTry{task: task, outcome: outcome, number: task.retried + 1, pause: pause}
		if err := watchdog.Sleep(ctx, pause); err != nil {
			return outcome
		}
	}
}

// pauseAfter returns how long to wait after a failed try, given how many came before it.
func (s *step) pauseAfter(earlierTries int) time.Duration {
	if s.RetryDelay != nil {
		return time.Duration(*s.RetryDelay)
	}
	pause := firstRetryPause
	for range earlierTries {
		pause = min(2*pause, longestRetryPause)
	}
	return pause
}
