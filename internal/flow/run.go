package flow

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/bamboo/bamboo/internal/trace"
)

// flowRun is a flow under way. Only the goroutine in [Runner.Run] touches it.
type flowRun struct {
	*Runner
	flow  *Flow
	state *State

	tasks       map[*step][]*stepTask  // of the steps that have begun
	results     map[string]*StepResult // of the steps that have ended, by id
	queue       []*stepTask            // tasks that wait for their turn
	running     map[*step]int          // how many tasks are under way, for each step that has started any
	finished    chan *stepTask
	failedTries chan failedTry
	progress    Progress
	beganAgain  []string // the names of the tasks that an earlier process had begun too

	// keptFrom has, for each step with results that are kept, the number of the state's line that has the oldest.
	keptFrom map[*step]int
	undoers  []undoer

	// cancel stops the run, and stopped is why it has stopped, or nil.
	cancel  context.CancelCauseFunc
	stopped error
	// isCutShort is true once the stop has kept anything from being done.
	isCutShort bool
	cleanUp    *cleanUp

	// These are nil, or hold nil, unless the run is traced.
	span      *trace.Span
	stepSpans map[*step]*trace.Span
}

// Run does the steps that the state does not have yet, each as soon as those that it needs have ended.
func (r *Runner) Run(ctx context.Context, f *Flow, state *State) *Report {
	started := r.begun()
	spentSince := r.meter()
	ctx, span := r.startWorkflowSpan(ctx, originFlow, filepath.Base(state.File), state.ID)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)

	run := &flowRun{
		Runner:      r,
		flow:        f,
		state:       state,
		tasks:       map[*step][]*stepTask{},
		results:     map[string]*StepResult{},
		running:     map[*step]int{},
		finished:    make(chan *stepTask),
		failedTries: make(chan failedTry),
		progress:    Progress{Total: len(f.steps)},
		keptFrom:    map[*step]int{},
		undoers:     findUndoers(f, state),
		cancel:      cancel,
		cleanUp:     newCleanUp(ctx, r.AbortCleanUp),
		span:        span,
		stepSpans:   map[*step]*trace.Span{},
	}
	defer run.cleanUp.close()

	run.warnOfFewJobs()
	run.stopIfFailed(state.saveBegin(f.IDs()))
	run.work(ctx)

	report := run.report(started, context.Cause(ctx))
	if err := state.saveEnd(report, spentSince()); err != nil {
		run.warn(err.Error()) // Each result has been saved, so only a list of runs will miss this.
	}
	endWorkflowSpan(span, report.Summary)
	return report
}

// work returns once no task is running, and none can start.
func (r *flowRun) work(ctx context.Context) {
	for {
		r.advance(ctx)
		r.Observer.Progress(r.progress)
		if r.progress.Running > 0 {
			r.awaitNews(ctx)
		} else if !r.requeueAnswered() {
			return
		}
	}
}

// advance begins, starts and ends all that it can without waiting.
func (r *flowRun) advance(ctx context.Context) {
	for {
		r.noticeStop(ctx)
		if r.stopped != nil {
			r.startCleanUpClock()
			r.giveUpPauses()
		}
		r.advanceSteps()
		r.warnOfUndoneWork()
		if !r.takeFromQueue(ctx) {
			return
		}
	}
}

// awaitNews waits for a try to end, or for the run to be stopped.
func (r *flowRun) awaitNews(ctx context.Context) {
	var cancelled <-chan struct{} // A nil channel is never ready.
	if r.stopped == nil {
		cancelled = ctx.Done()
	}
	select {
	case task := <-r.finished:
		r.noticeStop(ctx)
		r.stopIfFailed(r.finishTask(task))
	case try := <-r.failedTries:
		r.announceRetry(try)
	case <-cancelled:
	}
}

// stopIfFailed stops the run if something could not be saved.
func (r *flowRun) stopIfFailed(err error) {
	if err != nil {
		r.cancel(err)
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
				r.end(s, s.combine(r.tasks[s]))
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
	return !slices.ContainsFunc(r.tasks[s], func(task *stepTask) bool { return !task.hasEnded() || task.isPaused() })
}

// begin queues a step's tasks, or ends the step at once if it is skipped or its templates fail.
func (r *flowRun) begin(s *step) {
	if skipped := s.skipForNeeds(r.results); skipped != nil {
		r.skip(s, skipped)
		return
	}

	data := r.templateData(s)
	wanted, err := s.shouldRun(data)
	if err != nil {
		r.fail(s, err)
		return
	}
	if !wanted {
		r.skip(s, notWanted("its `if` is false"))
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

func (r *flowRun) skip(s *step, result *StepResult) {
	r.progress.Skipped++
	r.end(s, result)
}

func (r *flowRun) fail(s *step, err error) {
	r.progress.Failed++
	r.stepSpan(s).End("template")
	r.Observer.Finished(s.id, Failed(err))
	r.end(s, &StepResult{Status: StepFailed, Message: err.Error()})
}

// end gives a step its result.
func (r *flowRun) end(s *step, result *StepResult) {
	ended := *result // That of a task is the state's too.
	ended.Continued = s.ContinueOnError && ended.Status == StepFailed
	r.results[s.id] = &ended
	r.endStepSpan(s, &ended)

	r.stopIfFailed(r.state.saveStep(s.id, &ended))
	if s.hasItems() || !r.hasBegun(s) {
		r.announceStepEnd(s, &ended)
	}
}
