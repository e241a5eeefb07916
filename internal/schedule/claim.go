package schedule

import (
	"fmt"
	"time"

	"github.com/bamboo/bamboo/internal/text"
)

// grace is how late a slot may be started before it counts as missed.
const grace = time.Minute

// Claim is a run, with its job as that was when the run was recorded.
type Claim struct {
	Job *Job
	Run *Run
}

// Claim deals with every slot that is due, and returns what it has recorded: runs that are now this
// process's to do, slots that were skipped or missed, and runs that were found dead.
func (s Store) Claim(now time.Time) (claims []Claim, err error) {
	err = s.update(func(jobs []*Job) ([]*Job, error) {
		for _, j := range jobs {
			runs, busy, err := s.reap(j.Name)
			if err != nil {
				return nil, err
			}
			for _, r := range j.due(now, busy) {
				if runs = append(runs, r); err == nil {
					err = s.record(r)
				}
			}
			for _, r := range runs {
				claims = append(claims, Claim{j, r})
			}
			if err != nil {
				return nil, err
			}
		}
		return jobs, nil
	})
	if err != nil {
		for _, c := range claims {
			_ = c.Run.lock.Close() // it will be found dead, and its slot is still due
		}
		return nil, err
	}
	return claims, nil
}

// due moves the job on to now, and returns the records of the slots on the way. At most one is to run.
func (j *Job) due(now time.Time, busy bool) (runs []*Run) {
	first := j.Upcoming()
	if first.IsZero() || first.After(now) {
		return nil
	} else if busy && j.Overlap == Queue {
		j.Queued = now.UTC()
		return nil
	}
	last, slots, next := first, 1, j.slots()
	for slot := next(last); !slot.IsZero() && !slot.After(now); slot = next(last) {
		last, slots = slot, slots+1
	}
	queued := !j.Queued.Before(last) // a scheduler saw the slot, and held it back
	wanted := now.Sub(last) <= grace || j.Missed == Once || queued
	if wanted {
		slots--
	}
	if slots > 0 {
		r := &Run{Job: j.Name, Slot: first, Started: now.Add(-time.Millisecond), Status: Missed, Message: text.Count(slots, "slot") + " passed with no scheduler running"}
		if queued {
			r.Status, r.Message = Skipped, text.Count(slots, "slot")+" passed while the run before was still going"
		}
		runs = append(runs, r)
	}
	j.Done, j.Queued = last.UTC(), time.Time{}
	if !wanted {
		return runs
	}
	r := &Run{Job: j.Name, Slot: last, Started: now, Status: Running}
	if busy && j.Overlap == Skip {
		r.Status, r.Message = Skipped, "the run before was still going"
	}
	return append(runs, r)
}

// ClaimNow records a run by hand, which leaves the schedule as it is. Any claims before the last are runs that were found dead.
func (s Store) ClaimNow(name string, now time.Time) (claims []Claim, err error) {
	err = s.update(func(jobs []*Job) ([]*Job, error) {
		j, err := find(jobs, name)
		if err != nil {
			return nil, err
		}
		lapsed, busy, err := s.reap(name)
		if err != nil {
			return nil, err
		} else if busy && j.Overlap != Allow {
			return nil, fmt.Errorf("%s is running already; wait for it, or give it --overlap allow", name)
		}
		for _, r := range append(lapsed, &Run{Job: name, Started: now, Status: Running}) {
			claims = append(claims, Claim{j, r})
		}
		return jobs, s.record(claims[len(lapsed)].Run)
	})
	return claims, err
}
