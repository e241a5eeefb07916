package flow

import (
	"context"
	"fmt"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/loop"
)

// The pause before a task is tried again doubles each time, from the first of these up to the second.
const (
	firstRetryPause   = 250 * time.Millisecond
	longestRetryPause = 30 * time.Second
)

// Check reports why the flow's steps could not run on the engine.
func (r *Runner) Check(ctx context.Context, f *Flow) error {
	// The engine has the same to say of all the steps of one kind.
	type stepKind struct {
		agent     string
		isCommand bool
	}
	checked := map[stepKind]bool{}

	for _, s := range f.steps {
		kind := stepKind{agent: s.Agent, isCommand: s.isCommand()}
		if checked[kind] {
			continue
		}
		checked[kind] = true

		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		like := &Task{Name: s.id, Origin: originFlow, Agent: s.Agent, Command: s.Run.Text}
		if err := r.Engine.Check(ctx, like); err != nil {
			return s.fault(s.ID.Source, err)
		}
	}
	return nil
}

// flowRun is a flow under way. Only the goroutine in [Runner.Run] touches it.
type flowRun struct {
	*Runner
	flow  *Flow
	state *State

	tasks    map[*step][]*stepTask  // of the steps that have begun
	results  map[string]*StepResult // of the steps that have ended, by id
	queue    []*stepTask            // tasks that wait for their turn
	finished chan *stepTask
	progress Progress
}

// Run does the steps that the state does not have yet, each as soon as those that it needs are ok.
func (r *Runner) Run(ctx context.Context, f *Flow, state *State) *Report {
	started := r.begun()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)

	run := &flowRun{
		Runner:   r,
		flow:     f,
		state:    state,
		tasks:    map[*step][]*stepTask{},
		results:  map[string]*StepResult{},
		finished: make(chan *stepTask),
		progress: Progress{Total: len(f.steps)},
	}
	for {
		run.advanceSteps()
		run.startTasks(ctx)
		r.Observer.Progress(run.progress)
		if run.progress.Running == 0 && run.requeueAnswered(ctx) {
			continue
		}
		if run.progress.Running == 0 {
			return run.report(started, r.Budget.Check(ctx))
		}
		if err := run.finishTask(<-run.finished); err != nil {
			cancel(err)
		}
	}
}

// advanceSteps begins and ends steps until each that is left waits for a task.
func (r *flowRun) advanceSteps() {
	for {
		moved := false
		for _, s := range r.flow.steps {
			switch {
			case r.canBegin(s):
				r.begin(s)
				moved = true
			case r.canEnd(s):
				r.results[s.id] = s.combine(r.tasks[s])
				moved = true
			}
		}
		if !moved {
			return
		}
	}
}

func (r *flowRun) hasBegun(s *step) bool {
	_, begun := r.tasks[s] // one with an empty list of items has no tasks
	return begun
}

func (r *flowRun) hasEnded(s *step) bool {
	return r.results[s.id] != nil
}

func (r *flowRun) canBegin(s *step) bool {
	if r.hasEnded(s) || r.hasBegun(s) {
		return false
	}
	for _, needed := range s.needs {
		if !r.hasEnded(needed) {
			return false
		}
	}
	return true
}

func (r *flowRun) canEnd(s *step) bool {
	if r.hasEnded(s) || !r.hasBegun(s) {
		return false
	}
	for _, task := range r.tasks[s] {
		if !task.hasEnded() || task.isPaused() {
			return false
		}
	}
	return true
}

// begin queues a step's tasks, or ends the step at once if it is skipped or its templates fail.
func (r *flowRun) begin(s *step) {
	for _, needed := range s.needs {
		if status := r.results[needed.id].Status; status != StepOK {
			r.skip(s, fmt.Sprintf("it needs %s, which is %s", needed.id, status))
			return
		}
	}

	data := r.templateData(s)
	wanted, err := s.shouldRun(data)
	if err != nil {
		r.fail(s, err)
		return
	}
	if !wanted {
		r.skip(s, "its `if` is false")
		return
	}

	tasks, err := r.expand(s, data)
	if err != nil {
		r.fail(s, err)
		return
	}
	r.tasks[s] = tasks
	r.progress.Total += len(tasks) - 1 // the step has been counted as one
	for _, task := range tasks {
		r.enqueue(task)
	}
}

func (r *flowRun) skip(s *step, reason string) {
	r.results[s.id] = &StepResult{Status: StepSkipped, Message: reason}
	r.progress.Skipped++
}

func (r *flowRun) fail(s *step, err error) {
	r.results[s.id] = &StepResult{Status: StepFailed, Message: err.Error()}
	r.progress.Failed++
	r.Observer.Finished(s.id, Failed(err))
}

// enqueue queues a task, unless an earlier run has done it, or has left it waiting for an answer.
func (r *flowRun) enqueue(task *stepTask) {
	if earlier, ok := r.state.earlierResult(task.Task); ok {
		task.result = earlier
		r.progress.Kept++
		return
	}
	hash := task.digest()
	task.paused = r.Pauses.find(task.Name, hash)
	if failed, ok := r.Pauses.earlierFailure(task.Name, hash); ok && task.paused == nil {
		task.result = failed
		r.progress.Failed++
		return
	}
	if task.paused != nil && !task.paused.run.CanGoOn() {
		task.result = stepResultOf(task.paused.outcome())
		r.progress.Paused++
		return
	}
	r.queue = append(r.queue, task)
}

// requeueAnswered queues the paused tasks whose answers have come while the others ran, and reports whether any has.
func (r *flowRun) requeueAnswered(ctx context.Context) bool {
	if r.progress.Paused == 0 || r.Budget.Check(ctx) != nil {
		return false
	}
	answered := map[string]*pausedTask{}
	for _, paused := range r.Pauses.answered() {
		answered[paused.mark.Task.Name] = paused
	}
	for _, s := range r.flow.steps {
		for _, task := range r.tasks[s] {
			if task.isPaused() && answered[task.Name] != nil {
				task.paused = answered[task.Name]
				task.result = nil
				r.progress.Paused--
				r.queue = append(r.queue, task)
			}
		}
	}
	return len(r.queue) > 0
}

// startTasks starts as many queued tasks as the number of jobs and the budget allow.
func (r *flowRun) startTasks(ctx context.Context) {
	for len(r.queue) > 0 && r.progress.Running < r.Jobs {
		if r.Budget.Check(ctx) != nil {
			return
		}
		task := r.queue[0]
		r.queue = r.queue[1:]
		r.progress.Running++
		go func() {
			task.outcome = r.doWithRetries(ctx, task.Task, task.step.Retries)
			r.finished <- task
		}()
	}
}

// doWithRetries does a task, and again after a pause for as long as it fails and has retries left.
func (r *Runner) doWithRetries(ctx context.Context, task *Task, retries int) Outcome {
	pause := firstRetryPause
	if task.paused != nil {
		task.retried = task.paused.mark.Retried
	}
	for ; ; task.retried++ {
		outcome := r.Engine.Do(ctx, task)
		if outcome.OK() || outcome.Paused() || task.retried >= retries {
			return outcome
		}
		if !task.hasStalled(outcome) {
			task.paused = nil // Another try begins afresh.
		}
		wouldFailAgain := outcome.ExitCode == event.ExitUsage || r.Budget.Check(ctx) != nil
		if wouldFailAgain {
			return outcome
		}

		if err := loop.Sleep(ctx, pause); err != nil {
			return outcome
		}
		pause = min(2*pause, longestRetryPause)
	}
}

// finishTask takes note of a task that has ended. It fails only if the state cannot be saved.
func (r *flowRun) finishTask(task *stepTask) error {
	outcome := task.outcome
	r.progress.Running--
	r.Observer.Finished(task.Name, outcome)

	task.result = stepResultOf(outcome)
	if err := r.saveResult(task); err != nil {
		return err
	}
	if err := r.Pauses.note(task.Task, outcome); err != nil {
		return err
	}
	return r.Pauses.save(r.Budget)
}

// saveResult counts a task's result, and keeps it for a later run as far as that needs it.
func (r *flowRun) saveResult(task *stepTask) error {
	switch task.result.Status {
	case StepPaused:
		r.progress.Paused++
		return nil
	case StepFailed:
		r.progress.Failed++
		r.Pauses.noteFailure(task.Task, task.result)
		return nil
	}
	r.progress.OK++
	return r.state.saveResult(task.Task, task.result)
}
