package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/schedule"
)

// load counts the runs that this process has under way.
type load struct {
	mu sync.Mutex
	// byJob has all of them, and fromQueue those that count against the limit on concurrency.
	byJob     map[string]int
	fromQueue int
}

func (l *load) add(job string, isFromQueue bool, count int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byJob == nil {
		l.byJob = map[string]int{}
	}
	l.byJob[job] += count
	if l.byJob[job] == 0 {
		delete(l.byJob, job)
	}
	if isFromQueue {
		l.fromQueue += count
	}
}

func (l *load) counts() (byJob map[string]int, fromQueue int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.byJob), l.fromQueue
}

func (l *load) isIdle() bool {
	byJob, _ := l.counts()
	return len(byJob) == 0
}

// handleSlot does the run of a slot. It takes no place in the queue, so no storm of events can make it late.
func (s *Server) handleSlot(ctx context.Context, run *schedule.Run) {
	if run.Status != schedule.Running { // It was skipped, missed, or found dead.
		s.report(run, spent{})
		return
	}
	s.load.add(run.Job, false, 1)
	defer s.load.add(run.Job, false, -1)
	s.do(ctx, Work{Run: run})
}

// dispatch starts queued runs until serving ends, and then waits for them.
func (s *Server) dispatch(serving, ctx context.Context) {
	var runs sync.WaitGroup
	defer runs.Wait()

	start := func(entry *schedule.Entry) {
		s.load.add(entry.Run.Job, true, 1)
		runs.Go(func() {
			s.do(ctx, Work{Run: entry.Run, Event: entry.Event, Resume: entry.Resume})
			s.load.add(entry.Run.Job, true, -1)
			s.queueChanged.wake()
		})
	}
	for serving.Err() == nil {
		s.takeFromQueue(serving, start)
		s.queueChanged.wait(serving, pollInterval)
	}
}

// takeFromQueue claims entries for as long as there is room for them.
func (s *Server) takeFromQueue(ctx context.Context, start func(*schedule.Entry)) {
	if !s.hasRoom() {
		return
	}
	waiting := map[string][]string{}
	for _, file := range s.store.Queued("") {
		job := schedule.JobOf(file)
		waiting[job] = append(waiting[job], file)
	}

	for len(waiting) > 0 && s.hasRoom() && ctx.Err() == nil {
		job := s.nextJob(waiting)
		entry, err := s.store.Take(waiting[job][0], s.termsOf(job), time.Now())
		waiting[job] = waiting[job][1:]
		if err != nil || len(waiting[job]) == 0 {
			delete(waiting, job)
		}

		switch {
		case errors.Is(err, schedule.ErrMustWait):
		case err != nil:
			s.warnSeldom("queue "+job, fmt.Sprintf("%s: cannot start a queued run: %v", job, err))
		case entry == nil:
		case entry.Run.Status == schedule.Running:
			start(entry)
		default:
			s.report(entry.Run, spent{})
		}
	}
}

func (s *Server) hasRoom() bool {
	_, fromQueue := s.load.counts()
	return fromQueue < s.jobs.Load().Limits.Concurrency
}

// nextJob picks the job with the fewest runs under way, so that a storm of one job's events holds up no other for long.
// Among equals it picks the one that has waited longest.
func (s *Server) nextJob(waiting map[string][]string) string {
	running, _ := s.load.counts()
	return slices.MinFunc(slices.Collect(maps.Keys(waiting)), func(a, b string) int {
		return cmp.Or(
			cmp.Compare(running[a], running[b]),
			cmp.Compare(filepath.Base(waiting[a][0]), filepath.Base(waiting[b][0])),
		)
	})
}

func (s *Server) termsOf(name string) schedule.Terms {
	terms := schedule.Terms{
		Overlap:      schedule.Allow,
		CanGoOn:      canGoOn,
		HasAllowance: func() bool { return s.hasAllowance(name) },
	}
	if job := s.jobs.Load().Job(name); job != nil {
		terms.Overlap = job.Overlap
	}
	return terms
}

func (s *Server) hasAllowance(job string) bool {
	return s.store.CheckAllowance(s.jobs.Load().Bounds(), job) == nil
}

// do sees a claimed run through to its record.
func (s *Server) do(ctx context.Context, work Work) {
	run := work.Run
	before := spentBy(run)

	var result *event.Result
	if err := s.admit(&work); err != nil {
		result = event.NewResult(err)
	} else {
		result = s.options.Do(ctx, work)
	}
	if err := s.store.Finish(run, result); err != nil {
		s.options.Warn(fmt.Sprintf("%s: cannot record the run %s: %v", run.Job, run.ID, err))
	}
	s.report(run, before)
}

// admit gives the work its job, or returns why it is not to start.
func (s *Server) admit(work *Work) error {
	work.Jobs = s.jobs.Load()
	if work.Resume != "" {
		return nil
	}

	run := work.Run
	work.Job = work.Jobs.Job(run.Job)
	if work.Job == nil || work.Event != nil && work.Job.Webhook == nil {
		return event.UsageError{Err: errors.New("its job, or that job's webhook, has left the file")}
	}
	exhausted := s.store.CheckAllowance(work.Jobs.Bounds(), run.Job)
	if exhausted == nil {
		return nil
	}
	// People hear of the first run that is turned away, and are spared the rest of the storm.
	if isFirst, err := s.store.TurnAway(run.Job, time.Now()); err == nil && !isFirst {
		run.Notify = nil
	}
	return exhausted
}

// report makes known a run that has ended. Before is what it had spent when it paused, if it ever did.
func (s *Server) report(run *schedule.Run, before spent) {
	s.metrics.countRun(run, before)
	s.runEnded.wake()
	s.options.Report(run)
}
