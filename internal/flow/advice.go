package flow

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/bamboo/bamboo/internal/approval"
)

// This file brings what a stored run says of its questions up to date. They are answered, and expire, after the
// process that wrote its messages has ended.

// pausesByRun returns the paused tasks of all runs, by the id of their run.
func pausesByRun(warn func(string)) (map[string][]*approval.Run, error) {
	stored, err := approval.List(warn)
	byRun := map[string][]*approval.Run{}
	for _, pause := range stored {
		if group := pause.Launch.Group; group != "" && IsStillPaused(pause) {
			byRun[group] = append(byRun[group], pause)
		}
	}
	return byRun, err
}

// updateAdvice rewrites the message of a paused run, if any of its tasks no longer waits for an answer.
func (r *ListedRun) updateAdvice(pauses []*approval.Run) {
	if r.Status != StepPaused {
		return
	}
	var advice []string
	isOutdated := false
	for _, pause := range pauses {
		advice = append(advice, r.adviceOn(pause))
		isOutdated = isOutdated || pause.CanGoOn()
	}
	if isOutdated {
		r.Message = strings.Join(advice, "; ")
	}
}

// adviceOn gives the present state of a task's questions, and the command that moves it on.
func (r *ListedRun) adviceOn(pause *approval.Run) string {
	var states []string
	expired := ""
	for _, asked := range pause.Turn.Approvals() {
		states = append(states, fmt.Sprintf("approval %s is %s", asked.ID, asked.Current()))
		if asked.Current() == approval.Expired {
			expired = asked.ID
		}
	}

	resume := "`bamboo approvals resume " + pause.Session + "`"
	next := resume + " goes on with the run"
	switch unanswered := pause.Turn.Unanswered(); {
	case len(unanswered) > 0:
		next = "see `bamboo approvals show " + unanswered[0].ID + "`, then allow or deny"
	case r.Status == statusRunning:
		next = "the run takes that up when its other tasks are done"
	case expired != "":
		next = resume + " asks again, and `bamboo approvals deny " + expired + "` refuses it"
	}
	return strings.Join(states, ", ") + "; " + next
}

// setPauses lists what the run waits for, and rewrites the messages of the tasks that no longer wait.
func (r *ShownRun) setPauses(pauses []*approval.Run) {
	r.updateAdvice(pauses)
	for _, pause := range pauses {
		r.Approvals = append(r.Approvals, pause.Turn.Unanswered()...)
		var mark taskMark
		if err := json.Unmarshal(pause.Launch.Detail, &mark); err == nil && pause.CanGoOn() {
			r.advise(mark.Task.Name, r.adviceOn(pause))
		}
	}
}

// advise gives a paused task a new message, and also its step if that repeats the task's.
func (r *ShownRun) advise(task, advice string) {
	id := stepOf(task)
	result := r.Steps[id]
	if result == nil {
		return
	}
	if task == id && result.Status == StepPaused {
		result.Message = advice
	}
	for i, item := range result.Items {
		if task == fmt.Sprintf("%s[%d]", id, i) && item.Status == StepPaused {
			result.Items[i].Message = advice
		}
	}
	if result.Status == StepPaused && strings.HasPrefix(result.Message, task+": ") {
		result.Message = task + ": " + advice
	}
}
