package flow

import (
	"context"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/trace"
)

// The conventions have no operation for a part of a workflow, so these are bamboo's own.
const (
	operationStep = "run_step"
	operationItem = "run_item"
	operationRow  = "run_row"
)

// startWorkflowSpan begins the span of a flow's or a batch's run. The name is that of its file, if it has one.
func (r *Runner) startWorkflowSpan(ctx context.Context, origin, name, run string) (context.Context, *trace.Span) {
	if name == "" {
		name = origin
	}
	ctx, span := trace.Start(trace.Enable(ctx, r.Traced), "invoke_workflow", name)
	span.SetString("gen_ai.workflow.name", name)
	span.SetString("bamboo.origin", origin)
	span.SetString("bamboo.run", run)
	return ctx, span
}

func endWorkflowSpan(span *trace.Span, summary Summary) {
	span.SetUsage(summary.Usage, summary.CostUSD)
	span.SetString("bamboo.status", string(summary.Status))
	if summary.Status == event.StatusOK || summary.Status == event.StatusPaused {
		span.End("")
		return
	}
	span.End(string(summary.Status))
}

// stepSpan returns the span of a step, which begins at the first call. So a step that is skipped, or that an earlier
// run has done, has none.
func (r *flowRun) stepSpan(s *step) *trace.Span {
	if r.stepSpans[s] == nil {
		_, span := trace.Start(trace.WithSpan(context.Background(), r.span), operationStep, s.id)
		span.SetString("bamboo.step.name", s.id)
		r.stepSpans[s] = span
	}
	return r.stepSpans[s]
}

func (r *flowRun) endStepSpan(s *step, result *StepResult) {
	span := r.stepSpans[s]
	if span == nil {
		return
	}
	if tasks := r.tasks[s]; !s.hasItems() && len(tasks) == 1 && tasks[0].outcome.Result != nil {
		endTaskSpan(span, tasks[0])
		return
	}
	span.SetString("bamboo.status", result.Status)
	if result.Status == StepFailed {
		span.End(StepFailed)
		return
	}
	span.End("")
}

// doTraced does a task within its step's span. An item gets a span of its own there.
func (r *flowRun) doTraced(ctx context.Context, task *stepTask, stepSpan *trace.Span) {
	ctx = trace.WithSpan(ctx, stepSpan)
	var itemSpan *trace.Span
	if task.index != nil {
		ctx, itemSpan = trace.Start(ctx, operationItem, task.step.id)
		itemSpan.SetString("bamboo.step.name", task.step.id)
		itemSpan.SetInt("bamboo.item.index", *task.index)
	}
	task.outcome = r.doWithRetries(ctx, task, r.failedTries)
	endTaskSpan(itemSpan, task)
}

func endTaskSpan(span *trace.Span, task *stepTask) {
	outcome := task.outcome
	if task.retried > 0 {
		span.SetInt("bamboo.retries", task.retried)
	}
	if command := outcome.Command; command != nil && command.ExitCode != nil {
		span.SetInt("process.exit.code", *command.ExitCode)
		if *command.ExitCode != 0 && outcome.Status == event.StatusError {
			span.SetString("bamboo.status", string(outcome.Status))
			span.End("exit_code")
			return
		}
	}
	span.EndWith(outcome.Result)
}

// doRow does a batch's task within a span. That has the row's line and not its id, which may be any of its data.
func (r *batchRun) doRow(ctx context.Context, task *rowTask) Outcome {
	ctx, span := trace.Start(ctx, operationRow, "")
	span.SetInt("bamboo.row.line", task.line)
	outcome := r.Engine.Do(ctx, &task.Task)
	span.EndWith(outcome.Result)
	return outcome
}
