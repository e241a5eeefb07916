package shell

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/tools"
)

const (
	maxJobs = 32 // running at once
	// startWait is how long a new job is watched, so that one that fails at once says so at once.
	startWait = 200 * time.Millisecond
	// newsWait is how long reading a silent job waits, which keeps a model from polling in a tight loop.
	newsWait = 5 * time.Second
)

// job is a process group and its output.
type job struct {
	*proc.Process
	output   *proc.Output
	started  time.Time
	confined bool
}

func (s *Shell) start(program Program) (*job, error) {
	output, pipe, err := proc.NewOutput()
	if err != nil {
		return nil, err
	}
	defer pipe.Close()
	var runner proc.Runner = s.Sandbox
	if program.Unconfined {
		runner = proc.Unconfined{}
	}
	p, err := runner.Start(proc.Command{Argv: program.Argv, Dir: program.Dir, Env: s.Env}, proc.Files{nil, pipe, pipe})
	if err != nil {
		output.Close()
		return nil, err
	}
	return &job{p, output, time.Now(), !program.Unconfined}, nil
}

// retire lets go of a finished command, unless it left children behind. Those keep their pipe,
// since writing to a closed one would kill them, and are stopped by Close.
func (s *Shell) retire(j *job, drained bool) {
	if drained {
		j.output.Close()
	}
	if !drained || j.Alive() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.left = append(s.left, j)
	}
}

func (s *Shell) background(ctx context.Context, program Program) (tools.Result, error) {
	id, err := s.add(program)
	if err != nil {
		return tools.Result{}, err
	}
	return s.visit(ctx, id, false, startWait)
}

func (s *Shell) add(program Program) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if running := slices.DeleteFunc(slices.Clone(s.jobs), (*job).Exited); len(running) >= maxJobs {
		return 0, fmt.Errorf("%d jobs are running, which is the limit; stop one first", maxJobs)
	}
	j, err := s.start(program)
	if err != nil {
		return 0, err
	}
	s.jobs = append(s.jobs, j)
	return len(s.jobs), nil
}

// visit returns a job's new output and its state. It waits for the job to end if wait is not zero,
// and otherwise briefly for any news.
func (s *Shell) visit(ctx context.Context, id int, stop bool, wait time.Duration) (tools.Result, error) {
	s.mu.Lock()
	jobs := s.jobs
	s.mu.Unlock()
	if id < 1 || id > len(jobs) {
		return tools.Result{}, fmt.Errorf("there is no job %d; start one with background, and note that jobs end with their run", id)
	}
	j := jobs[id-1]
	if stop {
		j.Stop()
		j.output.Drain()
		return tools.Result{Text: withNote(j.output.Take(), fmt.Sprintf("job %d stopped", id))}, nil
	}
	var news <-chan struct{}
	if wait == 0 {
		wait, news = newsWait, j.output.Grew()
	}
	select {
	case <-j.Done():
	case <-news:
	case <-time.After(wait):
	case <-ctx.Done():
	}
	if !j.Exited() {
		state := fmt.Sprintf("job %d is running, for %s so far", id, time.Since(j.started).Round(time.Second))
		return tools.Result{Text: withNote(j.output.Take(), state)}, nil
	}
	j.output.Drain()
	state := fmt.Sprintf("job %d ended with exit code %d", id, j.Wait())
	return tools.Result{Text: withNote(s.explain(j, j.output.Take(), j.Wait()), state), IsError: j.Wait() != 0}, nil
}

// Close stops every process that is still in the group of a command or job.
func (s *Shell) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	var wg sync.WaitGroup
	for _, j := range slices.Concat(s.jobs, s.left) {
		wg.Go(func() {
			j.Stop()
			j.output.Close()
		})
	}
	wg.Wait()
	s.jobs, s.left = nil, nil
}
