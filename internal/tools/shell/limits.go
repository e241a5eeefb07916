package shell

import (
	"fmt"
	"runtime"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/text"
)

// maxQuotedLine is how much of a command line is quoted to say which one was killed.
const maxQuotedLine = 80

// limited applies the shell's limits to a runner's commands, or says that this system cannot.
func (s *Shell) limited(runner proc.Runner) proc.Runner {
	if !proc.CanLimit && s.Limits != (proc.Limits{}) {
		s.warnOnce("--max-memory and --max-processes cannot be enforced on " + runtime.GOOS +
			", so commands run without them")
	}
	return proc.Limited{Runner: runner, Limits: s.Limits}
}

// excessNotes tells the model of the limits that have been exceeded since it was last told: by this job, and by
// the commands that run in the background.
func (s *Shell) excessNotes(own *job) []string {
	var notes []string
	for _, job := range append(s.survivors(), own) {
		excess := job.Excess()
		if excess == nil || job.modelKnowsExcess.Swap(true) {
			continue
		}
		s.reportExcess(job)
		subject := job.name()
		if job == own {
			subject = "the command"
		}
		notes = append(notes, fmt.Sprintf("%s was killed: %v; only the user can raise that, "+
			"so use fewer workers or do less at a time", subject, excess))
	}
	return notes
}

// ReportExcesses tells the user of the background commands that have been killed since they were last read.
func (s *Shell) ReportExcesses() {
	for _, job := range s.survivors() {
		s.reportExcess(job)
	}
}

func (s *Shell) reportExcess(job *job) {
	if excess := job.Excess(); excess != nil && !job.userKnowsExcess.Swap(true) {
		s.Emit(event.Warning{Message: fmt.Sprintf("%s was killed: %v", job.name(), excess)})
	}
}

func (j *job) name() string { return "`" + text.Clip(text.OneLine(j.line), maxQuotedLine) + "`" }
