package shell

import "time"

// This file shows the background jobs to a person. Nothing in it changes what the model will be told.

// JobState is a background job as it is now.
type JobState struct {
	Number  int
	Line    string
	Started time.Time
	Running bool
	// Code is its exit code, once it has ended.
	Code int
}

// Jobs lists the background jobs, those that have ended included.
func (s *Shell) Jobs() []JobState {
	s.mu.Lock()
	defer s.mu.Unlock()

	var states []JobState
	for i, job := range s.jobs {
		state := JobState{Number: i + 1, Line: job.line, Started: job.started, Running: !job.Exited()}
		if !state.Running {
			state.Code = job.Wait()
		}
		states = append(states, state)
	}
	return states
}

// PeekJob returns what a job has printed since the model last read it. That has yet to be masked.
func (s *Shell) PeekJob(number int) (string, error) {
	job, err := s.findJob(number)
	if err != nil {
		return "", err
	}
	return job.output.Peek(s.renderer(job)), nil
}

// EndJob stops a job. The model hears of that as of any other end.
func (s *Shell) EndJob(number int) error {
	job, err := s.findJob(number)
	if err != nil {
		return err
	}
	job.end()
	return nil
}
