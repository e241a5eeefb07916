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
		run.lock, err = paths.Acquire(run.path+lockSuffix, 0)
		if err != nil {
			return nil, err
		}
		run.Status = Running
		run.StopReason = ""
		run.ExitCode = nil
		run.Message = ""
		return run, run.save()
	}
	return nil, nil
}
