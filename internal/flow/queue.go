package flow

import (
	"context"
	"fmt"
	"slices"

	"github.com/bamboo/bamboo/internal/approval"
)

// This file takes the tasks of a flow from the queue to their results.

// enqueue queues a task, unless an earlier run has done it, or has left it waiting for an answer.
func (r *flowRun) enqueue(task *stepTask) {
	if earlier, ok := r.state.earlierResult(task.Task); ok {
		task.result = earlier
		r.progress.Kept++
		r.noteKept(task)
		r.stopIfFailed(r.state.saveKept(task.Name))
		r.stopIfFailed(r.Pauses.closeQuestion(task.Name))
		r.announceTaskEnd(task, true)
		return
	}

	hash := task.digest()
	task.paused = r.Pauses.find(task.Name, hash)
	failed, hasFailed := r.Pauses.earlierFailure(task.Name, hash)
	switch {
	case hasFailed && task.paused == nil:
		task.result = r.state.inFull(task.Name, failed)
		r.progress.Failed++
	case task.paused != nil && !task.paused.run.CanGoOn():
		task.result = task.step.resultOf(task.paused.outcome())
		r.progress.Paused++
	default:
		r.queue = append(r.queue, task)
		return
	}
	r.stopIfFailed(r.state.saveResult(task.Task, task.result))
	r.announceTaskEnd(task, true)
}

// requeueAnswered queues the paused tasks whose answers have come while the others ran, and reports whether any has.
func (r *flowRun) requeueAnswered() bool {
	if r.progress.Paused == 0 || r.stopped != nil {
		return false
	}
	answered := map[string]*pausedTask{}
	for _, paused := range r.Pauses.answered() {
		answered[paused.mark.Task.Name] = paused
	}

	found := false
	for _, s := range r.flow.steps {
		for _, task := range r.tasks[s] {
			if task.isPaused() && answered[task.Name] != nil {
				task.paused = answered[task.Name]
				task.result = nil
				r.progress.Paused--
				r.queue = append(r.queue, task)
				found = true
			}
		}
	}
	return found
}

// takeFromQueue starts the tasks that have room, and drops those that are not to start. It reports whether it has
// dropped any, since that may end their steps.
func (r *flowRun) takeFromQueue(ctx context.Context) bool {
	var waiting []*stepTask
	hasDropped := false
	failedItems := map[*step]*stepTask{}
	for _, task := range r.queue {
		s := task.step
		if _, isKnown := failedItems[s]; !isKnown {
			failedItems[s] = r.firstFailure(s)
		}

		switch stop := r.whyNotStart(ctx, s); {
		case stop != nil:
			r.dropForStop(task, stop)
			hasDropped = true
		case s.FailFast && failedItems[s] != nil && task.paused == nil:
			message := fmt.Sprintf("%s failed first, and the step has fail_fast", failedItems[s].Name)
			r.drop(task, &StepResult{Status: StepSkipped, Message: message})
			hasDropped = true
		case r.hasRoomFor(s):
			r.start(r.contextOf(ctx, s), task)
		default:
			waiting = append(waiting, task)
		}
	}
	r.queue = waiting
	return hasDropped
}

// firstFailure returns a task of the step that has failed, or nil.
func (r *flowRun) firstFailure(s *step) *stepTask {
	index := slices.IndexFunc(r.tasks[s], (*stepTask).hasFailed)
	if index < 0 {
		return nil
	}
	return r.tasks[s][index]
}

func (r *flowRun) hasRoomFor(s *step) bool {
	if s.Parallel > 0 && r.running[s] >= s.Parallel {
		return false
	}
	return r.progress.Running < r.Jobs
}

// dropForStop ends a task that the run's stop keeps from starting. For a clean-up step that is a failure.
func (r *flowRun) dropForStop(task *stepTask, stop error) {
	r.isCutShort = true
	if task.paused != nil && r.flow.isCleanedUpAfter(task.step) {
		r.Pauses.giveUp(task.Name)
	}
	if !r.outlastsStop(task.step) {
		r.drop(task, notReached())
		return
	}
	outcome := Failed(fmt.Errorf("not started: %w", stop))
	r.Observer.Finished(task.Name, outcome)
	r.drop(task, task.step.resultOf(outcome))
}

// drop gives a result to a task that will not run.
func (r *flowRun) drop(task *stepTask, result *StepResult) {
	task.result = result
	if task.hasFailed() {
		r.progress.Failed++
	} else {
		r.progress.Skipped++
	}
	r.stopIfFailed(r.state.saveDropped(task.Name, result))
	r.announceTaskEnd(task, false)
}

func (r *flowRun) start(ctx context.Context, task *stepTask) {
	again := r.whyAgain(ctx, task)
	if again != "" {
		r.beganAgain = append(r.beganAgain, task.Name)
	}
	r.stopIfFailed(r.state.saveStart(task.Name))
	r.announceStart(task, again)

	r.progress.Running++
	r.running[task.step]++
	stepSpan := r.stepSpan(task.step)
	go func() {
		r.doTraced(ctx, task, stepSpan)
		r.finished <- task
	}()
}

// finishTask takes note of a task that has ended. It fails only if the state cannot be saved.
func (r *flowRun) finishTask(task *stepTask) error {
	r.progress.Running--
	r.running[task.step]--
	task.result = task.step.resultOf(task.outcome)
	task.result.Retries = task.retried
	r.count(task)

	saveErr := r.state.saveResult(task.Task, task.result)
	r.Observer.Finished(task.Name, task.outcome)
	r.announceTaskEnd(task, false)
	if saveErr != nil {
		return saveErr
	}
	if err := r.Pauses.note(task.Task, task.outcome); err != nil {
		return err
	}
	if err := r.Pauses.save(r.Budget); err != nil {
		return err
	}

	// The answer is let go of last, so that no kill loses it.
	isAnswered := task.step.isApproval() && task.outcome.Session != "" && !task.isPaused()
	if isAnswered {
		return approval.End(task.outcome.Session)
	}
	return nil
}

func (r *flowRun) count(task *stepTask) {
	switch task.result.Status {
	case StepPaused:
		r.progress.Paused++
	case StepFailed:
		r.progress.Failed++
		r.Pauses.noteFailure(task.Task, task.result)
		r.isCutShort = r.isCutShort || r.stopped != nil
	default:
		r.progress.OK++
	}
}
