package flow

import (
	"context"

	"github.com/bamboo/bamboo/internal/event"
)

// This file turns what happens to steps into events.

// emit sends an event to the front end and to the log.
func (r *flowRun) emit(name string, s *step, body event.Body) {
	if r.Events != nil {
		r.Events(event.Event{Agent: name, Body: body})
	}
	if !s.isCommand() {
		body = withoutAnswer(body)
	}
	r.Host.log(event.Event{Agent: name, Body: body})
}

// withoutAnswer leaves out what an agent has said, of which a log has nothing.
func withoutAnswer(body event.Body) event.Body {
	switch body := body.(type) {
	case event.StepRetry:
		body.Text = ""
		return body
	case event.StepEnd:
		body.Text = ""
		return body
	}
	return body
}

func (r *flowRun) warn(message string) {
	if r.Events != nil {
		r.Events(event.Event{Agent: originFlow, Body: event.Warning{Message: message}})
	}
}

func (r *flowRun) subject(s *step, index *int) event.Step {
	return event.Step{Run: r.state.ID, ID: s.id, Index: index}
}

func (r *flowRun) announceStart(task *stepTask, again string) {
	s := task.step
	r.emit(task.Name, s, event.StepStart{
		Step:    r.subject(s, task.index),
		Kind:    s.kind(),
		Command: s.Run.Text,
		Again:   again,
	})
}

func (r *flowRun) announceRetry(try failedTry) {
	task := try.task
	r.emit(task.Name, task.step, event.StepRetry{
		Step:       r.subject(task.step, task.index),
		StepOutput: task.step.resultOf(try.outcome).printed(),
		Attempt:    try.number + 1,
		Attempts:   task.step.Retries + 1,
		DelayMS:    try.pause.Milliseconds(),
		Reason:     try.outcome.Message,
	})
}

// announceTaskEnd is also the announcement for a step that has this task as its only one.
func (r *flowRun) announceTaskEnd(task *stepTask, isKept bool) {
	end := endEvent(r.subject(task.step, task.index), task.result)
	end.Kept = isKept
	r.emit(task.Name, task.step, end)
}

// announceStepEnd is for a step that has items, or has not got as far as a task.
func (r *flowRun) announceStepEnd(s *step, result *StepResult) {
	r.emit(s.id, s, endEvent(r.subject(s, nil), result.verdict()))
}

func endEvent(subject event.Step, result *StepResult) event.StepEnd {
	return event.StepEnd{
		Step:       subject,
		StepOutput: result.printed(),
		Status:     result.Status,
		Message:    result.Message,
		Output:     result.Output,
		DurationMS: result.DurationMS,
	}
}

func (r *StepResult) printed() event.StepOutput {
	return event.StepOutput{Text: r.Text, Stderr: r.Stderr, ExitCode: r.ExitCode}
}

// whyAgain says why a task begins anew that an earlier process has begun. It is empty if the task does not.
func (r *flowRun) whyAgain(ctx context.Context, task *stepTask) string {
	if task.paused != nil {
		return ""
	}
	why := r.state.whyAgain(task.Name)
	if keeper, keeps := r.Engine.(Keeper); keeps && why == AgainCutOff && keeper.StillHas(ctx, task.Task) {
		return ""
	}
	return why
}
