package flow

import (
	"fmt"
	"slices"
	"strings"
)

// This file warns a resumed run of the results that it keeps, though a rollback or a clean-up may have undone them.

// undoer is a step that an earlier process has started, and that may have undone the work of its ancestors.
type undoer struct {
	step *step
	// startedAt is the number of the line of the state at which it last started.
	startedAt int
	// warnedOf are the ancestors that a warning has named.
	warnedOf map[*step]bool
}

// mayUndo reports whether the step acts on a failure: as its handler, or behind a handler that only asks.
func (s *step) mayUndo() bool {
	if s.isApproval() {
		return false
	}
	for ancestor := range s.answersFor {
		if ancestor.isApproval() && ancestor.handlesFailure() {
			return true
		}
	}
	return s.handlesFailure()
}

// findUndoers must be called before this process has started any task.
func findUndoers(f *Flow, state *State) []undoer {
	var undoers []undoer
	for _, s := range f.steps {
		if startedAt := state.startedAt[s.id]; startedAt > 0 && s.mayUndo() {
			undoers = append(undoers, undoer{step: s, startedAt: startedAt, warnedOf: map[*step]bool{}})
		}
	}
	return undoers
}

// warnOfUndoneWork is called before tasks start. Only by then is it known which results are in fact kept.
func (r *flowRun) warnOfUndoneWork() {
	for _, u := range r.undoers {
		var doubtful []*step
		for _, s := range r.flow.steps {
			keptFrom, isKept := r.keptFrom[s]
			isOlder := isKept && keptFrom < u.startedAt
			if isOlder && u.step.ancestors[s] && !s.isApproval() && !u.warnedOf[s] {
				doubtful = append(doubtful, s)
			}
		}
		if len(doubtful) == 0 || !r.redoesWorkBefore(u) {
			continue
		}

		var ids []string
		for _, s := range doubtful {
			u.warnedOf[s] = true
			ids = append(ids, s.id)
		}
		r.warn(fmt.Sprintf("%s has run, and may have undone what is kept as done: %s; if so, start a new run",
			u.step.id, strings.Join(ids, ", ")))
	}
}

// redoesWorkBefore reports whether a step before the undoer has started since that did, or is about to. If none has,
// the run goes on from after the undoer, and nothing relies on what it has undone.
func (r *flowRun) redoesWorkBefore(u undoer) bool {
	for ancestor := range u.step.ancestors {
		if r.state.startedAt[ancestor.id] > u.startedAt {
			return true
		}
	}
	return slices.ContainsFunc(r.queue, func(task *stepTask) bool { return u.step.ancestors[task.step] })
}

// noteKept takes note that a task's earlier result stands.
func (r *flowRun) noteKept(task *stepTask) {
	succeededAt := r.state.succeededAt[task.Name]
	if oldest, isKnown := r.keptFrom[task.step]; !isKnown || succeededAt < oldest {
		r.keptFrom[task.step] = succeededAt
	}
}
