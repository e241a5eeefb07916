package repl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools/shell"
	"github.com/bamboo/bamboo/internal/ui"
)

const (
	jobPollInterval = 500 * time.Millisecond
	maxJobLineShown = 200
)

// lookForJobs tells the watcher that a job may have begun or ended. It may be called by a turn.
func (c *conversation) lookForJobs() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.toolbox = c.agent.Toolbox()
	nudge(c.jobsChanged)
}

// watchJobs keeps count of the background jobs, and tells of each that ends. It sleeps while there are none.
func (c *conversation) watchJobs(ctx context.Context) {
	var running []shell.JobState
	for {
		var poll <-chan time.Time
		if len(running) > 0 {
			poll = time.After(jobPollInterval)
		}
		select {
		case <-ctx.Done():
			return
		case <-c.jobsChanged:
		case <-poll:
		}
		running = c.reportEndedJobs(running)
	}
}

// reportEndedJobs takes the jobs that were running, and returns those that are.
func (c *conversation) reportEndedJobs(before []shell.JobState) []shell.JobState {
	c.mu.Lock()
	box := c.toolbox
	c.mu.Unlock()
	jobs := box.Jobs()

	for _, job := range before {
		i := slices.IndexFunc(jobs, func(now shell.JobState) bool { return now.Started.Equal(job.Started) })
		switch {
		case i < 0: // The tools have started afresh.
			c.tell(ui.Dim, fmt.Sprintf("job %d was stopped: %s", job.Number, commandOf(job)))
		case !jobs[i].Running:
			c.tell(ui.Dim, fmt.Sprintf("job %d %s: %s", job.Number, stateOf(jobs[i]), commandOf(job)))
		}
	}

	running := slices.DeleteFunc(jobs, func(job shell.JobState) bool { return !job.Running })
	if len(running) != len(before) {
		c.update(func() { c.state.jobs = len(running) })
	}
	return running
}

func commandOf(job shell.JobState) string {
	return text.Clip(text.OneLine(job.Line), maxJobLineShown)
}

func stateOf(job shell.JobState) string {
	if job.Running {
		return "running for " + time.Since(job.Started).Truncate(time.Second).String()
	}
	return "ended with code " + strconv.Itoa(job.Code)
}

func (c *conversation) jobs(_ context.Context, argument string) error {
	if argument == "" {
		c.listJobs()
		return nil
	}
	written, stops := strings.CutPrefix(argument, "stop ")
	number, err := strconv.Atoi(strings.TrimSpace(written))
	if err != nil {
		return errors.New("type /jobs to list them, /jobs N for the output of one, or /jobs stop N")
	}
	if stops {
		return c.agent.Toolbox().EndJob(number)
	}

	output, err := c.agent.Toolbox().PeekJob(number)
	if err != nil {
		return err
	}
	c.showOutput(cmp.Or(output, "it has printed nothing since the model last read it"))
	return nil
}

func (c *conversation) listJobs() {
	var rows [][]string
	for _, job := range c.agent.Toolbox().Jobs() {
		rows = append(rows, []string{"job " + strconv.Itoa(job.Number), stateOf(job) + ": " + commandOf(job)})
	}
	if len(rows) == 0 {
		c.tell(ui.Dim, "there are no background jobs")
		return
	}
	c.tellTable(rows)
}
