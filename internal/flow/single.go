package flow

import (
	"context"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/trace"
)

// RunOne does a single task, which is how a plain prompt gets to a worker.
func (r *Runner) RunOne(ctx context.Context, task *Task) *event.Result {
	task.Origin = originFlow
	if err := r.Engine.Check(ctx, task); err != nil {
		return event.NewResult(err)
	}
	return r.Engine.Do(trace.Enable(ctx, r.Traced), task).Result
}
