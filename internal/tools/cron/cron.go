// Package cron is the tool by which a model schedules work for later.
package cron

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/schedule"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

const minInterval = time.Minute

// Cron is one agent's use of the store. It sees its workspace's jobs, and can change only those that a model made.
type Cron struct {
	Store     schedule.Store
	Workspace string
	MaxJobs   int
	// Inherit returns the flags of the present run and its rights, for a job with this prompt.
	Inherit func(prompt string) ([]string, *profile.Rights, error)
}

type args struct {
	Action string `json:"action" jsonschema:"add, list, remove, enable or disable"`
	Name   string `json:"name,omitempty"`
	Prompt string `json:"prompt,omitempty" jsonschema:"The whole task; the job sees nothing of this conversation"`
	Cron   string `json:"cron,omitempty" jsonschema:"Like 30 7 * * 1-5"`
	Every  string `json:"every,omitempty" jsonschema:"Like 15m or 1d"`
	In     string `json:"in,omitempty" jsonschema:"Once, after this long"`
	At     string `json:"at,omitempty" jsonschema:"Once, like 2027-01-31 09:30"`
	Zone   string `json:"tz,omitempty" jsonschema:"Like Europe/Paris; by default this machine's"`
}

// Tool returns the cron tool.
func (c *Cron) Tool() tools.Tool {
	const description = "Schedule a prompt to run later in this workspace, unattended. " +
		"To add, give name, prompt and one of cron, every, in and at."
	return tools.Typed("cron", description, c.prepare)
}

func (c *Cron) prepare(a args) (*tools.Action, error) {
	switch a.Action {
	case "list":
		return c.prepareList(a), nil
	case "add":
		return c.prepareAdd(a)
	case string(schedule.Remove), string(schedule.Enable), string(schedule.Disable):
		return c.prepareChange(a), nil
	default:
		return nil, errors.New("action must be add, list, remove, enable or disable")
	}
}

func (c *Cron) prepareList(a args) *tools.Action {
	return &tools.Action{
		Subject: a.Action,
		Run:     func(context.Context, tools.Permit) (tools.Result, error) { return c.list() },
	}
}

func (c *Cron) prepareAdd(a args) (*tools.Action, error) {
	job, err := c.newJob(a, time.Now())
	if err != nil {
		return nil, err
	}
	return &tools.Action{
		Subject: a.Action,
		Writes:  true,
		Preview: func() (string, error) {
			return fmt.Sprintf("add %s, %s:\n%s", job.Name, job.When, job.Prompt), nil
		},
		Run: func(context.Context, tools.Permit) (tools.Result, error) { return c.add(a) },
	}, nil
}

func (c *Cron) prepareChange(a args) *tools.Action {
	return &tools.Action{
		Subject: a.Action,
		Writes:  true,
		Preview: func() (string, error) { return a.Action + " " + a.Name, nil },
		Run: func(context.Context, tools.Permit) (tools.Result, error) {
			return c.change(schedule.Change(a.Action), a.Name)
		},
	}
}

// owns reports whether a job was made by a model in this workspace. Only such jobs carry rights.
func (c *Cron) owns(job *schedule.Job) bool {
	return job.Rights != nil && job.Cwd == c.Workspace
}

// newJob builds and checks the job that a call describes.
func (c *Cron) newJob(a args, now time.Time) (*schedule.Job, error) {
	request := schedule.WhenSpec{
		Cron:  a.Cron,
		Every: a.Every,
		In:    a.In,
		At:    a.At,
		Zone:  a.Zone,
	}
	when, err := request.Parse(now)
	if err != nil {
		return nil, err
	}
	if every, err := schedule.ParseSpan(a.Every); err == nil && every < minInterval {
		return nil, fmt.Errorf("every must be at least %s", minInterval)
	}

	flags, rights, err := c.Inherit(a.Prompt)
	if err != nil {
		return nil, err
	}
	job := &schedule.Job{
		Name:   a.Name,
		Prompt: a.Prompt,
		Cwd:    c.Workspace,
		When:   when,
		Args:   flags,
		Rights: rights,
	}
	if err := job.Check(); err != nil {
		return nil, err
	}
	return job, nil
}

// add works the times out afresh, since an approval may have taken a while.
func (c *Cron) add(a args) (tools.Result, error) {
	now := time.Now()
	job, err := c.newJob(a, now)
	if err != nil {
		return tools.Result{}, err
	}
	if err := c.Store.Add(job, now, c.checkRoom); err != nil {
		return tools.Result{}, err
	}
	return tools.Textf("%s is first due at %s. Jobs run only while the user has `bamboo cron serve` running.",
		job.Name, job.Upcoming().Format(time.RFC3339))
}

// checkRoom refuses another job if models have scheduled as many as they may in this workspace.
func (c *Cron) checkRoom(jobs []*schedule.Job) error {
	scheduled := 0
	for _, job := range jobs {
		if c.owns(job) && !job.Next(job.Done).IsZero() {
			scheduled++
		}
	}
	if scheduled >= c.MaxJobs {
		return fmt.Errorf("max_jobs is %d, and that many are scheduled; remove one", c.MaxJobs)
	}
	return nil
}

// change removes, enables or disables a job.
func (c *Cron) change(change schedule.Change, name string) (tools.Result, error) {
	if err := c.Store.Apply(change, name, time.Now(), c.checkOwner); err != nil {
		return tools.Result{}, err
	}
	return tools.Textf("%s is %sd.", name, change) // Each of the three verbs ends in e.
}

func (c *Cron) checkOwner(job *schedule.Job) error {
	if !c.owns(job) {
		return errors.New("that job was not made by a model in this workspace, so only the user can change it")
	}
	return nil
}

func (c *Cron) list() (tools.Result, error) {
	jobs, err := c.Store.Jobs()
	if err != nil {
		return tools.Result{}, err
	}

	lines := []string{"It is now " + time.Now().Format(time.RFC3339) + "."}
	for _, job := range jobs {
		if job.Cwd == c.Workspace {
			lines = append(lines, c.describe(job))
		}
	}
	return tools.Result{Text: strings.Join(lines, "\n")}, nil
}

// describe returns a job's line in the list.
func (c *Cron) describe(job *schedule.Job) string {
	next := "not due again"
	if slot := job.Upcoming(); !slot.IsZero() {
		next = "next at " + slot.Format(time.RFC3339)
	}

	last := "never run"
	if runs, _ := c.Store.Runs(job.Name, 1); len(runs) > 0 {
		last = "last " + string(runs[0].Status)
	}

	prompt := text.Clip(text.OneLine(job.Prompt), 200)
	return fmt.Sprintf("%s (%s; enabled: %t; %s; %s): %s", job.Name, job.When, job.Enabled, next, last, prompt)
}
