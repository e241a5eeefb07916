package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/compose"
	"github.com/bamboo/bamboo/internal/schedule"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
)

func (a *app) cronCommand() *cobra.Command {
	return group("cron", "Schedule prompts",
		"  bamboo cron add --name deps --cron '0 7 * * 1' --max-cost 1 'report outdated dependencies'\n  bamboo cron serve\n  bamboo cron log",
		a.cronAdd(), a.cronList(), a.cronChange("rm", "Remove a job; its runs stay on record", schedule.Remove),
		a.cronChange("enable", "Let a job run again", schedule.Enable), a.cronChange("disable", "Keep a job from running", schedule.Disable),
		a.cronRun(), a.cronLog(), a.cronServe())
}

// storeError marks a fault in what was asked of the store as one of usage.
func storeError(err error) error {
	if _, ok := errors.AsType[schedule.InvalidError](err); ok {
		return usage(err)
	}
	return err
}

type jobRow struct {
	*schedule.Job
	Next *time.Time `json:"next"`
}

func newJobRow(j *schedule.Job) jobRow {
	if next := j.Upcoming(); !next.IsZero() {
		return jobRow{j, &next}
	}
	return jobRow{j, nil}
}

func (r jobRow) due() string {
	if r.Next != nil {
		return r.Next.Format("2006-01-02 15:04:05 MST")
	}
	return map[bool]string{true: "done", false: "disabled"}[r.Enabled]
}

func (a *app) cronAdd() *cobra.Command {
	cmd := &cobra.Command{
		Use: "add --name NAME (--cron EXPR | --every D | --in D | --at TIME) PROMPT", Short: "Schedule a prompt",
		Long: "Schedule a prompt, with this folder and the flags of `bamboo run` given here. Keys and other secrets are not\nstored: a job takes them from the environment of `bamboo cron serve`.",
		Example: `  bamboo cron add --name morning --cron '0 7 * * 1-5' --tz Europe/Paris --profile jobs.yaml 'look at the failed jobs'
  bamboo cron add --name later --in 2h --on-failure 'mail -s failed me' 'check that the deploy has settled'`,
		Args: cobra.MinimumNArgs(1),
	}
	var j schedule.Job
	var when schedule.Request
	flags := cmd.Flags()
	flags.StringVar(&j.Name, "name", "", "the job's `NAME`")
	flags.StringVar(&when.Cron, "cron", "", "run by a cron `EXPR` of five fields")
	flags.StringVar(&when.Every, "every", "", "run at intervals of a `DURATION` such as 15m or 1d")
	flags.StringVar(&when.In, "in", "", "run once, after a `DURATION`")
	flags.StringVar(&when.At, "at", "", "run once, at a `TIME` such as 09:30 or '2027-01-31 09:30'")
	flags.StringVar(&when.Zone, "tz", "", "the time `ZONE` (default this machine's)")
	flags.StringVar(&j.Overlap, "overlap", "", "if the last run is still going: `skip` (the default), queue or allow")
	flags.StringVar(&j.Missed, "missed", "", "if slots were missed: `skip`, or run once (the default for --in and --at)")
	flags.StringVar(&j.OnFailure, "on-failure", "", "run `COMMAND`, with the run as JSON on its input, when one is not ok")
	f := newTaskFlags(flags)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		c, err := f.load(a.warnings)
		if err != nil {
			return err
		}
		options, err := f.options(a.warnings)
		if err != nil {
			return err
		}
		if err := agent.Check(c, options); err != nil {
			return err
		}
		now := time.Now()
		j.Prompt, j.Cwd, j.Args = strings.Join(args, " "), c.Workspace, slices.Concat(c.Args, f.ownArgs())
		if _, err := compose.Attach(f.attach); err != nil {
			return usage(err)
		}
		if j.When, err = when.Parse(now); err == nil {
			err = c.CheckStorable(append([]string{j.Prompt, j.OnFailure}, j.Args...)...)
		}
		if err != nil {
			return usage(err)
		}
		if err := schedule.Open().Add(&j, now, func([]*schedule.Job) error { return nil }); err != nil {
			return storeError(err)
		}
		row := newJobRow(&j)
		return a.report(row, fmt.Sprintf("added %s, first due at %s; jobs run while `bamboo cron serve` does", j.Name, row.due()))
	}
	return cmd
}

func (a *app) cronList() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the jobs", Example: "  bamboo cron list -o json", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			jobs, err := schedule.Open().Jobs()
			if err != nil {
				return err
			}
			var rows []jobRow
			for _, j := range jobs {
				rows = append(rows, newJobRow(j))
			}
			return list(a, rows, "NAME, SCHEDULE, NEXT, FOLDER, PROMPT", func(r jobRow) []string {
				return []string{r.Name, r.String(), r.due(), r.Cwd, text.Clip(r.Prompt, 50)}
			})
		},
	}
}

func (a *app) cronChange(name, short string, change schedule.Change) *cobra.Command {
	return &cobra.Command{
		Use: name + " NAME", Short: short, Example: "  bamboo cron " + name + " morning", Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if err := schedule.Open().Apply(change, args[0], time.Now(), func(*schedule.Job) error { return nil }); err != nil {
				return storeError(err)
			}
			return a.report(map[string]string{"name": args[0], "status": string(change) + "d"}, string(change)+"d "+args[0])
		},
	}
}

func (a *app) cronLog() *cobra.Command {
	cmd := &cobra.Command{Use: "log [NAME]", Short: "List runs, the newest first", Example: "  bamboo cron log morning -o json", Args: cobra.MaximumNArgs(1)}
	limit := cmd.Flags().UintP("limit", "n", 100, "show `N` runs")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		runs, err := schedule.Open().Runs(strings.Join(args, ""), int(min(*limit, 1e9)))
		if err == nil && len(runs) == 0 && len(args) > 0 {
			_, err = schedule.Open().Job(args[0])
		}
		if err != nil {
			return storeError(err)
		}
		return list(a, runs, "JOB, STARTED, STATUS, COST, SESSION, OUTCOME", runCells)
	}
	return cmd
}

func runCells(r *schedule.Run) []string {
	cost := "-"
	if r.CostUSD != nil {
		cost = ui.Cost(r.CostUSD)
	}
	return []string{r.Job, r.Started.Local().Format(time.DateTime), string(r.Status), cost, cmp.Or(r.Session, "-"), text.Clip(cmp.Or(r.Message, r.Text), 100)}
}
