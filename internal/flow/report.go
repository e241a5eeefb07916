package flow

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/llm"
)

// The statuses of a step.
const (
	StepOK      = "ok"
	StepFailed  = "failed"
	StepPaused  = "paused"
	StepSkipped = "skipped"
)

// StepResult is how a step ended, or one item of it.
type StepResult struct {
	Status  string          `json:"status"`
	Text    string          `json:"text"`
	Output  json.RawMessage `json:"output,omitempty"`
	Message string          `json:"message,omitempty"` // why it is not ok
	Session string          `json:"session,omitempty"`
	Items   []StepResult    `json:"items,omitempty"`
}

func stepResultOf(outcome Outcome) *StepResult {
	result := &StepResult{
		Status:  StepFailed,
		Text:    outcome.Text,
		Output:  outcome.Output,
		Message: outcome.Message,
		Session: outcome.Session,
	}
	switch {
	case outcome.OK():
		result.Status = StepOK
	case outcome.Paused():
		result.Status = StepPaused
	}
	return result
}

// notReached is the result of a step or an item that had not started when the run ended.
func notReached() *StepResult {
	return &StepResult{Status: StepSkipped, Message: "the run was stopped first"}
}

func (r *StepResult) outputOrText() json.RawMessage {
	if len(r.Output) == 0 || string(r.Output) == "null" {
		return llm.JSON(r.Text)
	}
	return r.Output
}

// Report is the outcome of a flow.
type Report struct {
	Summary
	Run   string                 `json:"run"`
	Steps map[string]*StepResult `json:"steps"`
	// Answer joins the texts of the steps that no other needs.
	Answer string `json:"text"`
}

// report sums the run up once no task is running. Stopped is why no more could start, or nil.
func (r *flowRun) report(started time.Time, stopped error) *Report {
	r.endUnfinishedSteps()
	err := r.failure(stopped)
	if err == nil {
		r.Pauses.withdrawUnclaimed()
		err = r.Pauses.save(r.Budget)
	}
	report := &Report{
		Summary: r.summarise("flow_result", started, err),
		Run:     r.state.ID,
		Steps:   r.results,
	}
	if err == nil {
		report.Answer = r.answer()
	}
	return report
}

func (r *flowRun) endUnfinishedSteps() {
	for _, s := range r.flow.steps {
		if r.hasEnded(s) {
			continue
		}
		tasks := r.tasks[s]
		if slices.ContainsFunc(tasks, (*stepTask).hasEnded) {
			r.results[s.id] = s.combine(tasks)
		} else if blocker := r.pausedAncestor(s); blocker != nil {
			message := fmt.Sprintf("it needs %s, which is paused", blocker.id)
			r.results[s.id] = &StepResult{Status: StepSkipped, Message: message}
		} else {
			r.results[s.id] = notReached()
		}
	}
}

// pausedAncestor returns a step that s needs, directly or not, and that has a paused task. It is nil if there is none.
func (r *flowRun) pausedAncestor(s *step) *step {
	for _, other := range r.flow.steps {
		if s.ancestors[other] && slices.ContainsFunc(r.tasks[other], (*stepTask).isPaused) {
			return other
		}
	}
	return nil
}

// failure returns the error with which the run ends, or nil.
func (r *flowRun) failure(stopped error) error {
	var failed []string
	for _, s := range r.flow.steps {
		if r.results[s.id].Status == StepFailed {
			failed = append(failed, s.id)
		}
	}

	switch {
	case len(failed) == 0 && len(r.queue) == 0 && r.progress.Paused == 0:
		return unlessStop(stopped)
	case stopped != nil:
		return stopped
	case r.progress.Paused > 0:
		return stopForPauses("task", r.progress)
	default:
		return fmt.Errorf("failed: %s", strings.Join(failed, ", "))
	}
}

// answer joins the texts of the last steps that ran.
func (r *flowRun) answer() string {
	var texts []string
	for _, s := range r.flow.steps {
		if text := r.results[s.id].Text; text != "" && !r.laterStepSucceeded(s) {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n\n")
}

// laterStepSucceeded reports whether any step that needs s, directly or not, is ok.
func (r *flowRun) laterStepSucceeded(s *step) bool {
	return slices.ContainsFunc(r.flow.steps, func(other *step) bool {
		return other.ancestors[s] && r.results[other.id].Status == StepOK
	})
}
