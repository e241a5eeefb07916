package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/approval"
	"github.com/bamboo/bamboo/internal/compose"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/flow"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/schedule"
	"github.com/bamboo/bamboo/internal/serve"
	"github.com/bamboo/bamboo/internal/trace"
	"github.com/bamboo/bamboo/internal/ui"
	"github.com/bamboo/bamboo/internal/watchdog"
)

// This file does the runs of `bamboo serve`. Each is an invocation of its own within the server's process, which goes
// the way of `run`, `flow run`, `batch` or `approvals resume`.

// jobLog passes on the lines of a run's log, each after the name of its job.
type jobLog struct {
	job     string
	printer *ui.Printer
}

func (l jobLog) Write(p []byte) (int, error) {
	for line := range strings.Lines(string(p)) {
		l.printer.Note(l.job + ": " + strings.TrimSuffix(line, "\n"))
	}
	return len(p), nil
}

// forRun returns the invocation for a run. It shares the server's signals, and has its own time limit and output.
func (a *app) forRun(run *servedRun, cancel context.CancelCauseFunc) *app {
	invocation := &app{
		output:    ui.FormatText,
		quiet:     true,
		broker:    a.broker,
		cancel:    cancel,
		stdout:    watchdog.NewWriter(nil),
		stderr:    watchdog.NewWriter(nil),
		timeLimit: newTimeLimit(),
		cleanUp:   a.cleanUp,
		served:    run,
		isInner:   true,
	}
	invocation.makePrinter.Do(func() {
		invocation.printer = &ui.Printer{
			Out:    ui.Stream{Writer: io.Discard},
			Log:    ui.Stream{Writer: jobLog{job: run.link.Job, printer: a.ui()}},
			Format: ui.FormatText,
			Quiet:  true,
		}
	})
	return invocation
}

// do is [serve.Options.Do].
func (l *jobLoader) do(ctx context.Context, work serve.Work) *event.Result {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)

	if work.Event != nil {
		ctx = trace.WithRemoteParent(ctx, work.Event.TraceParent, work.Event.TraceState)
	}
	run := newServedRun(work.Jobs.Path, work.Jobs.Bounds(), work.Run)
	run.secrets = work.Jobs.Secrets
	invocation := l.app.forRun(run, cancel)
	if work.Resume != "" {
		return run.outcome(ctx, invocation.goOnWithSession(ctx, work.Resume))
	}
	return run.outcome(ctx, invocation.startJob(ctx, work, l.common))
}

func (a *app) goOnWithSession(ctx context.Context, session string) error {
	paused, err := approval.Load(session)
	if err != nil {
		return err
	}
	if paused == nil {
		return fmt.Errorf("the session %s has been removed", session)
	}
	return a.goOn(ctx, paused)
}

func (a *app) startJob(ctx context.Context, work serve.Work, common commonArgs) error {
	job := work.Job
	command, err := parseJob(job, common)
	if err != nil {
		return usage(err)
	}
	a.served.guard(command.profile)

	switch {
	case command.flow != nil:
		inputs, err := job.Inputs(work.Event)
		if err != nil {
			return usage(err)
		}
		command.flow.addInputs(inputs)
		command.flow.fromEvent = job.EventInputs()
		return a.runFlow(ctx, command.flow, job.Flow)
	case command.batch != nil:
		return a.runBatch(ctx, command.batch)
	}

	prompt, err := job.Prompt(work.Event)
	if err != nil {
		return usage(err)
	}
	if command.engine.name != engineLocal {
		return a.sendPrompt(ctx, command, prompt)
	}
	// A slash command can run shell lines and read files that its arguments name.
	return a.runPrompt(ctx, command.task, prompt, !job.PromptReadsEvent())
}

func (a *app) runPrompt(ctx context.Context, f *taskFlags, prompt string, slashCommands bool) error {
	ctx, c, err := a.loadInTime(ctx, f.source(), a.warnings)
	if err != nil {
		return err
	}
	options, err := watchdog.Do(ctx, func() (agent.Options, error) { return f.options(a.warnings) })
	if err != nil {
		return err
	}
	attached, err := f.attachments(ctx, c.Charset())
	if err != nil {
		return err
	}

	options.OmitCalls = true
	options.SlashCommands = slashCommands
	options.Launch = newLaunch(approval.CommandRun, c, options)
	a.served.applyToOne(&options)
	a.served.end(agent.Once(ctx, c, options, compose.Message(prompt, attached...)))
	return nil
}

// sendPrompt has a worker do a prompt.
func (a *app) sendPrompt(ctx context.Context, command *jobCommand, prompt string) error {
	f := command.task
	ctx, c, err := a.loadInTime(ctx, f.source(), a.warnings)
	if err != nil {
		return err
	}
	options, err := f.options(a.warnings)
	if err != nil {
		return err
	}
	link := a.served.link
	task := &flow.Task{Run: link.Run, Name: link.Job, Job: link.Job, Prompt: prompt}
	if options.Schema != nil {
		task.Schema = options.Schema.JSON()
	}
	task.Attach, err = f.attachments(ctx, c.Charset())
	if err != nil {
		return err
	}

	options.Launch = newLaunch(approval.CommandRun, c, options)
	run, err := a.startEngine(ctx, command.engine, c, options)
	if err != nil {
		return err
	}
	defer run.close()
	a.served.end(run.runner.RunOne(ctx, task))
	return nil
}

// goOnWithServed goes on, outside the server, with a run that the server started. The run's record is completed, and
// the server delivers the notices.
func (a *app) goOnWithServed(ctx context.Context, paused *approval.Run) error {
	link := *paused.Launch.Served
	// A hand-over to another program has to come before the record is claimed.
	if err := a.requireEngineOf(paused.Launch); err != nil {
		return err
	}

	store := schedule.OpenServed(link.File)
	bounds, err := store.Bounds()
	if errors.Is(err, fs.ErrNotExist) {
		return a.goOnUnrecorded(ctx, paused)
	}
	if err != nil {
		return err
	}
	// To go on would only end the run at the limit, and that would withdraw its approvals.
	if err := store.CheckAllowance(bounds, link.Job); err != nil {
		kept := fmt.Errorf("%w; the answer is kept, and the server goes on with the run then", err)
		return errors.Join(kept, store.AcceptAnswer(link.Job, link.Run, paused.Session))
	}

	record, err := reopenOnceEnded(store, link.Run)
	switch {
	case errors.Is(err, paths.ErrLocked):
		// The server takes it from its queue, unless the run itself has by then.
		return errors.Join(errStillRunning, store.AcceptAnswer(link.Job, link.Run, paused.Session))
	case errors.Is(err, schedule.ErrNoRun):
		return a.goOnUnrecorded(ctx, paused)
	case err != nil:
		return err
	}

	a.served = newServedRun(link.File, bounds, record)
	err = a.goOn(ctx, paused)
	if recordErr := store.Finish(record, a.served.outcome(ctx, err)); recordErr != nil {
		a.ui().Warn(fmt.Sprintf("%s: cannot record the run: %v", link.Job, recordErr))
	}
	return err
}

// goOnUnrecorded is for a run whose record has been deleted. It is then like one that a person has started.
func (a *app) goOnUnrecorded(ctx context.Context, paused *approval.Run) error {
	paused.Launch.Served = nil
	return a.goOn(ctx, paused)
}

// reopenOnceEnded waits a moment for a run that has stored its question, and has yet to record that it has paused.
func reopenOnceEnded(store schedule.Served, id string) (*schedule.Run, error) {
	deadline := time.Now().Add(2 * time.Second)
	for {
		record, err := store.ReopenRun(id)
		if !errors.Is(err, paths.ErrLocked) || time.Now().After(deadline) {
			return record, err
		}
		time.Sleep(20 * time.Millisecond)
	}
}
