package schedule

import (
	"github.com/bamboo/bamboo/internal/paths"
)

// Reopen claims again the run of a job that has a session, since that has paused and is going on. The run is nil if
// it is no longer on record. It starts whatever the job's overlap policy says, since a person has asked for it.
func (s Store) Reopen(job, session string) (*Run, error) {
	runs, err := s.Runs(job, maxRunsPerJob)
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		if run.Session != session {
			continue
		}
		return run, s.reopen(run)
	}
	return nil, nil
}

func (s Store) reopen(run *Run) (err error) {
	run.lock, err = paths.Acquire(s.lockOf(run.path), 0)
	if err != nil {
		return err
	}
	run.Status = Running
	run.StopReason = ""
	run.ExitCode = nil
	run.Message = ""
	run.Approvals = nil
	run.NotifyErrors = nil
	return run.save()
}
