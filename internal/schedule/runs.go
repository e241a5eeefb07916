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
	keptRuns = 1000 // of each job
	maxText  = 2000
)

// A run has the status of its result, or one of these.
const (
	Running event.Status = "running"
	Skipped event.Status = "skipped" // the run before was still going
	Missed  event.Status = "missed"
)

// Run is the record of one slot, or of several that were missed.
type Run struct {
	Version int    `json:"version"`
	Job     string `json:"job"`
	// Slot is when it was due, and is zero for a run by hand.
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

	path string
	lock *os.File // held while it runs
}

// Failed reports whether the run began and did not end well.
func (r *Run) Failed() bool {
	return !slices.Contains([]event.Status{event.StatusOK, Running, Skipped, Missed}, r.Status)
}

func (s Store) runsDir(job string) string { return filepath.Join(s.Dir, "runs", job) }

// record saves a new run. One that is running is locked first, so that nobody takes it for dead.
func (s Store) record(r *Run) (err error) {
	r.Version, r.Started = Version, r.Started.UTC()
	r.path = filepath.Join(s.runsDir(r.Job), r.Started.Format("20060102T150405.000")+"-"+rand.Text()[:6]+".json")
	if r.Status == Running {
		if r.lock, err = paths.Acquire(r.path+".lock", 0); err != nil {
			return err
		}
	}
	all, _ := filepath.Glob(filepath.Join(paths.EscapeGlob(s.runsDir(r.Job)), "*.json"))
	for _, old := range all[:max(len(all)+1-keptRuns, 0)] {
		_ = os.Remove(old) // tidying is optional
	}
	return save(r.path, r)
}

// Begin notes the session of a run, so that it can be found even if the run is killed.
func (r *Run) Begin(session string) error {
	r.Session = session
	return save(r.path, r)
}

// Finish records how a run ended, and gives up its claim.
func (r *Run) Finish(result *event.Result) error {
	r.Status, r.StopReason, r.ExitCode, r.Session = result.Status, result.StopReason, &result.ExitCode, result.Session
	r.Message, r.Text, r.CostUSD, r.DurationMS = text.Abridge(result.Message, maxText), text.Abridge(result.Text, maxText), result.CostUSD, result.DurationMS
	if err := save(r.path, r); err != nil {
		return errors.Join(err, r.lock.Close())
	}
	return errors.Join(r.lock.Close(), os.Remove(r.path+".lock"))
}

// readRun gives the status that is true now: a run whose process has gone was interrupted.
func readRun(path string) (r *Run, lapsed bool, err error) {
	// The lock comes first: a run that ends between the two has already saved how.
	held := paths.Held(path + ".lock")
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, false, err
	}
	if r = (&Run{path: path}); json.Unmarshal(data, r) != nil || r.Version > Version {
		return nil, false, fmt.Errorf("%s is damaged or from a newer bamboo; delete it, or upgrade", path)
	}
	if lapsed = r.Status == Running && !held; lapsed {
		r.Status, r.Message = event.StatusInterrupted, "its process was killed"
	}
	return r, lapsed, nil
}

// Runs returns the latest runs of a job, or of all if the name is empty, the newest first.
func (s Store) Runs(job string, limit int) (runs []*Run, err error) {
	pattern := "*"
	if job != "" {
		pattern = paths.EscapeGlob(filepath.Base(job))
	}
	files, _ := filepath.Glob(filepath.Join(paths.EscapeGlob(s.runsDir("")), pattern, "*.json"))
	slices.SortFunc(files, func(a, b string) int { return strings.Compare(filepath.Base(b), filepath.Base(a)) })
	for _, path := range files[:min(len(files), limit)] {
		if r, _, err := readRun(path); err == nil {
			runs = append(runs, r)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return runs, nil
}

// reap records the runs of a job whose processes have died and returns them, and reports whether any
// other is under way. The store must be locked.
func (s Store) reap(job string) (lapsed []*Run, busy bool, _ error) {
	for _, lock := range s.locks(job) {
		if paths.Held(lock) {
			busy = true
			continue
		}
		if r, dead, err := readRun(strings.TrimSuffix(lock, ".lock")); err == nil && dead {
			if err := save(r.path, r); err != nil {
				return nil, false, err
			}
			lapsed = append(lapsed, r)
		}
		_ = os.Remove(lock) // or its run has, just now
	}
	return lapsed, busy, nil
}

// anyLapsed reports whether some run's process has died unnoticed.
func (s Store) anyLapsed() bool {
	jobs, _ := s.Jobs()
	return slices.ContainsFunc(jobs, func(j *Job) bool {
		return slices.ContainsFunc(s.locks(j.Name), func(lock string) bool { return !paths.Held(lock) })
	})
}

func (s Store) locks(job string) []string {
	found, _ := filepath.Glob(filepath.Join(paths.EscapeGlob(s.runsDir(job)), "*.lock"))
	return found
}
