package temporal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/flow"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/text"
)

const (
	// activityTimeout is one that Temporal requires. It is this long because a task has its own limits.
	activityTimeout = 30 * 24 * time.Hour
	// maxFailureMessage is how much of an outcome's message is repeated in the failure that carries it.
	maxFailureMessage = 1000
	// maxOversizedText is how much of the answer is kept in an outcome that does not fit in a payload.
	maxOversizedText = 10_000
)

// Work implements [flow.Broker].
func (Broker) Work(
	ctx context.Context, queue flow.Queue, w *flow.Worker, jobs int, report func(*flow.Order, flow.Outcome),
) error {
	connection, err := dial(ctx, queue)
	if err != nil {
		return err
	}
	defer connection.Close()

	fatal := make(chan error, 1)
	poller := worker.New(connection, queue.Name, worker.Options{
		MaxConcurrentActivityExecutionSize: jobs,
		MaxHeartbeatThrottleInterval:       pollInterval,
		WorkerStopTimeout:                  cancelGrace,
		DisableEagerActivities:             true,
		StickyScheduleToStartTimeout:       time.Second,
		OnFatalError:                       func(err error) { fatal <- err },
	})
	runner := &orderRunner{
		workerCtx: ctx,
		worker:    w,
		client:    connection,
		board:     board{client: connection, queue: queue.Name},
		report:    report,
	}
	poller.RegisterWorkflowWithOptions(runTask, workflow.RegisterOptions{Name: taskWorkflow})
	poller.RegisterWorkflowWithOptions(keepBoard, workflow.RegisterOptions{Name: boardWorkflow})
	poller.RegisterActivityWithOptions(runner.run, activity.RegisterOptions{Name: taskActivity})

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
// The order and the outcome pass through unread, since another worker, of a later release, may do the activity.
func runTask(ctx workflow.Context, order json.RawMessage) (json.RawMessage, error) {
	activityCtx := workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: activityTimeout,
		HeartbeatTimeout:    workerSilence,
		WaitForCancellation: true,
		RetryPolicy:         &sdk.RetryPolicy{MaximumAttempts: maxAttempts},
	})
	var outcome json.RawMessage
	err := workflow.ExecuteActivity(activityCtx, taskActivity, order).Get(ctx, &outcome)
	if failure, ok := failureWithOutcome(err); ok {
		return outcome, failure
	}
	return outcome, err
}

// orderRunner does the orders that reach one worker.
type orderRunner struct {
	// workerCtx ends when the worker is stopped.
	workerCtx context.Context
	worker    *flow.Worker
	client    client.Client
	board     board
	report    func(*flow.Order, flow.Outcome)
}

// run is the activity of a task. The work is interrupted when the activity is cancelled or the worker stopped.
func (r *orderRunner) run(activityCtx context.Context, sent json.RawMessage) (flow.Outcome, error) {
	ctx, stop := context.WithCancelCause(r.workerCtx)
	defer stop(nil)
	stopFollowing := context.AfterFunc(activityCtx, func() { stop(event.ErrInterrupted) })
	defer stopFollowing()

	var outcome flow.Outcome
	order, err := flow.ReadOrder(sent)
	if err != nil {
		outcome = flow.Failed(err)
	} else {
		outcome = r.do(withSendersSpan(ctx, activityCtx), activityCtx, order)
	}
	r.report(order, outcome)

	switch {
	case outcome.OK():
		return outcome, nil
	case r.workerCtx.Err() != nil:
		// Temporal tries again after an ordinary error, so another worker takes the task.
		return outcome, errors.New("its worker was stopped")
	case errors.Is(activityCtx.Err(), context.Canceled):
		return outcome, sdk.NewCanceledError(outcome)
	}
	message := text.Clip(outcome.Message, maxFailureMessage)
	return outcome, sdk.NewNonRetryableApplicationError(message, notOK, nil, outcome)
}

// do does an order, and sends heartbeats for it meanwhile.
func (r *orderRunner) do(ctx, activityCtx context.Context, order *flow.Order) flow.Outcome {
	beats := &heartbeats{client: r.client, meter: &loop.Budget{}, hasBudget: order.HasBudget()}
	stopBeats := beats.start(ctx, activityCtx)
	defer stopBeats()
	return fitInPayload(r.worker.Do(ctx, order, r.board, beats.meter))
}

// fitInPayload drops the lists of calls from an outcome that is too large. If that is not enough, the outcome
// becomes a failure.
func fitInPayload(outcome flow.Outcome) flow.Outcome {
	if len(llm.JSON(outcome)) <= maxPayload {
		return outcome
	}

	outcome.ToolCalls = []event.ToolCall{}
	outcome.Denied = []event.Denied{}
	if command := outcome.Command; command != nil {
		command.Stderr = text.Abridge(command.Stderr, maxOversizedText)
	}
	size := len(llm.JSON(outcome))
	if size <= maxPayload {
		return outcome
	}

	outcome.Text = text.Abridge(outcome.Text, maxOversizedText)
	outcome.Output = nil
	outcome.Patch = nil
	outcome.RawPatch = nil
	outcome.Fail(fmt.Errorf("the result is %s, and Temporal carries at most %s; have the task write a file",
		text.Size(size), text.Size(maxPayload)))
	return outcome
}
