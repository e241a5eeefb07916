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
	return tools.Typed("cron", "Schedule a prompt to run later in this workspace, unattended. To add, give name, prompt and one of cron, every, in and at.", c.prepare)
}

func (c *Cron) prepare(a args) (*tools.Action, error) {
	action := &tools.Action{Subject: a.Action, Writes: a.Action != "list"}
	switch change := schedule.Change(a.Action); {
	case a.Action == "list":
		action.Run = func(context.Context, tools.Permit) (tools.Result, error) { return c.list() }
	case a.Action == "add":
		j, err := c.job(a, time.Now())
		if err != nil {
			return nil, err
		}
		action.Preview = func() (string, error) { return fmt.Sprintf("add %s, %s:\n%s", j.Name, j.When, j.Prompt), nil }
		action.Run = func(context.Context, tools.Permit) (tools.Result, error) { return c.add(a) }
	case change == schedule.Remove, change == schedule.Enable, change == schedule.Disable:
		action.Preview = func() (string, error) { return a.Action + " " + a.Name, nil }
		action.Run = func(context.Context, tools.Permit) (tools.Result, error) {
			return tools.Result{Text: fmt.Sprintf("%s is %sd.", a.Name, change)}, c.Store.Apply(change, a.Name, time.Now(), func(j *schedule.Job) error {
				if !c.owns(j) {
					return errors.New("that job was not made by a model in this workspace, so only the user can change it")
				}
				return nil
			})
		}
	default:
		return nil, errors.New("action must be add, list, remove, enable or disable")
	}
	return action, nil
}

func (c *Cron) owns(j *schedule.Job) bool { return j.Rights != nil && j.Cwd == c.Workspace }

func (c *Cron) job(a args, now time.Time) (_ *schedule.Job, err error) {
	j := &schedule.Job{Name: a.Name, Prompt: a.Prompt, Cwd: c.Workspace}
	if j.When, err = (schedule.Request{Cron: a.Cron, Every: a.Every, In: a.In, At: a.At, Zone: a.Zone}).Parse(now); err != nil {
		return nil, err
	}
	if every, err := schedule.ParseSpan(a.Every); err == nil && every < minInterval {
		return nil, fmt.Errorf("every must be at least %s", minInterval)
	}
	if j.Args, j.Rights, err = c.Inherit(j.Prompt); err != nil {
		return nil, err
	}
	return j, j.Check()
}

// add works the times out afresh, since an approval may have taken a while.
func (c *Cron) add(a args) (tools.Result, error) {
	now := time.Now()
	j, err := c.job(a, now)
	if err == nil {
		err = c.Store.Add(j, now, func(others []*schedule.Job) error {
			mine := 0
			for _, other := range others {
				if c.owns(other) && !other.Next(other.Done).IsZero() {
					mine++
				}
			}
			if mine >= c.MaxJobs {
				return fmt.Errorf("max_jobs is %d, and that many are scheduled; remove one", c.MaxJobs)
			}
			return nil
		})
	}
	if err != nil {
		return tools.Result{}, err
	}
	return tools.Textf("%s is first due at %s. Jobs run only while the user has `bamboo cron serve` running.", j.Name, j.Upcoming().Format(time.RFC3339))
}

func (c *Cron) list() (tools.Result, error) {
	jobs, err := c.Store.Jobs()
	lines := []string{"It is now " + time.Now().Format(time.RFC3339) + "."}
	for _, j := range jobs {
		if j.Cwd != c.Workspace {
			continue
		}
		next, last := "not due again", "never run"
		if slot := j.Upcoming(); !slot.IsZero() {
			next = "next at " + slot.Format(time.RFC3339)
		}
		if runs, _ := c.Store.Runs(j.Name, 1); len(runs) > 0 {
			last = "last " + string(runs[0].Status)
		}
		lines = append(lines, fmt.Sprintf("%s (%s; enabled: %t; %s; %s): %s", j.Name, j.When, j.Enabled, next, last, text.Clip(text.OneLine(j.Prompt), 200)))
	}
	return tools.Result{Text: strings.Join(lines, "\n")}, err
}
