package shell

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

// maxJobs is how many background jobs may be running at once.
const maxJobs = 32

// runAsJob starts a job, and returns what it does until the wait is over.
func (s *Shell) runAsJob(ctx context.Context, program Program, input string, w wait) (tools.Result, error) {
	program.openInput = true
	id, job, err := s.addJob(ctx, program)
	if err != nil {
		return tools.Result{}, err
	}
	if input != "" && program.terminal {
		forPrompt := wait{limit: promptWait, atPrompt: shortSilence}
		if _, err := s.awaitJob(ctx, program.CallID, job, "", forPrompt); err != nil {
			return tools.Result{}, err
		}
	}
	if job.Exited() || ctx.Err() != nil {
		input = ""
	}

	note, err := s.awaitJob(ctx, program.CallID, job, input, w)
	if err != nil {
		return tools.Result{}, err
	}
	if w.until == nil && input == "" {
		job.greeting = text.Tail(job.output.Peek(s.renderer(job)), matchWindow)
	}
	return s.report(id, job, note), nil
}

// addJob starts a background job and returns its number.
func (s *Shell) addJob(ctx context.Context, program Program) (int, *job, error) {
	s.mu.Lock()
	defer s.mu.Unlock()

	running := 0
	for _, job := range s.jobs {
		if !job.Exited() {
			running++
		}
	}
	if running >= maxJobs {
		return 0, nil, fmt.Errorf("%d jobs are running, which is the limit; stop one first", maxJobs)
	}

	job, err := s.start(ctx, program)
	if err != nil {
		return 0, nil, err
	}
	s.jobs = append(s.jobs, job)
	s.watchServers(job)
	return len(s.jobs), job, nil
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
	job.modelKnowsEnd.Store(true)
	job.end()
	job.output.Drain()
	output, _ := s.takeOutput(job, false)
	job.leaveGateway()
	s.publish()
	return tools.Result{Text: withNote(output, fmt.Sprintf("job %d stopped", id))}, nil
}

// end stops all of a job's processes, and closes its input.
func (j *job) end() {
	if j.terminal {
		j.HangUp()
	}
	j.Stop()
	j.keyboard.close()
}

// visitJob gives a job any input, waits, and returns its new output and its state.
func (s *Shell) visitJob(ctx context.Context, callID string, id int, input string, w wait) (tools.Result, error) {
	job, err := s.findJob(id)
	if err != nil {
		return tools.Result{}, err
	}
	if input != "" && job.Exited() {
		result := s.report(id, job, "the input was not typed")
		result.IsError = true
		return result, nil
	}

	// A server may be ready before the call that starts it returns, and would then never say so again.
	greeting := job.greeting
	if input != "" || w.until != nil {
		job.greeting = ""
	}
	if input == "" && w.until != nil && greeting != "" && w.until.MatchString(text.LF(greeting)) {
		return s.report(id, job, "until matches what the job printed as it started; call again to wait for more"), nil
	}

	note, err := s.awaitJob(ctx, callID, job, input, w)
	if err != nil {
		return tools.Result{}, err
	}
	if lacksEnter(input) && !job.Exited() {
		note = joinNotes(note, "the input did not end with a newline, which most programs wait for")
	}
	return s.report(id, job, note), nil
}

func joinNotes(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "; " + second
}

// report returns a job's new output, then a note if there is one, then its state.
func (s *Shell) report(id int, job *job, note string) tools.Result {
	code := 0
	state := fmt.Sprintf("job %d is running, for %s so far", id, time.Since(job.started).Round(time.Second))
	if job.Exited() {
		job.modelKnowsEnd.Store(true)
		job.keyboard.close()
		job.output.Drain()
		defer job.leaveGateway()
		code = job.Wait()
		state = fmt.Sprintf("job %d ended with exit code %d", id, code)
	}

	output, _ := s.takeOutput(job, code != 0)
	if note != "" {
		output = withNote(output, note)
	}
	return tools.Result{Text: withNote(output, state), IsError: code != 0}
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
			job.end()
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
