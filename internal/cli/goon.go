package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/pflag"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/approval"
	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/flow"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/schedule"
	"github.com/bamboo/bamboo/internal/schema"
	"github.com/bamboo/bamboo/internal/ui"
)

// errStillRunning is the error for a task whose flow or batch has not ended.
var errStillRunning = errors.New(
	"its flow or batch is still running, and goes on with it once the other tasks are done")

// errTakenUp is the error for a task that its flow or batch has gone on with, while this process waited for that.
var errTakenUp = errors.New("another process has gone on with its flow or batch, and has the outcome")

// isInOtherHands reports whether a run has not gone on here because it does so elsewhere.
func isInOtherHands(err error) bool {
	return errors.Is(err, errStillRunning) || errors.Is(err, errTakenUp)
}

// newLaunch returns how a run of one agent was started.
func newLaunch(command approval.Command, c *config.Config, options agent.Options) *approval.Launch {
	launch := &approval.Launch{Command: command, Workspace: c.Workspace, Args: c.Args, Stats: options.Stats}
	if options.Schema != nil {
		launch.Schema = options.Schema.JSON()
	}
	return launch
}

// pausedRun returns the run of a session, or nil if that is not paused.
func pausedRun(session string) (*approval.Run, error) {
	run, err := approval.Load(session)
	if run == nil || !agent.IsStillPaused(run) {
		return nil, err
	}
	return run, nil
}

// goOn takes up a paused run as the command that started it would have gone on.
func (a *app) goOn(ctx context.Context, run *approval.Run) error {
	if !run.CanGoOn() {
		return a.finish("bamboo", run.Result())
	}
	launch := run.Launch
	if launch.Served != nil && a.served == nil {
		return a.goOnWithServed(ctx, run)
	}
	switch launch.Command {
	case approval.CommandRun:
		return a.goOnWithRun(ctx, launch, run.Turn)
	case approval.CommandCron:
		return a.goOnWithJob(ctx, launch, run.Turn)
	case approval.CommandFlow:
		return a.goOnWithFlow(ctx, run)
	case approval.CommandBatch:
		return a.goOnWithBatch(ctx, run)
	}
	return usage(fmt.Errorf("the run was started by `bamboo %s`, which this bamboo cannot go on with; upgrade bamboo",
		launch.Command))
}

// restoreFlags gives a command's flags the values of a launch. The variables of this process have no say in them.
func (a *app) restoreFlags(f *profileFlags, launch approval.Launch) error {
	a.served.guard(f)
	f.ignoresVariables = true
	f.flags.SetOutput(io.Discard)
	if err := f.flags.Parse(launch.Args); err != nil {
		return usage(fmt.Errorf("the run's stored flags cannot be used: %w; upgrade bamboo", err))
	}
	f.cwd = launch.Workspace
	return nil
}

func newFlagSet() *pflag.FlagSet { return pflag.NewFlagSet("", pflag.ContinueOnError) }

// restoreRun loads what one agent needs to go on with a turn. The context has what is left of its time limit.
func (a *app) restoreRun(
	ctx context.Context, launch approval.Launch, turn *approval.Turn,
) (context.Context, *config.Config, agent.Options, error) {
	options := agent.Options{
		Events:    a.ui().Print,
		OmitCalls: a.output == ui.FormatText,
		Stats:     launch.Stats,
		Resume:    turn.Session,
		Launch:    &launch,
		Paused:    turn,
	}
	f := newProfileFlags(newFlagSet())
	if err := a.restoreFlags(f, launch); err != nil {
		return nil, nil, options, err
	}
	if launch.Schema != nil {
		answerSchema, err := schema.Parse(string(launch.Schema))
		if err != nil {
			return nil, nil, options, usage(err)
		}
		options.Schema = answerSchema
		a.ui().Structured = true
	}

	a.timeLimit.countFrom(options.Begun())
	ctx, c, err := a.loadInTime(ctx, f.source(), options.Events)
	return ctx, c, options, err
}

func (a *app) goOnWithRun(ctx context.Context, launch approval.Launch, turn *approval.Turn) error {
	ctx, c, options, err := a.restoreRun(ctx, launch, turn)
	if err != nil {
		return err
	}
	options.Approver = a.approver()
	options.Live = a.ui().ShowsLive()
	a.served.applyToOne(&options)
	return a.finish(c.Name, agent.Once(ctx, c, options, nil))
}

// goOnWithJob also brings the run's record in the cron log up to date, and alerts as the scheduler would.
func (a *app) goOnWithJob(ctx context.Context, launch approval.Launch, turn *approval.Turn) error {
	var job schedule.Job
	if err := json.Unmarshal(launch.Detail, &job); err != nil {
		return usage(fmt.Errorf("the run's stored job cannot be read: %w", err))
	}
	ctx, c, options, err := a.restoreRun(ctx, launch, turn)
	if err != nil {
		return err
	}
	options.Origin = journal.OriginCron
	options.Job = job.Name
	if job.Rights != nil {
		c, options.Within, err = restoreJobRights(&job, c)
		if err != nil {
			return usage(err)
		}
	}

	// The record stays paused until the turn has in fact gone on.
	var record *schedule.Run
	options.Events = func(e event.Event) {
		if _, starts := e.Body.(event.RunStart); starts {
			record, err = schedule.Open().Reopen(job.Name, turn.Session)
		}
		a.ui().Print(e)
	}
	result := agent.Once(ctx, c, options, nil)
	if record != nil {
		err = record.Finish(result)
		a.notifyIfFailed(schedule.Claim{Job: &job, Run: record})
	}
	if err != nil {
		a.ui().Warn(fmt.Sprintf("%s: cannot record the run: %v", job.Name, err))
	}
	return a.finish(job.Name, result)
}

func (a *app) goOnWithFlow(ctx context.Context, paused *approval.Run) error {
	launch := paused.Launch
	f := newFlowFlags(newFlagSet())
	if err := a.restoreFlags(f.profile, launch); err != nil {
		return err
	}
	f.resume = launch.Group
	if err := a.requireEngine(f.engine); err != nil { // It may hand over to another program, which needs the lock.
		return err
	}
	done, err := a.takeOverGroup(f.engine, paused)
	if err != nil {
		return err
	}
	defer done()
	return stillRunningIfLocked(a.runFlow(ctx, f, ""))
}

func (a *app) goOnWithBatch(ctx context.Context, paused *approval.Run) error {
	launch := paused.Launch
	f := newBatchFlags(newFlagSet())
	if err := a.restoreFlags(f.task.profileFlags, launch); err != nil {
		return err
	}
	done, err := a.takeOverGroup(f.engine, paused)
	if err != nil {
		return err
	}
	defer done()

	ctx, c, err := a.loadBatchConfig(ctx, f)
	if err != nil {
		return err
	}
	run, err := a.startEngine(ctx, f.engine, c, agent.Options{Launch: &launch, Job: launch.Job})
	if err != nil {
		return err
	}
	defer run.close()
	if err := run.runner.Engine.Check(ctx, &flow.Task{}); err != nil {
		return err
	}
	results, err := f.openResults(a.served.rowsTo(run.tracker))
	if err != nil {
		return stillRunningIfLocked(usage(err))
	}
	return a.finishBatch(f, run, func() *flow.BatchReport { return run.runner.GoOnWithBatch(ctx, results) })
}

// takeOverGroup has this process go on with the flow or batch of a paused task. Call done afterwards.
func (a *app) takeOverGroup(f *engineFlags, paused *approval.Run) (done func(), err error) {
	pauses, err := flow.GoOnWithPauses(paused.Launch.Group, a.ui().Warn)
	if err != nil {
		return nil, stillRunningIfLocked(err)
	}
	if !pauses.CanGoOn(paused.Session) {
		pauses.Close()
		return nil, errTakenUp
	}
	f.takenOver = pauses
	a.timeLimit.countFrom(pauses.Begun())
	return pauses.Close, nil
}

func stillRunningIfLocked(err error) error {
	if errors.Is(err, paths.ErrLocked) {
		return errStillRunning
	}
	return err
}
