package schedule

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
)

const (
	maxRunsPerJob = 1000
	// maxRecordedText is how much of a run's answer, and of its message, the record keeps.
	maxRecordedText = 2000
	// lockSuffix is added to the path of a run's record to name its lock.
	lockSuffix = ".lock"
)

// A run has the status of its result, or one of these.
const (
	Running event.Status = "running"
	Skipped event.Status = "skipped" // The run before was still going.
	Missed  event.Status = "missed"  // No scheduler was running.
)

// Run is the record of one slot, or of several that passed without a run.
type Run struct {
	Version int    `json:"version"`
	Job     string `json:"job"`
	// Slot is when the run was due. It is zero for a run that was started by hand.
	Slot       time.Time    `json:"slot,omitzero"`
	Started    time.Time    `json:"started"`
	Status     event.Status `json:"status"`
	StopReason event.Reason `json:"stop_reason,omitempty"`
	ExitCode   *int         `json:"exit_code"`
	Message    string       `json:"message,omitempty"`
	Text       string       `json:"text,omitempty"`
	Session    string       `json:"session"`
	CostUSD    *float64     `json:"cost_usd"`
	DurationMS int64        `json:"duration_ms"`
	// OnFailureError is how the job's --on-failure command failed, so that nobody was told of this run.
	OnFailureError string `json:"on_failure_error,omitempty"`

	path string
	// lock is held for as long as this process is doing the run.
	lock *os.File
}

// Failed reports whether the run did not end well, or was missed. A skipped slot is what its job asked for.
func (r *Run) Failed() bool {
	switch r.Status {
	case event.StatusOK, Running, Skipped:
		return false
	default:
		return true
	}
}

// Begin notes the session of a run, so that it can be found even if the run is killed.
func (r *Run) Begin(session string) error {
	r.Session = session
	return r.save()
}

// Finish records how a run ended, and gives up its claim.
func (r *Run) Finish(result *event.Result) error {
	r.Status = result.Status
	r.StopReason = result.StopReason
	r.ExitCode = &result.ExitCode
	r.Message = text.Abridge(result.Message, maxRecordedText)
	r.Text = text.Abridge(result.Text, maxRecordedText)
	r.Session = result.Session
	r.CostUSD = result.CostUSD
	r.DurationMS = result.DurationMS

	saveErr := r.save()
	unlockErr := r.lock.Close()
	if saveErr != nil {
		// The lock's file stays, so that the run is found dead.
		return errors.Join(saveErr, unlockErr)
	}
	removeErr := os.Remove(r.path + lockSuffix)
	return errors.Join(unlockErr, removeErr)
}

// NoteFailedAlert records how the job's --on-failure command failed.
func (r *Run) NoteFailedAlert(how string) error {
	r.OnFailureError = how
	return r.save()
}

func (r *Run) save() error {
	return writeJSON(r.path, r)
}

func (s Store) runsDir(job string) string {
	return filepath.Join(s.Dir, "runs", job)
}

// runFiles returns the files of a job's runs whose names end in suffix, the oldest first.
func (s Store) runFiles(job, suffix string) []string {
	files, _ := filepath.Glob(filepath.Join(paths.EscapeGlob(s.runsDir(job)), "*"+suffix))
	return files
}

// record saves a new run. One that is running is locked first, so that nobody takes it for dead.
func (s Store) record(run *Run) error {
	run.Version = Version
	run.Started = run.Started.UTC()
	name := run.Started.Format("20060102T150405.000") + "-" + rand.Text()[:6] + ".json"
	run.path = filepath.Join(s.runsDir(run.Job), name)

	if run.Status == Running {
		lock, err := paths.Acquire(run.path+lockSuffix, 0)
		if err != nil {
			return err
		}
		run.lock = lock
	}
	s.makeRoomForRun(run.Job)
	return run.save()
}

// makeRoomForRun deletes a job's oldest records, so that with one more it has no more than maxRunsPerJob.
func (s Store) makeRoomForRun(job string) {
	records := s.runFiles(job, ".json")
	excess := len(records) + 1 - maxRunsPerJob
	for i := range excess {
		_ = os.Remove(records[i]) // A record that stays does no harm.
	}
}

// Runs returns the latest runs of a job, or of all jobs if the name is empty, the newest first.
func (s Store) Runs(job string, limit int) ([]*Run, error) {
	jobPattern := "*"
	if job != "" {
		jobPattern = paths.EscapeGlob(filepath.Base(job))
	}
	records, _ := filepath.Glob(filepath.Join(paths.EscapeGlob(s.runsDir("")), jobPattern, "*.json"))
	// A record's name starts with the time at which its run did.
	slices.SortFunc(records, func(a, b string) int { return strings.Compare(filepath.Base(b), filepath.Base(a)) })

	var runs []*Run
	for _, path := range records[:min(len(records), limit)] {
		run, _, err := readRun(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue // Another process has just deleted it.
		}
		if err != nil {
			return nil, err
		}
		runs = append(runs, run)
	}
	return runs, nil
}

// readRun reads a record, and gives it the status that is true now. If it says that the run is going but the
// run's process has gone, the run is dead, and is shown as interrupted.
func readRun(path string) (run *Run, dead bool, err error) {
	// The lock is tested before the record is read. A run that ends between the two has by then saved its result.
	locked := paths.IsLocked(path + lockSuffix)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, false, err
	}

	run = &Run{path: path}
	if err := json.Unmarshal(data, run); err != nil || run.Version > Version {
		return nil, false, fmt.Errorf("%s is damaged or from a newer bamboo; delete it, or upgrade", path)
	}
	if run.Status != Running || locked {
		return run, false, nil
	}
	run.Status = event.StatusInterrupted
	run.Message = "its process was killed"
	return run, true, nil
}

// reapDeadRuns records as interrupted the runs of a job whose processes have died, and returns them. It also
// reports whether any other run is under way. The store must be locked.
func (s Store) reapDeadRuns(job string) (dead []*Run, busy bool, err error) {
	for _, lock := range s.runFiles(job, lockSuffix) {
		if paths.IsLocked(lock) {
			busy = true
			continue
		}
		run, isDead, err := readRun(strings.TrimSuffix(lock, lockSuffix))
		if err == nil && isDead {
			if err := run.save(); err != nil {
				return nil, false, err
			}
			dead = append(dead, run)
		}
		_ = os.Remove(lock) // A run that has just finished may have removed it already.
	}
	return dead, busy, nil
}

// hasDeadRuns reports whether the process of some run has died, and that has not yet been recorded.
func (s Store) hasDeadRuns() bool {
	jobs, _ := s.Jobs()
	for _, job := range jobs {
		for _, lock := range s.runFiles(job.Name, lockSuffix) {
			if !paths.IsLocked(lock) {
				return true
			}
		}
	}
	return false
}
