package cli

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/approval"
	"github.com/bamboo/bamboo/internal/compose"
	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/rights"
	"github.com/bamboo/bamboo/internal/schedule"
	"github.com/bamboo/bamboo/internal/watchdog"
)

func (a *app) cronRunCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "run NAME",
		Short:   "Run a job now, with the output and exit code of `bamboo run`",
		Example: "  bamboo cron run morning",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.runJobNow(cmd.Context(), args[0])
		},
	}
}

func (a *app) runJobNow(ctx context.Context, name string) error {
	claims, err := schedule.Open().ClaimNow(name, time.Now())
	if err != nil {
		return storeError(err)
	}

	// The last claim is the new run. Any before it are earlier runs whose process was found dead.
	current := claims[len(claims)-1]

	// The run abandons whatever is stuck in it. The process has no limit, so that an alert gets all its time.
	limitOutput := func(limit time.Duration) { a.limitOutput(ctx, limit) }
	result := a.runClaim(ctx, current, a.ui().Print, limitOutput)
	for _, claim := range claims {
		a.notifyIfFailed(claim)
	}
	return a.finish(current.Job.Name, result)
}

func (a *app) cronServeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Run the jobs as they fall due",
		Long: "Run the jobs as they fall due, printing a line for each run. " +
			"A signal interrupts those under way, records them, and exits 0.",
		Example: "  bamboo cron serve",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.serveJobs(cmd.Context())
		},
	}
}

func (a *app) serveJobs(ctx context.Context) error {
	// Claims are handled concurrently, so the printer must exist before the first one.
	printer := a.ui()
	report := a.jobReporter()

	handle := func(claim schedule.Claim) {
		// Other claims are for runs that are over already, such as a skipped slot.
		if claim.Run.Status == schedule.Running {
			a.runClaim(ctx, claim, a.jobWarnings(claim.Job), func(time.Duration) {})
		}
		report(claim.Run)
		a.notifyIfFailed(claim)
	}
	warn := func(err error) { printer.Warn(err.Error()) }
	return schedule.Open().Serve(ctx, handle, warn)
}

// jobWarnings returns a sink that prints only warnings, each after the job's name.
func (a *app) jobWarnings(job *schedule.Job) event.Sink {
	return func(e event.Event) {
		if warning, ok := e.Body.(event.Warning); ok {
			a.ui().Warn(job.Name + ": " + warning.Message)
		}
	}
}

// runClaim does a run that has been claimed, and records its session and how it ended. It passes the run's
// time limit to noteLimit as soon as that is known.
func (a *app) runClaim(
	ctx context.Context, claim schedule.Claim, sink event.Sink, noteLimit func(time.Duration),
) *event.Result {
	recordSession := func(e event.Event) {
		if start, ok := e.Body.(event.RunStart); ok && claim.Run.Session == "" {
			_ = claim.Run.Begin(start.Session) // If the disk is at fault, Finish will say so.
		}
		sink(e)
	}
	result, err := runJob(ctx, claim.Job, recordSession, noteLimit)
	if err != nil {
		result = event.NewResult(usage(err))
	}

	if err := claim.Run.Finish(result); err != nil {
		a.ui().Warn(fmt.Sprintf("%s: cannot record the run: %v", claim.Job.Name, err))
	}
	return result
}

// runJob runs a job as `bamboo run` would with the job's flags. It returns an error only for a fault in those
// flags or in the files that they name.
func runJob(
	ctx context.Context, job *schedule.Job, sink event.Sink, noteLimit func(time.Duration),
) (*event.Result, error) {
	f, err := parseJobFlags(job)
	if err != nil {
		return nil, err
	}
	limit := flaggedTimeout(f.overrides())
	noteLimit(limit)
	ctx, cancel := loop.WithTimeout(ctx, limit)
	defer cancel()

	c, err := watchdog.Do(ctx, func() (*config.Config, error) { return f.load(sink) })
	if err != nil {
		return nil, err
	}
	noteLimit(time.Duration(c.Profile.Limits.Timeout))
	ctx, cancel = loop.WithTimeout(ctx, time.Duration(c.Profile.Limits.Timeout))
	defer cancel()

	options, err := watchdog.Do(ctx, func() (agent.Options, error) { return f.options(sink) })
	if err != nil {
		return nil, err
	}

	options.Origin = journal.OriginCron
	options.Job = job.Name
	options.Launch = newLaunch(approval.CommandCron, c, options)
	options.Launch.Job = job.Name
	options.Launch.Detail = llm.JSON(job)
	madeByModel := job.Rights != nil
	options.SlashCommands = !madeByModel
	if madeByModel {
		c, options.Within, err = restoreJobRights(job, c)
		if err != nil {
			return nil, err
		}
	}

	attached, err := f.attachments(ctx, c.Charset())
	if err != nil {
		return nil, err
	}
	request := compose.Request{Prompt: job.Prompt, Attached: attached}
	return agent.Once(ctx, c, options, request.Message()), nil
}

// restoreJobRights returns the configuration and the ceiling of a job that a model has scheduled. It gets no server
// that is only another agent's, since those can change without anyone's thinking of the job.
func restoreJobRights(job *schedule.Job, loaded *config.Config) (*config.Config, *rights.Rights, error) {
	c, err := loaded.WithoutBorrowedServers()
	if err != nil {
		return nil, nil, err
	}
	ceiling, err := rights.Restore(job.Rights, c)
	return c, ceiling, err
}

func parseJobFlags(job *schedule.Job) (*taskFlags, error) {
	flags := pflag.NewFlagSet("job", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	f := newTaskFlags(flags)
	if err := flags.Parse(job.Args); err != nil {
		return nil, err
	}
	f.cwd = job.Cwd
	return f, nil
}
