package schedule

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/text"
)

const maxPromptBytes = 100_000

// These are the values of [Job.Overlap] and [Job.Missed].
const (
	Skip  = "skip"  // Do not run for the slot. Both fields take this.
	Allow = "allow" // Run beside the run that is still going.
	Queue = "queue" // Run once the run that is still going has ended.
	Once  = "once"  // Run once for all the slots that were missed.
)

// Job is a prompt, and when and how to run it. Each time at which it is due is called a slot.
type Job struct {
	Name string `json:"name"`
	When
	// Overlap is what to do when a slot comes while the last run is still going.
	Overlap string `json:"overlap"`
	// Missed is what to do about slots that passed with no scheduler running.
	Missed  string `json:"missed"`
	Enabled bool   `json:"enabled"`
	Prompt  string `json:"prompt"`
	Cwd     string `json:"cwd"`
	// Args are flags of `bamboo run`.
	Args      []string `json:"args"`
	OnFailure string   `json:"on_failure,omitempty"`
	// Notify names the receivers of a job that comes from a file.
	Notify []string `json:"notify,omitempty"`
	// Rights is set if a model made the job, and is the most that the job may do.
	Rights  *profile.Rights `json:"rights,omitempty"`
	Created time.Time       `json:"created"`
	// Done is the time up to which slots have been dealt with.
	Done time.Time `json:"done"`
	// Queued is when a slot was last seen to be waiting for the run before.
	Queued time.Time `json:"queued,omitzero"`
}

// Upcoming returns the job's next slot, or the zero time if it has none.
func (j *Job) Upcoming() time.Time {
	if !j.Enabled {
		return time.Time{}
	}
	return j.Next(j.Done)
}

// Check fills in a job's defaults and reports what is wrong with it.
func (j *Job) Check() error {
	j.fillDefaults()
	if err := CheckName(j.Name); err != nil {
		return err
	}

	switch {
	case strings.TrimSpace(j.Prompt) == "" || len(j.Prompt) > maxPromptBytes:
		return invalidf("give a prompt of up to %s", text.Size(maxPromptBytes))
	case j.Overlap != Skip && j.Overlap != Allow && j.Overlap != Queue:
		return invalidf("overlap must be skip, queue or allow")
	case j.Missed != Skip && j.Missed != Once:
		return invalidf("missed must be skip or once")
	default:
		return nil
	}
}

func (j *Job) fillDefaults() {
	j.Overlap = cmp.Or(j.Overlap, Skip)

	// A job with only one slot would never run if that were skipped.
	repeats := j.Cron != "" || j.Every != ""
	if repeats {
		j.Missed = cmp.Or(j.Missed, Skip)
	} else {
		j.Missed = cmp.Or(j.Missed, Once)
	}
}

// CheckName refuses a name that could not be that of a folder on every system.
func CheckName(name string) error {
	if regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]{0,63}$`).MatchString(name) {
		return nil
	}
	return invalidf("the name %q will not do; use up to 64 letters, digits, dots, dashes and underscores",
		text.Clip(name, 70))
}

// enable lets a job run again from now on. The slots that passed meanwhile were not wanted, so they do not
// count as missed.
func (j *Job) enable(now time.Time) error {
	if j.Enabled {
		return nil
	}
	if j.Next(now).IsZero() {
		return invalidf("the time of %s has passed; run it now with `bamboo cron run`, or add it again", j.Name)
	}
	j.Enabled = true
	j.Done = now.UTC()
	j.Queued = time.Time{}
	return nil
}

// InvalidError is a fault in what was asked of the store, rather than in the store.
type InvalidError struct{ error }

func invalidf(format string, args ...any) error {
	return InvalidError{error: fmt.Errorf(format, args...)}
}
