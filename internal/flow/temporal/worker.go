package temporal

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/sdk/activity"
	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/flow"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/text"
)

// Work implements [flow.Broker].
func (Broker) Work(ctx context.Context, q flow.Queue, w *flow.Worker, jobs int, report func(*flow.Order, flow.Outcome)) error {
	c, err := dial(ctx, q)
	if err != nil {
		return err
	}
	defer c.Close()
	fatal := make(chan error, 1)
	poller := worker.New(c, q.Name, worker.Options{
		MaxConcurrentActivityExecutionSize: jobs, MaxHeartbeatThrottleInterval: heartbeat, WorkerStopTimeout: cancelTime,
		DisableEagerActivities: true, StickyScheduleToStartTimeout: time.Second, OnFatalError: func(err error) { fatal <- err },
	})
	poller.RegisterWorkflowWithOptions(runTask, workflow.RegisterOptions{Name: taskWorkflow})
	poller.RegisterWorkflowWithOptions(keepBoard, workflow.RegisterOptions{Name: boardWorkflow})
	poller.RegisterActivityWithOptions(func(task context.Context, order *flow.Order) (flow.Outcome, error) {
		work, stop := context.WithCancelCause(ctx)
		defer stop(nil)
		defer context.AfterFunc(task, func() { stop(event.ErrInterrupted) })()
		meter := &loop.Budget{}
		go func() {
			for alive := true; alive; alive = loop.Sleep(work, heartbeat) == nil {
				usage, cost := meter.Spent()
				activity.RecordHeartbeat(task, spent{usage, cost})
			}
		}()
		o := fit(w.Do(work, order, board{c, q.Name}, meter))
		switch report(order, o); {
		case o.OK():
			return o, nil
		case errors.Is(task.Err(), context.Canceled) && ctx.Err() == nil:
			return o, sdk.NewCanceledError(o)
		case ctx.Err() != nil:
			return o, errors.New("its worker was stopped") // and so another takes it
		}
		return o, sdk.NewNonRetryableApplicationError(text.Clip(o.Message, 1000), notOK, nil, o)
	}, activity.RegisterOptions{Name: taskActivity})
	if err := poller.Start(); err != nil {
		return fmt.Errorf("cannot take tasks from Temporal: %w", err)
	}
	defer poller.Stop()
	select {
	case <-ctx.Done():
		return nil
	case err := <-fatal:
		return err
	}
}

// runTask is the workflow of a task. Its activity is tried again only if a worker has died or been stopped.
func runTask(ctx workflow.Context, order *flow.Order) (o flow.Outcome, err error) {
	const longest = 30 * 24 * time.Hour // a task has its own limits
	err = workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: longest, HeartbeatTimeout: workerSilence, WaitForCancellation: true, RetryPolicy: &sdk.RetryPolicy{MaximumAttempts: maxAttempts},
	}), taskActivity, order).Get(ctx, &o)
	if failure, ok := errors.AsType[*sdk.ApplicationError](err); ok && failure.Type() == notOK {
		return o, failure
	}
	return o, err
}

// fit keeps an outcome within a payload: first without its list of calls, and else as a failure.
func fit(o flow.Outcome) flow.Outcome {
	if len(llm.JSON(o)) > maxPayload {
		o.ToolCalls, o.Denied = []event.ToolCall{}, []event.Denied{}
	}
	if size := len(llm.JSON(o)); size > maxPayload {
		o.Text, o.Output, o.Patch, o.RawPatch = text.Abridge(o.Text, 10_000), nil, nil, nil
		o.Fail(fmt.Errorf("its result is %s, and Temporal carries %s; have it write a file", text.Size(size), text.Size(maxPayload)))
	}
	return o
}
