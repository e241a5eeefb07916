package flow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/approval"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
)

// This file does the steps that only wait for a person. They are done where the graph is walked, whatever the engine.

const (
	maxQuestion = 100_000
	// maxQuestionInBrief is how much of a question is given as its reason, which lists and messages show.
	maxQuestionInBrief = 200
	defaultExpiry      = 24 * time.Hour
)

// IsStillPaused reports whether a stored run can go on. An approval step can for as long as its flow's state is there.
func IsStillPaused(run *approval.Run) bool {
	if run.Step == "" {
		return agent.IsStillPaused(run)
	}
	_, err := os.Stat(statePath(run.Launch.Group))
	return run.Turn != nil && err == nil
}

// PausedRuns returns the runs that have ever paused, each as its journal or its flow leaves it.
func PausedRuns(warn func(string)) ([]*approval.Run, error) {
	runs, err := approval.List(warn)
	for _, run := range runs {
		if !IsStillPaused(run) {
			run.MoveOn(nil)
		}
	}
	return runs, err
}

// questionInput is what an approval step has in place of a call's arguments.
type questionInput struct {
	Step string `json:"step"`
	Text string `json:"text"`
	Flow string `json:"flow"`
	Run  string `json:"run"`
}

// digestOfGated changes with the definition of any step that needs the approval, directly or not. It does not change
// with where a step stands in the file.
func (f *Flow) digestOfGated(gate *step) string {
	definitions := map[string][]any{}
	for _, s := range f.steps {
		if s.ancestors[gate] {
			definitions[s.id] = s.definition()
		}
	}
	return digest(definitions)
}

// definition is all that a step says of what it does, and when.
func (s *step) definition() []any {
	return []any{
		s.Agent, s.Prompt.Text, s.Run.Text, s.Approval.Text, s.Verify, s.schema,
		s.Env, s.Cwd.Text, s.isStrict(),
		slices.Sorted(slices.Values(s.Needs)), s.When, s.If.Text, s.ContinueOnError,
		s.ForEach.JSON, s.Parallel, s.FailFast,
		s.Retries, s.RetryDelay, s.Timeout,
	}
}

// wasAskedWithoutGated reports whether the task's question or answer is stored with a digest that leaves out the steps
// that it gates. Such a one stands, since nothing says what those steps were. The task must not have that part yet.
func (r *flowRun) wasAskedWithoutGated(task *Task) bool {
	hash := task.digest()
	return r.state.done[task.Name].Hash == hash || r.Pauses.has(task.Name, hash)
}

// doApproval returns the outcome that a step's answer gives it. Without an answer that still holds, it asks.
func (r *Runner) doApproval(ctx context.Context, task *Task) Outcome {
	if task.paused == nil {
		return r.Host.ask(ctx, task)
	}
	session := task.paused.run.Session
	asked := task.paused.run.Turn.Approvals()[0]

	if asked.Current() == approval.Allowed {
		err := approval.Use(session, asked.ID)
		closed, isClosed := errors.AsType[*approval.ClosedError](err)
		switch {
		case isClosed: // It has been denied, or has expired, in the meantime.
			asked = closed.Approval
		case err != nil:
			return Failed(err)
		default:
			asked.Status = approval.Used
		}
	}

	// One that was found used is from a process that was killed before it could save the step.
	if asked.Answer == nil || asked.Status != approval.Used && asked.Status != approval.Denied {
		return r.Host.ask(ctx, task)
	}
	outcome := outcomeOfAnswer(asked.Answer)
	outcome.Session = session
	return outcome
}

func outcomeOfAnswer(answer *approval.Answer) Outcome {
	result := event.NewResult(nil)
	result.Output = llm.JSON(answer)
	if answer.Allow {
		result.Text = "approved by " + answer.By
		return Outcome{Result: result}
	}

	message := "denied by " + answer.By
	if answer.Reason != "" {
		message += ": " + answer.Reason
	}
	result.Fail(&event.Stop{Reason: event.ReasonDenied, Message: message})
	return Outcome{Result: result}
}

// ask stores a step's question, in place of any earlier one, and tells the onPause hooks.
func (h *Host) ask(ctx context.Context, task *Task) Outcome {
	wording := h.box.Gate.Hide(task.question)
	settings := h.box.Config.Profile.Permissions
	asked := approval.New(event.PermissionRequest{
		Name:    kindApproval,
		Input:   llm.JSON(questionInput{Step: task.Name, Text: wording, Flow: task.Job, Run: task.Run}),
		Reason:  text.Clip(text.OneLine(wording), maxQuestionInBrief),
		Preview: wording,
	}, cmp.Or(task.Timeout, time.Duration(settings.ApprovalExpiry), defaultExpiry))
	asked.Agent = task.Name
	asked.Workspace = h.box.Config.Workspace
	asked.Terms = task.digest()

	// The id stands for a session's, and starts with the run's so that `approvals resume RUN` finds it.
	session := fmt.Sprintf("%s-%.8s", task.Run, digest(task.Name))
	turn := &approval.Turn{Session: session, Calls: []approval.Call{{ID: task.Name, Approval: asked}}}
	run, err := approval.PauseAtStep(task.Name, *launchOf(task, nil, *h.launch), turn)
	if err != nil {
		return Failed(err)
	}

	result := run.Result()
	h.tellOfPause(ctx, task, result)
	return Outcome{Result: result}
}
