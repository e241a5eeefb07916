package shell

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/text"
)

// maxEndingOutput is how much of its output comes with the news that a job has ended.
const maxEndingOutput = 2000

// Ending is the end of a job.
type Ending struct {
	Job  int
	Code int
	// Output is all that has not been read. It has yet to be masked, and can still be read from the job.
	Output string
}

// TakeEndings returns the ends of jobs that neither a call nor an earlier TakeEndings has reported.
func (s *Shell) TakeEndings() []Ending {
	s.mu.Lock()
	jobs := slices.Clone(s.jobs)
	s.mu.Unlock()

	var endings []Ending
	for i, job := range jobs {
		if !job.Exited() || job.modelKnowsEnd.Swap(true) {
			continue
		}
		job.output.Drain()
		endings = append(endings, Ending{Job: i + 1, Code: job.Wait(), Output: job.output.Peek(s.renderer(job))})
	}
	return endings
}

// Describe puts an ending in words for the model. It cuts the output, so that must have been masked by now.
func (e Ending) Describe() string {
	state := fmt.Sprintf("job %d ended with exit code %d", e.Job, e.Code)
	if e.Output == "" {
		return "[" + state + "]"
	}

	last := text.Tail(e.Output, maxEndingOutput)
	if len(last) < len(e.Output) {
		_, wholeLines, _ := strings.Cut(last, "\n")
		if strings.TrimSpace(wholeLines) != "" {
			last = wholeLines
		}
		state += "; call shell with job for all its output"
	}
	// It arrives in the user's place, so no line of it may pass for the user's.
	quoted := "> " + strings.ReplaceAll(strings.TrimSuffix(last, "\n"), "\n", "\n> ")
	return "[" + state + "; the last that it printed:]\n" + quoted
}
