package flow

import (
	"context"

	"github.com/bamboo/bamboo/internal/event"
)

// RunOne does a single task, which is how a plain prompt gets to a worker.
func (r *Runner) RunOne(ctx context.Context, task *Task) *event.Result {
	task.Origin = originFlow
	if err := r.Engine.Check(ctx, task); err != nil {
		return event.NewResult(err)
	}
	return r.Engine.Do(ctx, task).Result
}
