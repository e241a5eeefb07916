package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/schedule"
)

type cronAddFlags struct {
	name      string
	when      schedule.WhenSpec
	overlap   string
	missed    string
	onFailure string
	task      *taskFlags
}

func (a *app) cronAddCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add --name NAME (--cron EXPR | --every D | --in D | --at TIME) PROMPT",
		Short: "Schedule a prompt",
		Long: "Schedule a prompt, with this folder and the flags of `bamboo run` given here. " +
			"Keys and other secrets are not\n" +
			"stored: a job takes them from the environment of `bamboo cron serve`.",
		Example: "  bamboo cron add --name morning --cron '0 7 * * 1-5' --tz Europe/Paris --profile jobs.yaml " +
			"'look at the failed jobs'\n" +
			"  bamboo cron add --name later --in 2h --on-failure 'mail -s failed me' " +
			"'check that the deploy has settled'",
		Args: cobra.MinimumNArgs(1),
	}

	f := &cronAddFlags{}
	flags := cmd.Flags()
	flags.StringVar(&f.name, "name", "", "the job's `NAME`")
	flags.StringVar(&f.when.Cron, "cron", "", "run by a cron `EXPR` of five fields")
	flags.StringVar(&f.when.Every, "every", "", "run at intervals of a `DURATION` such as 15m or 1d")
	flags.StringVar(&f.when.In, "in", "", "run once, after a `DURATION`")
	flags.StringVar(&f.when.At, "at", "", "run once, at a `TIME` such as 09:30 or '2027-01-31 09:30'")
	flags.StringVar(&f.when.Zone, "tz", "", "the time `ZONE` (default this machine's)")
	flags.StringVar(&f.overlap, "overlap", "", "if the last run is still going: `skip` (the default), queue or allow")
	flags.StringVar(&f.missed, "missed", "",
		"if slots were missed: `skip`, or run once (the default for --in and --at)")
	flags.StringVar(&f.onFailure, "on-failure", "",
		"run `COMMAND`, with the run as JSON on its input, when one is not ok or is missed")
	f.task = newTaskFlags(flags)

	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return a.addJob(f, strings.Join(args, " "))
	}
	return cmd
}

func (a *app) addJob(f *cronAddFlags, prompt string) error {
	c, err := a.loadRunnableTask(f.task)
	if err != nil {
		return err
	}

	now := time.Now()
	when, err := f.when.Parse(now)
	if err != nil {
		return usage(err)
	}
	job := &schedule.Job{
		Name:      f.name,
		When:      when,
		Prompt:    prompt,
		Cwd:       c.Workspace,
		Args:      slices.Concat(c.Args, f.task.ownArgs()),
		Overlap:   f.overlap,
		Missed:    f.missed,
		OnFailure: f.onFailure,
	}
	storedText := append([]string{job.Prompt, job.OnFailure}, job.Args...)
	if err := c.CheckStorable(storedText...); err != nil {
		return usage(err)
	}

	// The user is bound only by the store's own limits.
	admitAny := func([]*schedule.Job) error { return nil }
	if err := schedule.Open().Add(job, now, admitAny); err != nil {
		return storeError(err)
	}

	row := newJobRow(job)
	plain := fmt.Sprintf("added %s, first due at %s; jobs run while `bamboo cron serve` does", job.Name, row.due())
	return a.report(row, plain)
}

// loadRunnableTask loads the profile and checks the files that the flags name, so that a mistake is reported
// when the job is added rather than when it falls due.
func (a *app) loadRunnableTask(f *taskFlags) (*config.Config, error) {
	c, err := f.load(a.warnings)
	if err != nil {
		return nil, err
	}
	return c, f.check(c, a.warnings)
}
