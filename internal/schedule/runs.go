package schedule

import (
	"cmp"
	"crypto/rand"
	"errors"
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
	// runNameTime is the layout of the time with which the name of a record starts.
	runNameTime = "20060102T150405.000000"
)

// A run has the status of its result, or one of these.
const (
	Waiting event.Status = "queued" // It is for an event, and has yet to start.
	Running event.Status = "running"
	Skipped event.Status = "skipped" // The run before was still going.
	Missed  event.Status = "missed"  // No scheduler was running.
)

// Run is the record of one slot or event, or of several slots that passed without a run.
type Run struct {
	Version int `json:"version"`
	// ID is set for the runs of a file of jobs.
	ID  string `json:"id,omitempty"`
	Job string `json:"job"`
	// Slot is when the run was due. It is zero for a run that was started by hand or by an event.
	Slot time.Time `json:"slot,omitzero"`
	// Received is when the run's event came, if it has one.
	Received   time.Time    `json:"received,omitzero"`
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

	// The rest is only for the runs of a file of jobs. FlowRun is the id of a flow's run.
	FlowRun   string           `json:"flow_run,omitempty"`
	Approvals []event.Approval `json:"approvals,omitempty"`
	// Notify names the receivers that are to hear of the run, and NotifyErrors says why some of them have not.
	Notify       []string          `json:"notify,omitempty"`
	NotifyErrors map[string]string `json:"notify_errors,omitempty"`

	path string
	// lock is held for as long as this process is doing the run.
	lock *os.File
}

// Failed reports whether the run did not end well, or was missed. A skipped slot is what its job asked for.
func (r *Run) Failed() bool {
	switch r.Status {
	case event.StatusOK, Waiting, Running, Skipped:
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

// BeginFlow is [Run.Begin] for a job that is a flow.
func (r *Run) BeginFlow(id string) error {
	r.FlowRun = id
	return r.save()
}

// Finish records how a run ended, and gives up its claim.
func (r *Run) Finish(result *event.Result) error {
	r.takeResult(result, maxRecordedText)
	return r.release(r.save())
}

func (r *Run) takeResult(result *event.Result, maxText int) {
	r.Status = result.Status
	r.StopReason = result.StopReason
	r.ExitCode = &result.ExitCode
	r.Message = text.Abridge(result.Message, maxRecordedText)
	r.Text = text.Abridge(result.Text, maxText)
	r.Session = cmp.Or(result.Session, r.Session)
	r.CostUSD = result.CostUSD
	r.DurationMS = result.DurationMS
}

// release gives up the claim. If the run's end could not be saved, the lock's file stays, so that it is found dead.
func (r *Run) release(saveErr error) error {
	unlockErr := r.lock.Close()
	if saveErr != nil {
		return errors.Join(saveErr, unlockErr)
	}
	return errors.Join(unlockErr, os.Remove(r.lock.Name()))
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

// lockOf returns the lock of a record. A file of jobs has so many records that it keeps their locks apart, where they
// are quick to list.
func (s Store) lockOf(record string) string {
	job := filepath.Base(filepath.Dir(record))
	return filepath.Join(s.locksDir(job), filepath.Base(record)+lockSuffix)
}

func (s Store) locksDir(job string) string {
	if s.isServed {
		return filepath.Join(s.Dir, "running", job)
	}
	return s.runsDir(job)
}

// filesIn returns the files of a folder whose names end in suffix, in order of name.
func filesIn(dir, suffix string) []string {
	files, _ := filepath.Glob(filepath.Join(paths.EscapeGlob(dir), "*"+suffix)) // The pattern is well formed.
	return files
}

// newRunName returns a name that sorts by a time.
func newRunName(at time.Time) string {
	return at.UTC().Format(runNameTime) + "-" + rand.Text()[:6]
}

// record saves a new run. One that is running is locked first, so that nobody takes it for dead.
func (s Store) record(run *Run) error {
	run.Version = Version
	run.Started = run.Started.UTC()
	name := cmp.Or(run.ID, newRunName(run.Started))
	run.path = filepath.Join(s.runsDir(run.Job), name+".json")

	if run.Status == Running {
		lock, err := paths.Acquire(s.lockOf(run.path), 0)
		if err != nil {
			return err
		}
		run.lock = lock
	}
	if s.isServed {
		run.ID = name
	} else {
		s.keepLatestRuns(run.Job, maxRunsPerJob-1)
	}
	if err := run.save(); err != nil {
		return err
	}
	return s.announce(run)
}

// keepLatestRuns deletes a job's oldest records, but for those of runs that have yet to end.
func (s Store) keepLatestRuns(job string, count int) {
	records := filesIn(s.runsDir(job), ".json")
	for _, path := range records[:max(len(records)-count, 0)] {
		run, _, err := s.readRun(path)
		if err == nil && (run.Status == Running || run.waitsForAnswer()) {
			continue
		}
		_ = os.Remove(path) // A record that stays does no harm.
	}
}

func (r *Run) waitsForAnswer() bool {
	isOpen := func(asked event.Approval) bool { return time.Now().Before(asked.Expires) }
	return slices.ContainsFunc(r.Approvals, isOpen)
}

// Runs returns the latest runs of a job, or of all jobs if the name is empty, the newest first.
func (s Store) Runs(job string, limit int) ([]*Run, error) {
	records := newestFirst(s.filesOf("runs", job))

	var runs []*Run
	for _, path := range records[:min(len(records), limit)] {
		run, _, err := s.readRun(path)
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

// filesOf lists the files that a job has in a folder of the store, or that all jobs have if the name is empty.
func (s Store) filesOf(folder, job string) []string {
	jobPattern := "*"
	if job != "" {
		jobPattern = paths.EscapeGlob(filepath.Base(job))
	}
	files, _ := filepath.Glob(filepath.Join(paths.EscapeGlob(s.Dir), folder, jobPattern, "*.json"))
	return files
}

// newestFirst sorts files whose names start with a time.
func newestFirst(files []string) []string {
	slices.SortFunc(files, func(a, b string) int { return strings.Compare(filepath.Base(b), filepath.Base(a)) })
	return files
}

// readRun reads a record, and gives it the status that is true now. If it says that the run is going but the
// run's process has gone, the run is dead, and is shown as interrupted.
func (s Store) readRun(path string) (run *Run, dead bool, err error) {
	run = &Run{path: path}
	if err := paths.ReadVersioned(path, run, &run.Version, Version); err != nil {
		return nil, false, err
	}
	if run.Status != Running || paths.IsLocked(s.lockOf(path)) {
		return run, false, nil
	}

	// A run that has let go of its lock since the first reading has by now saved its result.
	run = &Run{path: path}
	if err := paths.ReadVersioned(path, run, &run.Version, Version); err != nil {
		return nil, false, err
	}
	if run.Status != Running {
		return run, false, nil
	}
	run.Status = event.StatusInterrupted
	run.Message = "its process was killed"
	return run, true, nil
}

// reapDeadRuns records as interrupted the runs of a job whose processes have died, and returns them. It also
// reports whether any other run is under way. The store must be locked.
func (s Store) reapDeadRuns(job string) (dead []*Run, busy bool, err error) {
	for _, lock := range filesIn(s.locksDir(job), lockSuffix) {
		if paths.IsLocked(lock) {
			busy = true
			continue
		}
		record := filepath.Join(s.runsDir(job), strings.TrimSuffix(filepath.Base(lock), lockSuffix))
		run, isDead, err := s.readRun(record)
		if err == nil && isDead {
			if err := run.save(); err != nil {
				return nil, false, err
			}
			dead = append(dead, run)
		}
		// Even a run that has saved its result may have died before it could tell anyone.
		if err == nil {
			if err := s.announce(run); err != nil {
				return nil, false, err
			}
		}
		_ = os.Remove(lock) // A run that has just finished may have removed it already.
	}
	return dead, busy, nil
}

// hasDeadRuns reports whether the process of some run has died, and that has not yet been recorded.
func (s Store) hasDeadRuns() bool {
	jobs, _ := s.Jobs()
	for _, job := range jobs {
		for _, lock := range filesIn(s.locksDir(job.Name), lockSuffix) {
			if !paths.IsLocked(lock) {
				return true
			}
		}
	}
	return false
}
