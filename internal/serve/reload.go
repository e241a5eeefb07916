package serve

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/watchdog"
)

const (
	// recheckInterval is how often a file that is wrong is checked again, since the fault may be in one that it names.
	recheckInterval = 3 * time.Second
	// maxWatchedFile is past the size of any file that loads.
	maxWatchedFile = 10_000_000
)

// take makes these the jobs to run. Runs under way keep those that they began with.
func (s *Server) take(jobs *Jobs) error {
	if err := s.store.SetBounds(jobs.Bounds()); err != nil {
		return err
	}
	earlier := s.jobs.Swap(jobs)
	if err := s.store.Sync(jobs.Schedules(), time.Now()); err != nil {
		s.jobs.Store(earlier)
		return err
	}
	s.metrics.expect(jobs)
	s.queueChanged.wake()
	return nil
}

// ReadFile returns what tells one state of a file of jobs from another. Its content, unlike its time, also changes
// when a link is turned to another file, as deployments do.
func ReadFile(path string) string {
	content, err := paths.ReadFile(path, maxWatchedFile)
	if err != nil {
		return err.Error()
	}
	return string(content)
}

// watchFile reloads the file whenever it changes, until ctx ends or the server has to hand over.
func (s *Server) watchFile(ctx context.Context) error {
	var (
		tried   = s.jobs.Load().Content
		triedAt time.Time
		fault   error
		seen    = tried
	)
	for ctx.Err() == nil {
		_ = watchdog.Sleep(ctx, pollInterval/2)

		// A file that is still being written may be valid, and have only half its jobs.
		earlier := seen
		seen = ReadFile(s.jobs.Load().Path)
		if seen != earlier {
			continue
		}

		hasChanged := seen != tried
		if hasChanged || fault != nil && time.Since(triedAt) > recheckInterval {
			if hasChanged {
				fault = nil
			}
			fault = s.reload(fault)
			tried = seen
			triedAt = time.Now()
		}
		if errors.Is(fault, ErrHandOver) && s.load.isIdle() {
			return fault
		}
	}
	return nil
}

// reload returns why the old jobs stay, and warns of that unless it is the fault that is known already.
func (s *Server) reload(known error) error {
	jobs, err := s.options.Load()
	if err == nil {
		err = s.take(jobs)
	}
	s.metrics.fileIsWrong.Store(err != nil)

	switch {
	case err == nil:
		s.options.Note(fmt.Sprintf("reloaded %s: %s", jobs.Path, text.Count(len(jobs.Jobs), "job")))
	case known == nil || known.Error() != err.Error():
		s.options.Warn("the file has changed, but the old jobs stay: " + err.Error())
	}
	return err
}
