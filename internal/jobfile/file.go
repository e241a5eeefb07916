// Package jobfile reads the file of jobs that `bamboo serve` runs. docs/serve.md describes it.
package jobfile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/schedule"
)

const maxJobs = 1000

// These are the limits of a file that sets none.
const (
	defaultConcurrency = 4
	defaultQueue       = 1000
	defaultRate        = 6000
	defaultBody        = 1_000_000
)

const maxBody = 8_000_000

// document is the file as it is written.
type document struct {
	Jobs         map[string]writtenJob `json:"jobs"`
	Notify       map[string]Receiver   `json:"notify"`
	DailyCostUSD *float64              `json:"daily_cost_usd" min:"0.000000001"`
	Limits       Limits                `json:"limits"`
}

// Limits bound the events of webhooks.
type Limits struct {
	// Concurrency is how many run at once, of all jobs together.
	Concurrency int `json:"concurrency" min:"1" max:"256"`
	// Queue is how many of each job may wait.
	Queue int `json:"queue" min:"1" max:"10000"`
	// Rate is how many each job takes in a minute.
	Rate int          `json:"rate" min:"1"`
	Body profile.Size `json:"body"`
}

// File is a file of jobs that has been checked, as far as can be without the profiles and flows that it names.
type File struct {
	Path      string
	Jobs      []*Job // in order of name
	Receivers map[string]Receiver
	// DailyCostUSD is zero if there is no limit.
	DailyCostUSD float64
	Limits       Limits
	// Secrets are those of its webhooks and receivers, which no job needs. They come from SecretVariables, if from any.
	Secrets         []string
	SecretVariables []string
}

// Load reads a file, and reports all that is wrong with its jobs.
func Load(path string, now time.Time) (*File, error) {
	doc, err := profile.ReadYAML[document](path)
	if err != nil {
		return nil, err
	}
	// A file that is being rewritten is empty for a moment, which must not be taken for one with no jobs.
	if len(doc.Jobs) == 0 || len(doc.Jobs) > maxJobs {
		return nil, fmt.Errorf("%s: a file of jobs has from 1 to %d `jobs`; `bamboo serve --help` shows one",
			path, maxJobs)
	}

	f := &File{Path: path, Receivers: doc.Notify, Limits: withDefaults(doc.Limits)}
	if doc.DailyCostUSD != nil {
		f.DailyCostUSD = *doc.DailyCostUSD
	}
	var faults []error
	if f.Limits.Body > maxBody {
		faults = append(faults, fmt.Errorf("%s: limits.body is too large; the most is 8MB", path))
	}
	for _, name := range slices.Sorted(maps.Keys(doc.Notify)) {
		if err := f.addReceiver(name); err != nil {
			faults = append(faults, fmt.Errorf("%s: notify %s: %w", path, name, err))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(doc.Jobs)) {
		if err := f.addJob(name, doc.Jobs[name], now); err != nil {
			faults = append(faults, f.Fault(name, err))
		}
	}
	return f, errors.Join(faults...)
}

// Fault says that an error is in a job.
func (f *File) Fault(job string, err error) error {
	return fmt.Errorf("%s: job %s: %w", f.Path, job, err)
}

func withDefaults(written Limits) Limits {
	return Limits{
		Concurrency: cmp.Or(written.Concurrency, defaultConcurrency),
		Queue:       cmp.Or(written.Queue, defaultQueue),
		Rate:        cmp.Or(written.Rate, defaultRate),
		Body:        cmp.Or(written.Body, defaultBody),
	}
}

func (f *File) addJob(name string, written writtenJob, now time.Time) error {
	// Each has a folder, and on some systems the names of those ignore case.
	if slices.ContainsFunc(f.Jobs, func(other *Job) bool { return strings.EqualFold(other.Name, name) }) {
		return errors.New("another job has that name but for its case; choose another")
	}
	job, err := newJob(name, written, now)
	if err != nil {
		return err
	}
	for _, receiver := range job.Notify {
		if _, exists := f.Receivers[receiver]; !exists {
			return fmt.Errorf("it notifies %q, which is no receiver; add that under the file's `notify`", receiver)
		}
	}
	if written.Webhook != nil {
		f.addSecret(written.Webhook.Secret)
	}
	f.Jobs = append(f.Jobs, job)
	return nil
}

// Job returns the job of a name, or nil.
func (f *File) Job(name string) *Job {
	for _, job := range f.Jobs {
		if job.Name == name {
			return job
		}
	}
	return nil
}

// Schedules returns what the store keeps of the jobs.
func (f *File) Schedules() []schedule.Job {
	var jobs []schedule.Job
	for _, job := range f.Jobs {
		jobs = append(jobs, schedule.Job{
			Name:    job.Name,
			When:    job.When,
			Overlap: job.Overlap,
			Missed:  job.Missed,
			Notify:  job.Notify,
		})
	}
	return jobs
}
