package flow

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/event"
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

	// Stderr and ExitCode are a command's. The latter is nil unless that has ended by itself.
	Stderr   string `json:"stderr,omitempty"`
	ExitCode *int   `json:"exit_code,omitempty"`
	// Continued is true of a step that has failed, and has continue_on_error.
	Continued bool `json:"continued,omitempty"`
	// Retries counts the tries before the last, and DurationMS is the time of that one.
	Retries    int   `json:"retries,omitempty"`
	DurationMS int64 `json:"duration_ms,omitempty"`

	// isNotWanted is true of a step that a condition has skipped, its own or that of a step which it needs.
	isNotWanted bool
	// isNotReached is true of one that the run's stop has skipped.
	isNotReached bool
}

// verdict is the result without all that was printed or answered.
func (r *StepResult) verdict() *StepResult {
	return &StepResult{Status: r.Status, Message: r.Message, Continued: r.Continued}
}

func (s *step) resultOf(outcome Outcome) *StepResult {
	result := &StepResult{
		Status:     StepFailed,
		Text:       outcome.Text,
		Output:     outcome.Output,
		Message:    outcome.Message,
		Session:    outcome.Session,
		DurationMS: outcome.DurationMS,
	}
	if s.isApproval() {
		result.Session = "" // It has no conversation.
	}
	if command := outcome.Command; command != nil {
		result.Stderr = command.Stderr
		result.ExitCode = command.ExitCode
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
	return &StepResult{Status: StepSkipped, Message: "the run was stopped first", isNotReached: true}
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
	// BeganAgain names the tasks that an earlier process had begun too.
	BeganAgain []string `json:"began_again,omitempty"`
}

// AsResult is [Summary.AsResult] for a flow, with why its steps failed.
func (r *Report) AsResult() *event.Result {
	result := r.Summary.AsResult(r.Answer)
	for _, id := range slices.Sorted(maps.Keys(r.Steps)) {
		if step := r.Steps[id]; step.Status == StepFailed && !step.Continued {
			result.Message += fmt.Sprintf("\n%s: %s", id, step.Message)
		}
	}
	return result
}

// report sums the run up once no task is running. Cancelled is why its context has ended, or nil.
func (r *flowRun) report(started time.Time, cancelled error) *Report {
	r.endUnfinishedSteps()
	err := r.failure(cmp.Or(cancelled, r.stopped))
	if err == nil {
		r.Pauses.withdrawUnclaimed()
		err = r.Pauses.save(r.Budget)
	}
	report := &Report{
		Summary:    r.summarise("flow_result", started, err),
		Run:        r.state.ID,
		Steps:      r.results,
		BeganAgain: r.beganAgain,
	}
	if err == nil {
		report.Answer = r.answer()
	}
	return report
}

// endUnfinishedSteps gives a result to the steps that have a paused task, and to those that wait for them. No event
// tells of that, since they will end only after an answer.
func (r *flowRun) endUnfinishedSteps() {
	for _, s := range r.flow.steps {
		if r.hasEnded(s) {
			continue
		}
		result := notReached()
		if r.hasBegun(s) {
			result = s.combine(r.tasks[s])
		} else if blocker := r.pausedAncestor(s); blocker != nil {
			result = &StepResult{Status: StepSkipped, Message: fmt.Sprintf("it needs %s, which is paused", blocker.id)}
		}
		r.results[s.id] = result
		r.endStepSpan(s, result)
		r.stopIfFailed(r.state.saveStep(s.id, result))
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
	var failed, failedCleanUps []string
	for _, s := range r.flow.steps {
		result := r.results[s.id]
		if result.Status != StepFailed || result.Continued {
			continue
		}
		failed = append(failed, s.id)
		if r.outlastsStop(s) {
			failedCleanUps = append(failedCleanUps, s.id)
		}
	}

	switch {
	case len(failed) == 0 && !r.isCutShort && r.progress.Paused == 0:
		return unlessStop(stopped)
	case stopped != nil && len(failedCleanUps) > 0:
		return fmt.Errorf("%w; the clean-up failed too: %s", stopped, strings.Join(failedCleanUps, ", "))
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
