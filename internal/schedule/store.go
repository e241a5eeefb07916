// Package schedule keeps jobs and the record of their runs on disk, and says which are due.
//
// Any number of processes may share the store. Each change is made under a lock. A run holds a lock of its
// own, so it can be seen to have died with its process.
package schedule

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/text"
)

// Version is the format of the runs, and of the jobs unless they need guardedVersion.
const Version = 1

// guardedVersion is the format of jobs whose rights have limits on commands, or another agent's rules. A bamboo that
// knows neither refuses the file, where it would otherwise run the jobs with more rights than they were given.
const guardedVersion = 2

const (
	maxJobs          = 1000
	maxJobsFileBytes = 2 * maxJobs * maxPromptBytes
	lockTimeout      = 30 * time.Second
)

// Store is the folder of the user's schedules, or that of one file of jobs.
type Store struct {
	Dir string
	// isServed is true of a file's. Its many goroutines wait at turns, which is quicker than waiting for a file.
	isServed bool
	turns    *sync.Mutex
}

// Open returns the user's store. It touches nothing until it is used.
func Open() Store {
	return Store{Dir: filepath.Join(paths.Data(), "cron")}
}

type jobsFile struct {
	Version int    `json:"version"`
	Jobs    []*Job `json:"jobs"`
}

func (s Store) jobsPath() string {
	return filepath.Join(s.Dir, "jobs.json")
}

// Jobs lists the jobs in order of name.
func (s Store) Jobs() ([]*Job, error) {
	path := s.jobsPath()
	content, err := paths.ReadText(path, maxJobsFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}

	// The version is checked before the error, since a newer format may not decode.
	var file jobsFile
	err = json.Unmarshal([]byte(content), &file)
	if file.Version > guardedVersion {
		return nil, fmt.Errorf("%s is in schedule format %d, and this bamboo reads up to %d; upgrade bamboo",
			path, file.Version, guardedVersion)
	}
	if err != nil {
		return nil, damagedJobsError(path, err)
	}
	if slices.Contains(file.Jobs, nil) {
		return nil, damagedJobsError(path, errors.New("a job is null"))
	}
	return file.Jobs, nil
}

func damagedJobsError(path string, cause error) error {
	return fmt.Errorf("%s is damaged (%w); mend it, or move it away", path, cause)
}

// Job finds a job by name.
func (s Store) Job(name string) (*Job, error) {
	jobs, err := s.Jobs()
	if err != nil {
		return nil, err
	}
	return findJob(jobs, name)
}

func findJob(jobs []*Job, name string) (*Job, error) {
	var names []string
	for _, job := range jobs {
		if job.Name == name {
			return job, nil
		}
		names = append(names, job.Name)
	}
	if nearest, ok := text.Nearest(name, names); ok {
		return nil, invalidf("there is no job %q; did you mean %q?", name, nearest)
	}
	return nil, invalidf("there is no job %q; `bamboo cron list` shows them", name)
}

// Add stores a new job, unless admit, which is given the other jobs, returns an error.
func (s Store) Add(job *Job, now time.Time, admit func([]*Job) error) error {
	if err := job.Check(); err != nil {
		return err
	}
	job.Enabled = true
	job.Created = now.UTC()
	job.Done = now.UTC()

	return s.update(func(jobs []*Job) ([]*Job, error) {
		nameTaken := slices.ContainsFunc(jobs, func(other *Job) bool { return strings.EqualFold(other.Name, job.Name) })
		if nameTaken {
			return nil, invalidf("there is already a job %q; remove it, or choose another name", job.Name)
		}
		if len(jobs) >= maxJobs {
			return nil, invalidf("there are %d jobs, which is the limit; remove some", maxJobs)
		}
		if err := admit(jobs); err != nil {
			return nil, err
		}
		return append(jobs, job), nil
	})
}

// Change is something that can be done to a job.
type Change string

// These are the changes that [Store.Apply] makes.
const (
	Remove  Change = "remove"
	Enable  Change = "enable"
	Disable Change = "disable"
)

// Apply makes a change to a job, unless admit returns an error. The job's runs stay on record, and a run
// that is under way goes on.
func (s Store) Apply(change Change, name string, now time.Time, admit func(*Job) error) error {
	return s.update(func(jobs []*Job) ([]*Job, error) {
		job, err := findJob(jobs, name)
		if err != nil {
			return nil, err
		}
		if err := admit(job); err != nil {
			return nil, err
		}

		switch change {
		case Remove:
			jobs = slices.DeleteFunc(jobs, func(other *Job) bool { return other == job })
		case Enable:
			if err := job.enable(now); err != nil {
				return nil, err
			}
		case Disable:
			job.Enabled = false
		}
		return jobs, nil
	})
}

// update replaces the jobs with those that change returns, under the store's lock. If change fails, the file
// of jobs stays as it is.
func (s Store) update(change func([]*Job) ([]*Job, error)) error {
	unlock, err := s.lock()
	if err != nil {
		return err
	}
	defer unlock()

	jobs, err := s.Jobs()
	if err != nil {
		return err
	}
	jobs, err = change(jobs)
	if err != nil {
		return err
	}
	slices.SortFunc(jobs, func(a, b *Job) int { return strings.Compare(a.Name, b.Name) })
	file := jobsFile{Version: Version, Jobs: jobs}
	if slices.ContainsFunc(jobs, (*Job).needsGuardedVersion) {
		file.Version = guardedVersion
	}
	return writeJSON(s.jobsPath(), file)
}

// lock keeps every other goroutine and process from changing the store.
func (s Store) lock() (unlock func(), err error) {
	endTurn := func() {}
	if s.isServed {
		s.turns.Lock()
		endTurn = s.turns.Unlock
	}
	file, err := paths.Acquire(filepath.Join(s.Dir, "lock"), lockTimeout)
	if err != nil {
		endTurn()
		return nil, fmt.Errorf("cannot lock %s: %w", s.Dir, err)
	}
	return func() {
		_ = file.Close() // Nothing was written to it.
		endTurn()
	}, nil
}

func (j *Job) needsGuardedVersion() bool {
	if j.Rights == nil {
		return false
	}
	// The mark narrows only what an allow rule covers.
	hasForeignRule := slices.ContainsFunc(j.Rights.Allow, func(rule profile.StoredRule) bool { return rule.Foreign })
	return hasForeignRule || j.Rights.MaxMemory != 0 || j.Rights.MaxProcesses != 0
}

func writeJSON(path string, value any) error {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false) // A call's arguments are shown to people as they are stored.
	if err := encoder.Encode(value); err != nil {
		return err
	}
	return paths.WriteDurably(path, data.Bytes())
}
