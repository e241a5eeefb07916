package schedule

import (
	"context"
	"sync"
	"time"

	"github.com/bamboo/bamboo/internal/watchdog"
)

const (
	// pollInterval is how often the jobs are read again, for changes and in case the machine has slept.
	pollInterval = time.Second
	// retryInterval is the wait when a slot is due and could not be claimed, as when it is queued or another
	// scheduler was quicker.
	retryInterval = pollInterval / 4
)

// Serve hands each claim to handle, in a goroutine of its own, until ctx ends. It then waits for those goroutines.
//
// If the store cannot be used at the start, Serve returns the error. Later it passes the error to warn, once
// for as long as it stays the same, and keeps trying.
func (s Store) Serve(ctx context.Context, handle func(Claim), warn func(error)) error {
	var handlers sync.WaitGroup
	defer handlers.Wait()

	var lastWarning string
	for first := true; ctx.Err() == nil; first = false {
		claims, wait, err := s.poll(first)
		for _, claim := range claims {
			handlers.Go(func() { handle(claim) })
		}
		if len(claims) > 0 {
			continue // The jobs have moved on, so the wait must be worked out again.
		}

		switch {
		case err == nil:
			lastWarning = ""
		case first:
			return err
		case err.Error() != lastWarning:
			lastWarning = err.Error()
			warn(err)
		}

		_ = watchdog.Sleep(ctx, wait)
	}
	return nil
}

// poll claims what is due, and says how long to wait if there was nothing. It locks and writes the store only
// when there seems to be something to claim, or when force is set.
func (s Store) poll(force bool) (claims []Claim, wait time.Duration, err error) {
	wait, err = s.untilDue(time.Now())
	if err != nil {
		return nil, pollInterval, err
	}

	due := wait <= 0
	if due {
		wait = retryInterval
	}
	if !due && !force && !s.hasDeadRuns() {
		return nil, wait, nil
	}
	claims, err = s.ClaimDue(time.Now())
	return claims, wait, err
}

// untilDue returns the time until the next slot of any job, or pollInterval if that is shorter.
func (s Store) untilDue(now time.Time) (time.Duration, error) {
	jobs, err := s.Jobs()
	if err != nil {
		return 0, err
	}
	wait := pollInterval
	for _, job := range jobs {
		if slot := job.Upcoming(); !slot.IsZero() {
			wait = min(wait, slot.Sub(now))
		}
	}
	return wait, nil
}
