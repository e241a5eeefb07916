package temporal

import (
	"context"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/taskqueue/v1"
	"go.temporal.io/sdk/converter"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
)

const (
	// workerPatience is how long a run waits for its first worker.
	workerPatience = time.Minute
	// pollerLife is how long Temporal may have heard nothing from a live worker, whose polls last a minute.
	pollerLife = 2 * time.Minute
	// quietWait is how long a task waits for a worker before that is worth saying.
	quietWait = 10 * time.Second
)

// spent is what a task has used so far. Each of its heartbeats carries it.
type spent struct {
	Usage   llm.Usage `json:"usage"`
	CostUSD *float64  `json:"cost_usd"`
}

// charge adds to the run's budget whatever a task has spent since it was last charged.
func (s *spent) charge(b *loop.Budget, now spent) {
	if now.Usage.Total() <= s.Usage.Total() {
		return
	}
	cost := now.CostUSD
	if cost != nil && s.CostUSD != nil {
		cost = new(*cost - *s.CostUSD)
	}
	b.Charge(now.Usage.Minus(s.Usage), cost)
	*s = now
}

func (e *engine) hasWorker(ctx context.Context) (bool, error) {
	queue, err := e.client.DescribeTaskQueue(ctx, e.queue.Name, enums.TASK_QUEUE_TYPE_WORKFLOW)
	return slices.ContainsFunc(queue.GetPollers(), func(p *taskqueue.PollerInfo) bool {
		return time.Since(p.GetLastAccessTime().AsTime()) < pollerLife
	}), err
}

func (e *engine) sayWaiting() {
	e.waiting.Do(func() {
		e.warn(fmt.Sprintf("waiting for a worker on the queue %s; start one with `bamboo worker`", e.queue.Name))
	})
}

// watch follows a task until ctx ends, and returns what it has charged. It stops the task if the
// run's budget is used up, or if no worker is left.
func (e *engine) watch(ctx context.Context, id string, stop func(error)) (charged spent) {
	for active := time.Now(); loop.Sleep(ctx, heartbeat) == nil; {
		state, err := e.client.DescribeWorkflow(ctx, id, "")
		if err != nil {
			continue // waiting for the result reports a lost server
		}
		for _, activity := range state.RawResponse.GetPendingActivities() {
			var now spent
			if converter.GetDefaultDataConverter().FromPayloads(activity.GetHeartbeatDetails(), &now) == nil {
				charged.charge(e.budget, now)
			}
			if activity.GetState() != enums.PENDING_ACTIVITY_STATE_SCHEDULED {
				active = time.Now()
			}
		}
		if err := e.budget.Check(context.WithoutCancel(ctx)); err != nil {
			stop(err)
		} else if time.Since(active) > quietWait {
			e.sayWaiting()
			if found, err := e.hasWorker(ctx); err == nil && !found {
				stop(fmt.Errorf("the queue %s has no worker left; start one with `bamboo worker`, and resume", e.queue.Name))
			}
		}
	}
	return charged
}
