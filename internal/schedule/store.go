// Package schedule keeps jobs and the record of their runs on disk, and says which are due. Any number
// of processes may share the store: each change is made under a lock, and a run is a lock too, so
// it lapses when its process dies.
package schedule

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/text"
)

// Version is the format of the jobs and of the runs.
const Version = 1

const (
	maxJobs      = 1000
	maxPrompt    = 100_000
	lockPatience = 30 * time.Second
)

// What to do when a slot comes while the last run is still going, and about slots that were missed.
const (
	Skip  = "skip"
	Allow = "allow" // run beside it
	Queue = "queue" // run once it has ended
	Once  = "once"  // run once for all that were missed
)

// Job is a prompt, and when and how to run it.
type Job struct {
	Name string `json:"name"`
	When
	Overlap string `json:"overlap"`
	Missed  string `json:"missed"`
	Enabled bool   `json:"enabled"`
	Prompt  string `json:"prompt"`
	Cwd     string `json:"cwd"`
	// Args are flags of `bamboo run`.
	Args      []string `json:"args"`
	OnFailure string   `json:"on_failure,omitempty"`
	// Rights is set if a model made the job, and is the most that it may do.
	Rights  *profile.Rights `json:"rights,omitempty"`
	Created time.Time       `json:"created"`
	// Done is the time up to which slots have been dealt with.
	Done time.Time `json:"done"`
	// Queued is when a slot was last seen to be waiting for the run before.
	Queued time.Time `json:"queued,omitzero"`
}

// Upcoming returns the job's next slot, or the zero time.
func (j *Job) Upcoming() time.Time {
	if !j.Enabled {
		return time.Time{}
	}
	return j.Next(j.Done)
}

// InvalidError is a fault in what was asked of the store, rather than in the store.
type InvalidError struct{ error }

func invalid(format string, args ...any) error { return InvalidError{fmt.Errorf(format, args...)} }

// Store is the folder of the user's schedules.
type Store struct{ Dir string }

// Open returns the user's store. It touches nothing.
func Open() Store { return Store{filepath.Join(paths.Data(), "cron")} }

type jobsFile struct {
	Version int    `json:"version"`
	Jobs    []*Job `json:"jobs"`
}

// Jobs lists the jobs in order of name.
func (s Store) Jobs() ([]*Job, error) {
	var file jobsFile
	path := filepath.Join(s.Dir, "jobs.json")
	content, err := paths.ReadText(path, 2*maxJobs*maxPrompt)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	err = json.Unmarshal([]byte(content), &file)
	if file.Version > Version {
		return nil, fmt.Errorf("%s is in schedule format %d, and this bamboo reads up to %d; upgrade bamboo", path, file.Version, Version)
	} else if err != nil || slices.Contains(file.Jobs, nil) {
		return nil, fmt.Errorf("%s is damaged (%w); mend it, or move it away", path, cmp.Or(err, errors.New("a job is null")))
	}
	return file.Jobs, nil
}

// Job finds a job by name.
func (s Store) Job(name string) (*Job, error) {
	jobs, err := s.Jobs()
	if err != nil {
		return nil, err
	}
	return find(jobs, name)
}

func find(jobs []*Job, name string) (*Job, error) {
	var names []string
	for _, j := range jobs {
		if names = append(names, j.Name); j.Name == name {
			return j, nil
		}
	}
	if meant, ok := text.Nearest(name, names); ok {
		return nil, invalid("there is no job %q; did you mean %q?", name, meant)
	}
	return nil, invalid("there is no job %q; `bamboo cron list` shows them", name)
}

// update changes the jobs under the store's lock.
func (s Store) update(change func([]*Job) ([]*Job, error)) error {
	lock, err := paths.Acquire(filepath.Join(s.Dir, "lock"), lockPatience)
	if err != nil {
		return fmt.Errorf("cannot lock %s: %w", s.Dir, err)
	}
	defer lock.Close()
	jobs, err := s.Jobs()
	if err == nil {
		jobs, err = change(jobs)
	}
	if err != nil {
		return err
	}
	slices.SortFunc(jobs, func(a, b *Job) int { return strings.Compare(a.Name, b.Name) })
	return save(filepath.Join(s.Dir, "jobs.json"), jobsFile{Version, jobs})
}

func save(path string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return paths.WriteDurably(path, append(data, '\n'))
}

// Check fills in a job's defaults and reports what is wrong with it.
func (j *Job) Check() error {
	if j.Overlap = cmp.Or(j.Overlap, Skip); j.Cron+j.Every == "" {
		j.Missed = cmp.Or(j.Missed, Once)
	}
	switch j.Missed = cmp.Or(j.Missed, Skip); {
	case !regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]{0,63}$`).MatchString(j.Name):
		return invalid("the name %q will not do; use up to 64 letters, digits, dots, dashes and underscores", text.Clip(j.Name, 70))
	case strings.TrimSpace(j.Prompt) == "" || len(j.Prompt) > maxPrompt:
		return invalid("give a prompt of up to %s", text.Size(maxPrompt))
	case !slices.Contains([]string{Skip, Allow, Queue}, j.Overlap):
		return invalid("overlap must be skip, queue or allow")
	case j.Missed != Skip && j.Missed != Once:
		return invalid("missed must be skip or once")
	}
	return nil
}

// Add stores a new job, unless admit, which is given the others, objects.
func (s Store) Add(j *Job, now time.Time, admit func([]*Job) error) error {
	if err := j.Check(); err != nil {
		return err
	}
	j.Enabled, j.Created, j.Done = true, now.UTC(), now.UTC()
	return s.update(func(jobs []*Job) ([]*Job, error) {
		if slices.ContainsFunc(jobs, func(other *Job) bool { return strings.EqualFold(other.Name, j.Name) }) {
			return nil, invalid("there is already a job %q; remove it, or choose another name", j.Name)
		} else if len(jobs) >= maxJobs {
			return nil, invalid("there are %d jobs, which is the limit; remove some", maxJobs)
		}
		return append(jobs, j), admit(jobs)
	})
}

// Change is something that can be done to a job.
type Change string

// The changes.
const (
	Remove  Change = "remove"
	Enable  Change = "enable"
	Disable Change = "disable"
)

// Apply makes a change to a job, unless admit objects. Its runs stay on record, and one under way goes on.
func (s Store) Apply(change Change, name string, now time.Time, admit func(*Job) error) error {
	return s.update(func(jobs []*Job) ([]*Job, error) {
		j, err := find(jobs, name)
		if err == nil {
			err = admit(j)
		}
		switch {
		case err != nil:
			return nil, err
		case change == Remove:
			return slices.DeleteFunc(jobs, func(other *Job) bool { return other == j }), nil
		case change == Enable && !j.Enabled && j.Next(now).IsZero():
			return nil, invalid("the time of %s has passed; run it now with `bamboo cron run`, or add it again", name)
		case change == Enable && !j.Enabled: // the slots meanwhile were not wanted, so they were not missed
			j.Done, j.Queued = now.UTC(), time.Time{}
		}
		j.Enabled = change == Enable
		return jobs, nil
	})
}
