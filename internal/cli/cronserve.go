package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/compose"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/rights"
	"github.com/bamboo/bamboo/internal/schedule"
	"github.com/bamboo/bamboo/internal/text"
)

// notifyTime is how long an --on-failure command may take.
const notifyTime = time.Minute

func (a *app) cronRun() *cobra.Command {
	return &cobra.Command{
		Use: "run NAME", Short: "Run a job now, with the output and exit code of `bamboo run`", Example: "  bamboo cron run morning", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			claims, err := schedule.Open().ClaimNow(args[0], time.Now())
			if err != nil {
				return storeError(err)
			}
			claim := claims[len(claims)-1]
			result := a.perform(cmd.Context(), claim, a.ui().Print)
			for _, ended := range claims {
				a.notify(ended)
			}
			return a.finish(claim.Job.Name, result)
		},
	}
}

func (a *app) cronServe() *cobra.Command {
	return &cobra.Command{
		Use: "serve", Short: "Run the jobs as they fall due", Example: "  bamboo cron serve", Args: cobra.NoArgs,
		Long: "Run the jobs as they fall due, printing a line for each run. A signal interrupts those under way, records them, and exits 0.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			var printing sync.Mutex
			out := a.ui()
			return schedule.Open().Serve(cmd.Context(), func(claim schedule.Claim) {
				if claim.Run.Status == schedule.Running {
					a.perform(cmd.Context(), claim, func(e event.Event) {
						if warning, ok := e.Body.(event.Warning); ok {
							out.Warn(claim.Job.Name + ": " + warning.Message)
						}
					})
				}
				printing.Lock()
				_ = a.report(claim.Run, text.OneLine(strings.Join(runCells(claim.Run), " "))) // it is on record, whoever reads this
				printing.Unlock()
				a.notify(claim)
			}, func(err error) { out.Warn(err.Error()) })
		},
	}
}

// perform does a run that has been claimed, and records how it ended.
func (a *app) perform(ctx context.Context, claim schedule.Claim, sink event.Sink) *event.Result {
	result, err := runJob(ctx, claim.Job, func(e event.Event) {
		if start, ok := e.Body.(event.RunStart); ok && claim.Run.Session == "" {
			_ = claim.Run.Begin(start.Session) // if the disk is at fault, Finish will say so
		}
		sink(e)
	})
	if err != nil {
		result = event.NewResult(usage(err))
	}
	if err := claim.Run.Finish(result); err != nil {
		a.ui().Warn(fmt.Sprintf("%s: cannot record the run: %v", claim.Job.Name, err))
	}
	return result
}

// runJob runs a job as `bamboo run` would with its flags. Its error is a fault in those, or in the files that they name.
func runJob(ctx context.Context, job *schedule.Job, sink event.Sink) (*event.Result, error) {
	flags := pflag.NewFlagSet("job", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	f := newTaskFlags(flags)
	if err := flags.Parse(job.Args); err != nil {
		return nil, err
	}
	f.cwd = job.Cwd
	c, err := f.load(sink)
	if err != nil {
		return nil, err
	}
	options, err := f.options(sink)
	if err != nil {
		return nil, err
	}

	options.Origin = "cron"
	madeByModel := job.Rights != nil
	options.SlashCommands = !madeByModel
	if madeByModel {
		options.Within, err = rights.Restore(job.Rights, c)
		if err != nil {
			return nil, err
		}
	}
	attached, err := compose.Attach(f.attach)
	if err != nil {
		return nil, err
	}
	request := compose.Request{Prompt: job.Prompt, Attached: attached}
	return agent.Once(ctx, c, options, request.Message()), nil
}

// notify runs the job's --on-failure command if it is called for, even after a signal.
func (a *app) notify(claim schedule.Claim) {
	j, r := claim.Job, claim.Run
	if j.OnFailure == "" || !r.Failed() {
		return
	}
	command := proc.Command{Argv: proc.Shell(j.OnFailure), Env: append(os.Environ(),
		"BAMBOO_JOB="+r.Job, "BAMBOO_STATUS="+string(r.Status), "BAMBOO_SESSION="+r.Session, "BAMBOO_MESSAGE="+text.OneLine(r.Message))}
	if _, err := os.Stat(j.Cwd); err == nil { // its absence may be the failure
		command.Dir = j.Cwd
	}
	ran, err := proc.Capture(context.Background(), command, append(llm.JSON(r), '\n'), notifyTime)
	if err == nil && ran.Code != 0 {
		err = fmt.Errorf("exit code %d: %s", ran.Code, text.Clip(text.OneLine(ran.Stderr), 500))
	}
	if err != nil {
		a.ui().Warn(fmt.Sprintf("%s: its --on-failure command failed: %v", j.Name, err))
	}
}
