package shell

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/bamboo/bamboo/internal/tools"
)

const (
	// maxJobs is how many background jobs may be running at once.
	maxJobs = 32
	// startWait is how long a new job is watched, so that one that fails at once says so at once.
	startWait = 200 * time.Millisecond
	// outputWait is how long reading a silent job waits, which keeps a model from polling in a tight loop.
	outputWait = 5 * time.Second
)

// runInBackground starts a job, and returns what it does in its first moments.
func (s *Shell) runInBackground(ctx context.Context, program Program) (tools.Result, error) {
	id, err := s.addJob(program)
	if err != nil {
		return tools.Result{}, err
	}
	return s.readJob(ctx, program.CallID, id, startWait)
}

// addJob starts a background job and returns its number.
func (s *Shell) addJob(program Program) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()

	running := 0
	for _, job := range s.jobs {
		if !job.Exited() {
			running++
		}
	}
	if running >= maxJobs {
		return 0, fmt.Errorf("%d jobs are running, which is the limit; stop one first", maxJobs)
	}

	job, err := s.start(program)
	if err != nil {
		return 0, err
	}
	s.jobs = append(s.jobs, job)
	s.watchServers(job)
	return len(s.jobs), nil
}

func (s *Shell) findJob(id int) (*job, error) {
	s.mu.Lock()
	defer s.mu.Unlock()

	if id < 1 || id > len(s.jobs) {
		return nil, fmt.Errorf(
			"there is no job %d; start one with background, and note that jobs end with their run", id)
	}
	return s.jobs[id-1], nil
}

// stopJob ends a job and returns the last of its output.
func (s *Shell) stopJob(id int) (tools.Result, error) {
	job, err := s.findJob(id)
	if err != nil {
		return tools.Result{}, err
	}
	job.Stop()
	job.output.Drain()
	output, _ := s.takeOutput(job, false)
	job.leaveGateway()
	s.publish()
	return tools.Result{Text: withNote(output, fmt.Sprintf("job %d stopped", id))}, nil
}

// readJob returns a job's new output and its state. It first waits that long for the job to end or,
// if wait is zero, briefly for any output.
func (s *Shell) readJob(ctx context.Context, callID string, id int, wait time.Duration) (tools.Result, error) {
	job, err := s.findJob(id)
	if err != nil {
		return tools.Result{}, err
	}

	var newOutput <-chan struct{}
	if wait == 0 {
		wait = outputWait
		newOutput = job.output.Grew()
	}
	s.await(ctx, callID, job, wait, newOutput)

	if !job.Exited() {
		state := fmt.Sprintf("job %d is running, for %s so far", id, time.Since(job.started).Round(time.Second))
		output, _ := s.takeOutput(job, false)
		return tools.Result{Text: withNote(output, state)}, nil
	}

	job.output.Drain()
	code := job.Wait()
	output, _ := s.takeOutput(job, code != 0)
	job.leaveGateway()
	state := fmt.Sprintf("job %d ended with exit code %d", id, code)
	return tools.Result{Text: withNote(output, state), IsError: code != 0}, nil
}

// HasJobs reports whether any command has outlived its call.
func (s *Shell) HasJobs() bool { return len(s.survivors()) > 0 }

// Close stops every process that is still in the session of a command or job.
func (s *Shell) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()

	var stopping sync.WaitGroup
	for _, job := range slices.Concat(s.jobs, s.lingering) {
		stopping.Go(func() {
			job.Stop()
			job.output.Close()
			job.leaveGateway()
			close(job.stopped)
		})
	}
	stopping.Wait()
	s.watching.Wait()

	s.jobs = nil
	s.lingering = nil
}
