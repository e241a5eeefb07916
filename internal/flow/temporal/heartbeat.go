package temporal

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"

	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/watchdog"
)

// heartbeats sends those of one activity. Temporal Cloud bills each, so one is sent only for a reason: to show that
// the worker lives, to report spending that a budget has to know of, or to fetch a cancellation.
type heartbeats struct {
	client    client.Client
	meter     *loop.Budget
	hasBudget bool

	// isUnwanted is true once the task's workflow has been cancelled or has ended. An activity learns of that only in
	// the answer to a heartbeat.
	isUnwanted atomic.Bool
}

// start sends heartbeats until ctx ends or the returned function is called, which waits for the last.
func (h *heartbeats) start(ctx, activityCtx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var work sync.WaitGroup
	work.Go(func() { h.send(ctx, activityCtx) })
	work.Go(func() { h.awaitCancellation(ctx, activity.GetInfo(activityCtx)) })
	return func() {
		cancel()
		work.Wait()
	}
}

func (h *heartbeats) send(ctx, activityCtx context.Context) {
	// The timeout is that of whichever release has started the activity.
	longestSilence := activity.GetInfo(activityCtx).HeartbeatTimeout / 2
	lastSent := time.Now()
	reportedTokens := 0

	for watchdog.Sleep(ctx, pollInterval) == nil {
		usage, cost := h.meter.Spent()
		hasNews := h.hasBudget && usage.Total() > reportedTokens
		if hasNews || h.isUnwanted.Load() || time.Since(lastSent) >= longestSilence {
			activity.RecordHeartbeat(activityCtx, spending{Usage: usage, CostUSD: cost})
			lastSent = time.Now()
			reportedTokens = usage.Total()
		}
	}
}

// awaitCancellation follows the workflow's history with a long poll, which a task that ends at once is spared.
func (h *heartbeats) awaitCancellation(ctx context.Context, info activity.Info) {
	for watchdog.Sleep(ctx, pollInterval/2) == nil {
		if h.followHistory(ctx, info) == nil {
			h.isUnwanted.Store(true)
			return
		}
		if watchdog.Sleep(ctx, workerSilence) != nil { // Until then, the regular heartbeats fetch a cancellation.
			return
		}
	}
}

// followHistory returns nil once the activity is to be cancelled, or its workflow has ended.
func (h *heartbeats) followHistory(ctx context.Context, info activity.Info) error {
	workflow := info.WorkflowExecution
	events := h.client.GetWorkflowHistory(ctx, workflow.ID, workflow.RunID, true,
		enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
	for events.HasNext() {
		next, err := events.Next()
		if err != nil {
			return err
		}
		if next.GetEventType() == enums.EVENT_TYPE_ACTIVITY_TASK_CANCEL_REQUESTED {
			break
		}
	}
	return nil
}
