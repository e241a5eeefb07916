package flow

import (
	"fmt"
	"slices"
)

// The values of `when`, which says on what outcome of its needs a step runs.
const (
	whenOK        = "ok"
	whenNotFailed = "not_failed"
	whenFailed    = "failed"
	whenAlways    = "always"
)

// isCleanUp reports whether the step runs even after the run has been stopped.
func (s *step) isCleanUp() bool { return s.When == whenAlways }

// handlesFailure reports whether the step may run after one that it needs has failed.
func (s *step) handlesFailure() bool { return s.When == whenFailed || s.When == whenAlways }

// countsAsOK reports whether the steps that need this one take it as ok.
func (r *StepResult) countsAsOK() bool { return r.Status == StepOK || r.Continued }

// skipForNeeds returns the result of a step whose needs have not ended as its `when` asks. It is nil if they have.
func (s *step) skipForNeeds(results map[string]*StepResult) *StepResult {
	switch s.When {
	case whenAlways:
		return nil
	case whenFailed:
		hasFailed := func(needed *step) bool { return results[needed.id].Status == StepFailed }
		if slices.ContainsFunc(s.needs, hasFailed) {
			return nil
		}
		return notWanted("no step that it needs has failed")
	}

	var skipped *StepResult
	for _, needed := range s.needs {
		result := results[needed.id]
		if result.isNotReached {
			return notReached()
		}
		message := fmt.Sprintf("it needs %s, which is %s", needed.id, result.Status)
		if !result.countsAsOK() && !result.isNotWanted {
			return &StepResult{Status: StepSkipped, Message: message}
		}
		if result.isNotWanted && s.When == whenOK && skipped == nil {
			skipped = notWanted(message)
		}
	}
	return skipped
}

// notWanted is the result of a step that a condition has skipped, with no failure behind that.
func notWanted(reason string) *StepResult {
	return &StepResult{Status: StepSkipped, Message: reason, isNotWanted: true}
}
