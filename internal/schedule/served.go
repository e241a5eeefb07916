package schedule

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/paths"
)

const (
	maxServedRunsPerJob = 20_000
	// maxServedText is how much of an answer the record of a served run keeps. For many it is the only copy read.
	maxServedText = 32_000
	// maxKeptInput is the most that the record keeps of a call that waits for approval.
	maxKeptInput = 4000
)

// ErrNoRun is the error for an id that is not on record.
var ErrNoRun = errors.New("there is no such run")

// Served is the store of one file of jobs. It has the slots and runs that every store has, and besides those a queue
// of events, the notices that have yet to be delivered, and what has been spent today.
type Served struct {
	Store
}

// OpenServed returns the store of the file at an absolute path. It touches nothing until it is used.
func OpenServed(file string) Served {
	return servedAt(paths.RecordFile(filepath.Join("cron", "served"), file, ""))
}

// turnsByFolder has one mutex for each store, however often this process opens it. A caller with a mutex of its own
// would poll for the store's lock, and in a storm of events seldom find it free.
var turnsByFolder sync.Map

func servedAt(dir string) Served {
	turns, _ := turnsByFolder.LoadOrStore(dir, &sync.Mutex{})
	return Served{Store: Store{Dir: dir, isServed: true, turns: turns.(*sync.Mutex)}}
}

// Log returns the latest runs of a job, or of all jobs if the name is empty, from the user's store and from that of
// each file that has been served. Runs outlive their job, so a name is wrong only if it has neither.
func Log(job string, limit int) ([]*Run, error) {
	own := Open()
	runs, err := own.Runs(job, limit)
	if err != nil {
		return nil, err
	}
	_, unknown := own.Job(job)

	for _, dir := range filesIn(filepath.Join(own.Dir, "served"), "") {
		store := servedAt(dir)
		more, err := store.Latest(job, limit)
		if err != nil {
			return nil, err
		}
		runs = append(runs, more...)
		if _, err := store.Job(job); err == nil {
			unknown = nil
		}
	}
	if job != "" && len(runs) == 0 {
		return nil, unknown
	}
	slices.SortStableFunc(runs, func(a, b *Run) int { return b.Started.Compare(a.Started) })
	return runs[:min(len(runs), limit)], nil
}

// Sync makes these the store's jobs. One whose schedule is as it was keeps its place in that, so a slot that passed
// with no server running is found to be missed. One that has left the file stays while it has a run under way.
func (s Served) Sync(wanted []Job, now time.Time) error {
	return s.update(func(stored []*Job) ([]*Job, error) {
		var jobs []*Job
		for _, job := range wanted {
			job.Enabled = true
			job.Created = now.UTC()
			job.Done = now.UTC()
			if earlier, err := findJob(stored, job.Name); err == nil && earlier.hasScheduleOf(&job) {
				job.At = earlier.At
				job.Created = earlier.Created
				job.Done = earlier.Done
				job.Queued = earlier.Queued
			}
			jobs = append(jobs, &job)
		}

		for _, job := range stored {
			if _, err := findJob(jobs, job.Name); err != nil && len(filesIn(s.locksDir(job.Name), lockSuffix)) > 0 {
				job.Enabled = false
				jobs = append(jobs, job)
			}
		}
		return jobs, nil
	})
}

func (j *Job) hasScheduleOf(other *Job) bool {
	return j.Enabled && j.Cron == other.Cron && j.Every == other.Every && j.Zone == other.Zone
}

// Finish records how a run ended, leaves its notices to be delivered, and gives up its claim.
func (s Served) Finish(run *Run, result *event.Result) error {
	run.takeResult(result, maxServedText)
	run.Approvals = slices.Clone(result.Approvals)
	for i, asked := range run.Approvals {
		if len(asked.Input) > maxKeptInput {
			run.Approvals[i].Input = json.RawMessage("null")
		}
	}

	if err := run.save(); err != nil {
		return run.release(err)
	}
	if err := s.announce(run); err != nil {
		return run.release(err)
	}

	// A scheduler that found the run's lock open and not yet removed would announce it again.
	unlock, err := s.lock()
	if err != nil {
		return run.release(err)
	}
	defer unlock()
	return run.release(nil)
}

// ReopenRun claims again a run that has paused and is going on. The error is [paths.ErrLocked] while that is running.
func (s Served) ReopenRun(id string) (*Run, error) {
	unlock, err := s.lock()
	if err != nil {
		return nil, err
	}
	defer unlock()

	run, err := s.findRecord(id)
	if err != nil {
		return nil, err
	}
	return run, s.reopen(run)
}

// Find returns a run, whether it is queued or has started.
func (s Served) Find(id string) (*Run, error) {
	// An event leaves the queue only once its run is on record, so one that is gone by now will be found there.
	run, err := s.findRecord(id)
	if !errors.Is(err, ErrNoRun) {
		return run, err
	}
	if path, ok := s.locate(queueFolder, id); ok {
		if entry, err := readEntry(path); !errors.Is(err, fs.ErrNotExist) {
			return entry.Run, err
		}
	}
	return s.findRecord(id)
}

func (s Served) findRecord(id string) (*Run, error) {
	path, ok := s.locate("runs", id)
	if !ok {
		return nil, ErrNoRun
	}
	run, _, err := s.readRun(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNoRun
	}
	return run, err
}

// locate looks for a run's file under each job in a folder of the store. The id may be anyone's text.
func (s Served) locate(folder, id string) (string, bool) {
	if !regexp.MustCompile(`^[\w.-]{1,64}$`).MatchString(id) {
		return "", false
	}
	for _, dir := range filesIn(filepath.Join(s.Dir, folder), "") {
		path := filepath.Join(dir, id+".json")
		if _, err := os.Stat(path); err == nil {
			return path, true
		}
	}
	return "", false
}

// Latest is [Store.Runs] with the runs that are queued too.
func (s Served) Latest(job string, limit int) ([]*Run, error) {
	// The queue is read first, so that a run which starts meanwhile is listed twice, and not left out.
	var queued []*Run
	entries := newestFirst(s.filesOf(queueFolder, job))
	for _, path := range entries[:min(len(entries), limit)] {
		if entry, err := readEntry(path); err == nil && entry.Resume == "" {
			queued = append(queued, entry.Run)
		}
	}
	started, err := s.Runs(job, limit)
	if err != nil {
		return nil, err
	}

	runs := slices.Concat(started, queued)
	slices.SortStableFunc(runs, func(a, b *Run) int { return strings.Compare(b.ID, a.ID) })
	runs = slices.CompactFunc(runs, func(a, b *Run) bool { return a.ID == b.ID })
	return runs[:min(len(runs), limit)], nil
}

// Prune deletes the records, keys and days of spending that are past their limits.
func (s Served) Prune(now time.Time) error {
	for _, dir := range filesIn(s.runsDir(""), "") {
		s.keepLatestRuns(filepath.Base(dir), maxServedRunsPerJob)
	}
	s.forgetEarlierDays(now)
	s.removeLitter(now)
	if err := s.forgetOldKeys(now); err != nil {
		return fmt.Errorf("cannot forget old keys: %w", err)
	}
	return nil
}

// removeLitter takes the files that kills have left half written.
func (s Served) removeLitter(now time.Time) {
	litter, _ := filepath.Glob(filepath.Join(paths.EscapeGlob(s.Dir), "*", "*", paths.TemporaryPattern))
	for _, path := range litter {
		if info, err := os.Lstat(path); err == nil && now.Sub(info.ModTime()) > time.Hour {
			_ = os.Remove(path) // One that stays is never read.
		}
	}
}
