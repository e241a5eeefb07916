package cli

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/internal/schedule"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
)

func (a *app) cronCommand() *cobra.Command {
	const example = `  bamboo cron add --name deps --cron '0 7 * * 1' --max-cost 1 'report outdated dependencies'
  bamboo cron serve
  bamboo cron log`
	return group("cron", "Schedule prompts", example,
		a.cronAddCommand(),
		a.cronListCommand(),
		a.cronChangeCommand("rm", "Remove a job; its runs stay on record", schedule.Remove),
		a.cronChangeCommand("enable", "Let a job run again", schedule.Enable),
		a.cronChangeCommand("disable", "Keep a job from running", schedule.Disable),
		a.cronRunCommand(),
		a.cronLogCommand(),
		a.cronServeCommand(),
	)
}

// storeError makes a usage error of a request that the job store found invalid, and leaves other errors alone.
func storeError(err error) error {
	if _, ok := errors.AsType[schedule.InvalidError](err); ok {
		return usage(err)
	}
	return err
}

// jobRow is a job as `cron add` and `cron list` print it.
type jobRow struct {
	*schedule.Job
	// Next is nil if the job is disabled or has no run left.
	Next *time.Time `json:"next"`
}

func newJobRow(job *schedule.Job) jobRow {
	row := jobRow{Job: job}
	if next := job.Upcoming(); !next.IsZero() {
		row.Next = &next
	}
	return row
}

// due says when the job runs next, or why it does not.
func (r jobRow) due() string {
	switch {
	case r.Next != nil:
		return r.Next.Format("2006-01-02 15:04:05 MST")
	case r.Enabled:
		return "done"
	default:
		return "disabled"
	}
}

func (r jobRow) cells() []string {
	return []string{r.Name, r.String(), r.due(), r.Cwd, text.Clip(r.Prompt, 50)}
}

func (a *app) cronListCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the jobs",
		Example: "  bamboo cron list -o json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return a.listJobs()
		},
	}
}

func (a *app) listJobs() error {
	jobs, err := schedule.Open().Jobs()
	if err != nil {
		return err
	}

	var rows []jobRow
	for _, job := range jobs {
		rows = append(rows, newJobRow(job))
	}
	return list(a, rows, "NAME, SCHEDULE, NEXT, FOLDER, PROMPT", jobRow.cells)
}

// changedJob is the output of `cron rm`, `cron enable` and `cron disable`.
type changedJob struct {
	Name string `json:"name"`
	// Status is removed, enabled or disabled.
	Status string `json:"status"`
}

func (a *app) cronChangeCommand(name, short string, change schedule.Change) *cobra.Command {
	return &cobra.Command{
		Use:     name + " NAME",
		Short:   short,
		Example: "  bamboo cron " + name + " morning",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return a.changeJob(args[0], change)
		},
	}
}

func (a *app) changeJob(name string, change schedule.Change) error {
	// Unlike a model, the user may change any job.
	admitAny := func(*schedule.Job) error { return nil }
	if err := schedule.Open().Apply(change, name, time.Now(), admitAny); err != nil {
		return storeError(err)
	}

	pastTense := string(change) + "d"
	return a.report(changedJob{Name: name, Status: pastTense}, pastTense+" "+name)
}

func (a *app) cronLogCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "log [NAME]",
		Short:   "List runs, those of `bamboo serve` too, the newest first",
		Example: "  bamboo cron log morning -o json",
		Args:    cobra.MaximumNArgs(1),
	}
	limit := cmd.Flags().UintP("limit", "n", 100, "show `N` runs")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return a.listJobRuns(args, *limit)
	}
	return cmd
}

// listJobRuns lists the runs of the job that args names, or else of all jobs.
func (a *app) listJobRuns(args []string, limit uint) error {
	const maxLimit = 1e9 // It fits in an int on every platform.

	name := optionalArg(args, 0)
	runs, err := schedule.Log(name, int(min(limit, maxLimit)))
	if err != nil {
		return storeError(err)
	}
	return list(a, runs, "JOB, STARTED, STATUS, COST, SESSION, OUTCOME", jobRunCells)
}

func jobRunCells(run *schedule.Run) []string {
	cost := "-"
	if run.CostUSD != nil {
		cost = ui.Cost(run.CostUSD)
	}
	outcome := []string{text.Clip(cmp.Or(run.Message, run.Text), 100)}
	if run.OnFailureError != "" {
		outcome = append(outcome, "[--on-failure failed: "+text.Clip(run.OnFailureError, 100)+"]")
	}
	for _, receiver := range slices.Sorted(maps.Keys(run.NotifyErrors)) {
		outcome = append(outcome, "[failed to notify "+receiver+": "+text.Clip(run.NotifyErrors[receiver], 100)+"]")
	}
	return []string{
		run.Job,
		run.Started.Local().Format(time.DateTime),
		string(run.Status),
		cost,
		cmp.Or(run.Session, run.FlowRun, "-"),
		strings.Join(outcome, " "),
	}
}
