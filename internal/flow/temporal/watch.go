package temporal

import (
	"context"
	"fmt"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/converter"

	"github.com/bamboo/bamboo/internal/flow"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/watchdog"
)

const (
	// firstWorkerTimeout is how long a run waits for its first worker.
	firstWorkerTimeout = time.Minute
	// firstWorkerWarning is how long it waits before it says so.
	firstWorkerWarning = 2 * time.Second
	// firstWorkerPoll is how often it looks.
	firstWorkerPoll = 250 * time.Millisecond

	// maxPollerSilence is how long Temporal may have heard nothing from a live worker, whose polls last a minute.
	maxPollerSilence = 2 * time.Minute
	// queuedTaskWarning is how long a task waits for a worker before that is worth saying.
	queuedTaskWarning = 10 * time.Second
)

// awaitWorker returns once the queue has a worker.
func (e *engine) awaitWorker(ctx context.Context) error {
	started := time.Now()
	for time.Since(started) < firstWorkerTimeout {
		found, err := e.hasWorker(ctx)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			return err
		}
		if found {
			return nil
		}

		if time.Since(started) > firstWorkerWarning {
			e.warnOfWaiting()
		}
		if err := watchdog.Sleep(ctx, firstWorkerPoll); err != nil {
			return err
		}
	}
	return fmt.Errorf("no worker came to the queue %s in %s", e.queue.Name, firstWorkerTimeout)
}

func (e *engine) hasWorker(ctx context.Context) (bool, error) {
	queue, err := e.client.DescribeTaskQueue(ctx, e.queue.Name, enums.TASK_QUEUE_TYPE_WORKFLOW)
	if err != nil {
		return false, err
	}
	for _, poller := range queue.GetPollers() {
		if time.Since(poller.GetLastAccessTime().AsTime()) < maxPollerSilence {
			return true, nil
		}
	}
	return false, nil
}

func (e *engine) warnOfWaiting() {
	e.waitingWarning.Do(func() {
		e.warn(fmt.Sprintf("waiting for a worker on the queue %s; start one with `bamboo worker`", e.queue.Name))
	})
}

// spending is what a task has used so far. Each of its heartbeats carries it.
type spending struct {
	Usage   llm.Usage `json:"usage"`
	CostUSD *float64  `json:"cost_usd"`
}

// taskWatch follows one task, and charges the run's budget as the task spends. It stops the task if that budget
// is used up, or if no worker is left.
type taskWatch struct {
	engine     *engine
	task       *flow.Task
	workflowID string
	stop       context.CancelCauseFunc

	// charged is the part of the task's spending that the budget knows of.
	charged spending
	// lastActive is when the task was last seen with a worker, or else when the watch began.
	lastActive time.Time
	// restarts counts the times that the task has been seen to begin again on another worker.
	restarts int32
}

// start polls the task until ctx ends or the returned function is called, which waits for the last poll.
func (w *taskWatch) start(ctx context.Context) (stopWatching func()) {
	ctx, cancel := context.WithCancel(ctx)
	w.lastActive = time.Now()

	var polling sync.WaitGroup
	polling.Go(func() {
		for watchdog.Sleep(ctx, pollInterval) == nil {
			w.poll(ctx)
		}
	})
	return func() {
		cancel()
		polling.Wait()
	}
}

func (w *taskWatch) poll(ctx context.Context) {
	state, err := w.engine.client.DescribeWorkflow(ctx, w.workflowID, "")
	if err != nil {
		return // The wait for the outcome reports a lost server.
	}
	for _, activity := range state.RawResponse.GetPendingActivities() {
		var total spending
		err := converter.GetDefaultDataConverter().FromPayloads(activity.GetHeartbeatDetails(), &total)
		if err == nil {
			w.charge(total)
		}
		if activity.GetState() != enums.PENDING_ACTIVITY_STATE_SCHEDULED {
			w.lastActive = time.Now()
		}
		if restarts := activity.GetAttempt() - 1; restarts > w.restarts {
			w.restarts = restarts
			w.engine.warn(w.task.Name + " has lost its worker, and begins again on another")
		}
	}

	// The end of the watch is no reason to stop the task, so only the budget's own limits count. A command spends
	// nothing, and runs to its end as it would here.
	err = w.engine.budget.Check(context.WithoutCancel(ctx))
	if err != nil && w.task.Command == "" {
		w.stop(err)
		return
	}
	if time.Since(w.lastActive) > queuedTaskWarning {
		w.engine.warnOfWaiting()
		w.stopIfNoWorker(ctx)
	}
}

func (w *taskWatch) stopIfNoWorker(ctx context.Context) {
	found, err := w.engine.hasWorker(ctx)
	if err != nil || found {
		return
	}
	queue := w.engine.queue.Name
	w.stop(fmt.Errorf("the queue %s has no worker left; start one with `bamboo worker`, and resume", queue))
}

// charge adds to the run's budget whatever the task has spent since it was last charged.
func (w *taskWatch) charge(total spending) {
	if total.Usage.Total() <= w.charged.Usage.Total() {
		return
	}
	cost := total.CostUSD
	if cost != nil && w.charged.CostUSD != nil {
		cost = new(*cost - *w.charged.CostUSD)
	}
	w.engine.budget.Charge(total.Usage.Minus(w.charged.Usage), cost)
	w.charged = total
}
