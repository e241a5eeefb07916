package temporal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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

// cancelTime is how long a task that has been cancelled has to say how it ended.
const cancelTime = 6 * time.Second

type engine struct {
	client  client.Client
	queue   flow.Queue
	config  *config.Config
	budget  *loop.Budget
	warn    func(string)
	boards  sync.Map // of the runs whose agents may have opened one
	waiting sync.Once
}

// Dial implements [flow.Broker].
func (Broker) Dial(ctx context.Context, q flow.Queue, c *config.Config, budget *loop.Budget, warn func(string)) (flow.Engine, error) {
	if err := flow.CheckPortable(c, warn); err != nil {
		return nil, err
	}
	connection, err := dial(ctx, q)
	return &engine{client: connection, queue: q, config: c, budget: budget, warn: warn}, err
}

func (e *engine) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	for run := range e.boards.Range {
		_ = e.client.TerminateWorkflow(ctx, boardID(run.(string)), "", "the run has ended") // most have none
	}
	e.client.Close()
}

// Check waits for a worker. Whether that can do the task is for it to say.
func (e *engine) Check(ctx context.Context, like *flow.Task) error {
	if _, err := flow.NewOrder(e.config, e.budget, like); err != nil {
		return err
	}
	for start := time.Now(); time.Since(start) < workerPatience; {
		if found, err := e.hasWorker(ctx); err != nil || found {
			return cmp.Or(context.Cause(ctx), err)
		} else if time.Since(start) > 2*time.Second {
			e.sayWaiting()
		}
		if err := loop.Sleep(ctx, 250*time.Millisecond); err != nil {
			return err
		}
	}
	return fmt.Errorf("no worker came to the queue %s in %s", e.queue.Name, workerPatience)
}

func (e *engine) Do(ctx context.Context, t *flow.Task) flow.Outcome {
	order, err := flow.NewOrder(e.config, e.budget, t)
	if err != nil {
		return flow.Failed(err)
	} else if size := len(llm.JSON(order)); size > maxPayload {
		return flow.Failed(event.UsageError{Err: fmt.Errorf("the task is %s, and Temporal carries %s; have it read a file on the worker", text.Size(size), text.Size(maxPayload))})
	}
	if len(t.Peers) > 0 {
		e.boards.Store(t.Run, true)
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	// Once begun, a start is seen through, so that there is no task which nobody knows to cancel.
	patient, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(cancelTime, giveUp) })()
	id := fmt.Sprintf("bamboo/%s/%s/%s", t.Run, text.Clip(t.Name, 100), order.Digest())
	run, err := e.client.ExecuteWorkflow(patient, client.StartWorkflowOptions{
		ID: id, TaskQueue: e.queue.Name,
		WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE_FAILED_ONLY, WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
	}, taskWorkflow, order)
	var o flow.Outcome
	var charged spent
	if err == nil {
		defer context.AfterFunc(ctx, func() { _ = e.client.CancelWorkflow(patient, id, "") })() // it may have ended
		watching, done := context.WithCancel(ctx)
		var watcher sync.WaitGroup
		watcher.Go(func() { charged = e.watch(watching, id, stop) })
		err = run.Get(patient, &o)
		done()
		watcher.Wait()
	}
	if failure, ok := errors.AsType[*sdk.ApplicationError](err); ok && failure.Type() == notOK {
		err = failure.Details(&o)
	} else if cancelled, ok := errors.AsType[*sdk.CanceledError](err); ok && cancelled.HasDetails() {
		err = cancelled.Details(&o)
	}
	if err != nil || o.Result == nil {
		return flow.Failed(cmp.Or(context.Cause(ctx), fmt.Errorf("no Temporal worker got it done: %w", err)))
	}
	charged.charge(e.budget, spent{o.Usage, o.CostUSD})
	if o.Status == event.StatusInterrupted && ctx.Err() != nil {
		o.Fail(context.Cause(ctx))
	}
	return o
}
