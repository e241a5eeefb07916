package schedule

import (
	"fmt"
	"slices"
	"time"

	"github.com/bamboo/bamboo/internal/text"
)

// maxLateness is how late a slot may be started before it counts as missed.
const maxLateness = time.Minute

// Claim is a run, with its job as that was when the run was recorded.
type Claim struct {
	Job *Job
	Run *Run
}

func claimsOf(job *Job, runs []*Run) []Claim {
	var claims []Claim
	for _, run := range runs {
		claims = append(claims, Claim{Job: job, Run: run})
	}
	return claims
}

// ClaimDue deals with every slot that is due, and returns what it has recorded: runs that are now this
// process's to do, slots that were skipped or missed, and runs that were found dead.
func (s Store) ClaimDue(now time.Time) ([]Claim, error) {
	var claims []Claim
	err := s.update(func(jobs []*Job) ([]*Job, error) {
		for _, job := range jobs {
			dead, busy, err := s.reapDeadRuns(job.Name)
			if err != nil {
				return nil, err
			}
			due := job.advance(now, busy)
			claims = append(claims, claimsOf(job, slices.Concat(dead, due))...)
			for _, run := range due {
				run.Notify = job.Notify
				if err := s.record(run); err != nil {
					return nil, err
				}
			}
		}
		return jobs, nil
	})
	if err != nil {
		// The jobs were not saved, so their slots are still due. Without their locks, the runs will be found dead.
		for _, claim := range claims {
			_ = claim.Run.lock.Close()
		}
		return nil, err
	}
	return claims, nil
}

// ClaimNow records a run that is started by hand, which leaves the schedule as it is. That run is the last
// claim. Any before it are runs that were found dead.
func (s Store) ClaimNow(name string, now time.Time) ([]Claim, error) {
	var claims []Claim
	err := s.update(func(jobs []*Job) ([]*Job, error) {
		job, err := findJob(jobs, name)
		if err != nil {
			return nil, err
		}
		dead, busy, err := s.reapDeadRuns(name)
		if err != nil {
			return nil, err
		}
		if busy && job.Overlap != Allow {
			return nil, fmt.Errorf("%s is running already; wait for it, or give it --overlap allow", name)
		}

		run := &Run{Job: name, Started: now, Status: Running}
		claims = claimsOf(job, append(dead, run))
		return jobs, s.record(run)
	})
	return claims, err
}

// advance moves the job on to now, and returns the records of the slots on the way. Only the last of those
// slots can run. Busy says whether an earlier run is still going.
func (j *Job) advance(now time.Time, busy bool) []*Run {
	first := j.Upcoming()
	if first.IsZero() || first.After(now) {
		return nil
	}
	if busy && j.Overlap == Queue {
		j.Queued = now.UTC()
		return nil
	}

	last, count := j.slotsBetween(first, now)
	wasQueued := !j.Queued.Before(last) // A scheduler saw the slot, and held it back.
	onTime := now.Sub(last) <= maxLateness
	lastIsWanted := onTime || wasQueued || j.Missed == Once
	j.Done = last.UTC()
	j.Queued = time.Time{}

	if !lastIsWanted {
		return []*Run{j.passedSlotsRecord(first, count, now, wasQueued)}
	}
	var runs []*Run
	if count > 1 {
		runs = append(runs, j.passedSlotsRecord(first, count-1, now, wasQueued))
	}
	return append(runs, j.slotRecord(last, now, busy))
}

// slotsBetween counts the slots from first, which must be one, up to now. It also returns the last of them.
func (j *Job) slotsBetween(first, now time.Time) (last time.Time, count int) {
	slots := j.timetable()
	for slot := first; !slot.IsZero() && !slot.After(now); slot = slots.next(slot) {
		last = slot
		count++
	}
	return last, count
}

// passedSlotsRecord returns the one record of some slots that passed without a run.
func (j *Job) passedSlotsRecord(first time.Time, count int, now time.Time, wasQueued bool) *Run {
	run := &Run{
		Job:     j.Name,
		Slot:    first,
		Started: now.Add(-time.Millisecond), // This sorts it before the record of the slot after them.
	}
	if wasQueued {
		run.Status = Skipped
		run.Message = text.Count(count, "slot") + " passed while the run before was still going"
	} else {
		run.Status = Missed
		run.Message = text.Count(count, "slot") + " passed with no scheduler running"
	}
	return run
}

// slotRecord returns the record of a slot that is to run now, unless it has to give way to an earlier run.
func (j *Job) slotRecord(slot, now time.Time, busy bool) *Run {
	run := &Run{
		Job:     j.Name,
		Slot:    slot,
		Started: now,
		Status:  Running,
	}
	if busy && j.Overlap == Skip {
		run.Status = Skipped
		run.Message = "the run before was still going"
	}
	return run
}
