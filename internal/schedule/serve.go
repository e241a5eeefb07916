package schedule

import (
	"context"
	"sync"
	"time"
)

// lookInterval is how often the jobs are read again, for changes and in case the machine has slept.
const lookInterval = time.Second

// Serve hands each claim to handle, in a goroutine of its own, until ctx ends; it then waits for those.
// A store that cannot be read at the start is an error. Later, that is a warning, and is tried again.
func (s Store) Serve(ctx context.Context, handle func(Claim), warn func(error)) error {
	var running sync.WaitGroup
	defer running.Wait()
	var lastProblem string
	for first := true; ctx.Err() == nil; first = false {
		wait, err := s.untilDue(time.Now())
		if err == nil && (wait <= 0 || first || s.anyLapsed()) {
			var claims []Claim
			claims, err = s.Claim(time.Now())
			for _, c := range claims {
				running.Go(func() { handle(c) })
			}
			if len(claims) > 0 {
				continue
			}
		}
		switch {
		case err == nil:
			lastProblem = ""
		case first:
			return err
		case err.Error() != lastProblem:
			lastProblem = err.Error()
			warn(err)
		}
		if wait <= 0 { // it is queued, or another scheduler was quicker
			wait = lookInterval / 4
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
	return nil
}

func (s Store) untilDue(now time.Time) (time.Duration, error) {
	jobs, err := s.Jobs()
	wait := lookInterval
	for _, j := range jobs {
		if slot := j.Upcoming(); !slot.IsZero() {
			wait = min(wait, slot.Sub(now))
		}
	}
	return wait, err
}
