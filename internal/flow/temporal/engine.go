package temporal

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/temporal"

	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/flow"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/text"
)

// cancelGrace is how long a task that has been cancelled has to say how it ended.
const cancelGrace = 6 * time.Second

// engine is a [flow.Engine] that has workers do its tasks.
type engine struct {
	client client.Client
	queue  flow.Queue
	config *config.Config
	budget *loop.Budget
	warn   func(string)

	// runsWithBoards has as its keys the ids of the runs whose agents may have opened a board.
	runsWithBoards   sync.Map
	waitingWarning   sync.Once
	oldWorkerWarning sync.Once
}

// Dial implements [flow.Broker].
func (Broker) Dial(
	ctx context.Context, queue flow.Queue, c *config.Config, budget *loop.Budget, warn func(string),
) (flow.Engine, error) {
	if err := flow.CheckPortable(c, warn); err != nil {
		return nil, err
	}
	connection, err := dial(ctx, queue)
	if err != nil {
		return nil, err
	}
	return &engine{
		client: connection,
		queue:  queue,
		config: c,
		budget: budget,
		warn:   warn,
	}, nil
}

// Close ends the boards of the runs, and hangs up.
func (e *engine) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	for run := range e.runsWithBoards.Range {
		// This fails for most runs, as they never opened their board.
		_ = e.client.TerminateWorkflow(ctx, boardID(run.(string)), "", "the run has ended")
	}
	e.client.Close()
}

// Check makes sure that such a task can be sent, and waits for a worker. Only the worker can say whether it is
// able to do the task.
func (e *engine) Check(ctx context.Context, like *flow.Task) error {
	if _, err := flow.NewOrder(e.config, e.budget, like); err != nil {
		return err
	}
	return e.awaitWorker(ctx)
}

// Do sends a task to the workers, and waits for its outcome.
func (e *engine) Do(ctx context.Context, task *flow.Task) flow.Outcome {
	order, err := e.newOrder(task)
	if err != nil {
		return flow.Failed(err)
	}
	if len(task.Peers) > 0 {
		e.runsWithBoards.Store(task.Run, true)
	}

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	watch := &taskWatch{engine: e, task: task, workflowID: taskID(task, order), stop: stop}
	outcome, err := e.execute(ctx, order, watch)
	if err != nil || outcome.Result == nil {
		if ctx.Err() != nil {
			return flow.Failed(context.Cause(ctx))
		}
		return flow.Failed(fmt.Errorf("no Temporal worker finished the task: %w", err))
	}

	watch.charge(spending{Usage: outcome.Usage, CostUSD: outcome.CostUSD})
	if outcome.Status == event.StatusInterrupted && ctx.Err() != nil {
		outcome.Fail(context.Cause(ctx)) // The worker knows that it was cancelled, but not why.
	}
	if outcome.StopReason == event.ReasonCost {
		e.nameSpentLimit(ctx, outcome.Result)
	}
	if task.Command != "" && outcome.OK() && outcome.Command == nil {
		e.oldWorkerWarning.Do(func() {
			e.warn("a worker of an older release does not report the stderr and exit_code of commands; upgrade it")
		})
	}
	if string(outcome.Output) == "null" && !hasGivenNull(task, outcome) {
		outcome.Output = nil
	}
	return outcome
}

// nameSpentLimit corrects the message of a task that has used up the run's money, or the day's. A worker is told only
// how much is left, and takes that for --max-cost.
func (e *engine) nameSpentLimit(ctx context.Context, result *event.Result) {
	stop, isStop := errors.AsType[*event.Stop](e.budget.Check(ctx))
	if isStop && stop.Reason == event.ReasonCost {
		result.Message = stop.Message
	}
}

// hasGivenNull reports whether an output of null is the task's own. An output that is absent travels as null too.
func hasGivenNull(task *flow.Task, outcome flow.Outcome) bool {
	if task.Command == "" {
		return task.Schema != nil && outcome.OK()
	}
	hasRunWell := outcome.OK() || outcome.StopReason == event.ReasonVerify
	return hasRunWell && strings.TrimSpace(outcome.Text) == "null"
}

// StillHas implements [flow.Keeper].
func (e *engine) StillHas(ctx context.Context, task *flow.Task) bool {
	order, err := flow.NewOrder(e.config, e.budget, task)
	if err != nil {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, dialTime)
	defer cancel()
	state, err := e.client.DescribeWorkflow(ctx, taskID(task, order), "")
	if err != nil {
		return false
	}
	return state.Status == enums.WORKFLOW_EXECUTION_STATUS_RUNNING ||
		state.Status == enums.WORKFLOW_EXECUTION_STATUS_COMPLETED
}

// newOrder returns the order for a task, if that fits in a payload.
func (e *engine) newOrder(task *flow.Task) (*flow.Order, error) {
	order, err := flow.NewOrder(e.config, e.budget, task)
	if err != nil {
		return nil, err
	}
	if size := len(llm.JSON(order)); size > maxPayload {
		return nil, event.UsageError{Err: fmt.Errorf(
			"the task is %s, and Temporal carries at most %s; have it read a file on the worker",
			text.Size(size), text.Size(maxPayload))}
	}
	return order, nil
}

// taskID is the id of a task's workflow. A run that is taken up again finds its tasks by it, so it must not
// change between releases. A task that has succeeded before gets a new one, since it must not join that workflow.
func taskID(task *flow.Task, order *flow.Order) string {
	id := fmt.Sprintf("bamboo/%s/%s/%s", task.Run, text.Clip(task.Name, 100), order.Digest())
	if successes := task.EarlierSuccesses(); successes > 0 {
		return fmt.Sprintf("%s/%d", id, successes)
	}
	return id
}

// execute starts a task's workflow, or joins the one that has its id, and watches it to its end. If ctx ends
// first, it cancels the workflow.
func (e *engine) execute(ctx context.Context, order *flow.Order, watch *taskWatch) (flow.Outcome, error) {
	// A start that has begun is seen through, or there could be a task which nobody knows to cancel.
	graceCtx, release := withCancelGrace(ctx)
	defer release()
	options := client.StartWorkflowOptions{
		ID:                       watch.workflowID,
		TaskQueue:                e.queue.Name,
		WorkflowIDReusePolicy:    enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE_FAILED_ONLY,
		WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
	}
	run, err := e.client.ExecuteWorkflow(graceCtx, options, taskWorkflow, order)
	if err != nil {
		return flow.Outcome{}, err
	}

	keepWorkflow := context.AfterFunc(ctx, func() {
		_ = e.client.CancelWorkflow(graceCtx, watch.workflowID, "") // It may have ended already.
	})
	defer keepWorkflow()
	stopWatching := watch.start(ctx)
	defer stopWatching()

	return awaitOutcome(graceCtx, run)
}

// withCancelGrace returns a context that ends cancelGrace later than its parent.
func withCancelGrace(parent context.Context) (ctx context.Context, release func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stopFollowing := context.AfterFunc(parent, func() { time.AfterFunc(cancelGrace, cancel) })
	return ctx, func() {
		stopFollowing()
		cancel()
	}
}

// awaitOutcome waits for a workflow. The outcome of a task that failed or was cancelled comes inside its error.
func awaitOutcome(ctx context.Context, run client.WorkflowRun) (flow.Outcome, error) {
	var outcome flow.Outcome
	err := run.Get(ctx, &outcome)
	if failure, ok := failureWithOutcome(err); ok {
		err = failure.Details(&outcome)
	} else if cancelled, ok := errors.AsType[*sdk.CanceledError](err); ok && cancelled.HasDetails() {
		err = cancelled.Details(&outcome)
	}
	return outcome, err
}

// failureWithOutcome finds in err the failure by which a worker reports an outcome that is not ok.
func failureWithOutcome(err error) (*sdk.ApplicationError, bool) {
	failure, ok := errors.AsType[*sdk.ApplicationError](err)
	return failure, ok && failure.Type() == notOK
}
