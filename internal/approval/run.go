package approval

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/text"
)

// Run is a session that has paused at least once. A sub-agent's pause is part of its parent's.
type Run struct {
	Version int    `json:"version"`
	Session string `json:"session"`
	// Step is set if this is no session, but a step of a flow that only waits for a person.
	Step   string `json:"step,omitempty"`
	Launch Launch `json:"launch"`
	// Turn is nil once the turn that paused has ended.
	Turn *Turn `json:"turn"`
	// Earlier are the approvals that are no longer part of Turn, as a record of who said what.
	Earlier []*Approval `json:"earlier,omitempty"`
}

// Command is a command of bamboo's whose runs can pause.
type Command string

// The commands.
const (
	CommandRun   Command = "run"
	CommandCron  Command = "cron"
	CommandFlow  Command = "flow"
	CommandBatch Command = "batch"
)

// Launch is how a run was started, so that another process can go on with it.
type Launch struct {
	Command   Command `json:"command"`
	Workspace string  `json:"workspace"`
	// Args are flags that give the run's settings from any folder.
	Args []string `json:"args"`
	// Schema is what the answer must fit.
	Schema json.RawMessage `json:"schema,omitempty"`
	// Stats is true if the result is to have metrics.
	Stats bool `json:"stats,omitempty"`
	// Job names the cron job, flow or batch.
	Job string `json:"job,omitempty"`
	// Group identifies the run of the flow or batch that this is a task of.
	Group string `json:"group,omitempty"`
	// Detail is whatever else the command needs. Only that command reads it.
	Detail json.RawMessage `json:"detail,omitempty"`
	// Served is set if the command was run for a job of `bamboo serve`.
	Served *Served `json:"served,omitempty"`
}

// Served ties a launch to its record among the runs of a file of jobs.
type Served struct {
	File string `json:"file"`
	Job  string `json:"job"`
	Run  string `json:"run"`
}

// Turn is where an agent's turn stands. The rest of it is in the session's journal.
type Turn struct {
	Session    string `json:"session"`
	Iterations int    `json:"iterations"`
	Revisions  int    `json:"revisions,omitempty"`
	Planning   bool   `json:"planning,omitempty"`
	// DurationMS is the time that it has worked for, which leaves out the time that it has waited.
	DurationMS int64 `json:"duration_ms"`
	// HandedOnBy names the agents that have handed the turn on.
	HandedOnBy []string `json:"handed_on_by,omitempty"`
	// Read has the SHA-256 of each file as the agent knows it, by path.
	Read map[string]string `json:"read,omitempty"`
	// HadJobs is true if background jobs ended with the process.
	HadJobs bool `json:"had_jobs,omitempty"`
	// TraceParent names the turn's span, if it was traced, so that the span of its rest can link to that.
	TraceParent string `json:"traceparent,omitempty"`
	// Calls are those of the last reply that have yet to run.
	Calls []Call `json:"calls"`
}

// Call is a call that has been left open. If it has neither an approval nor a sub-agent, it must follow one that has.
type Call struct {
	ID       string    `json:"id"`
	Approval *Approval `json:"approval,omitempty"`
	// SubAgent is the turn of the agent that the call has started, which has paused.
	SubAgent *Turn `json:"sub_agent,omitempty"`
}

// Duration is the time that the turn has worked for.
func (t *Turn) Duration() time.Duration { return time.Duration(t.DurationMS) * time.Millisecond }

// Approvals returns those of the turn and of its sub-agents, in call order. The turn may be nil.
func (t *Turn) Approvals() []*Approval {
	if t == nil {
		return nil
	}
	var all []*Approval
	for _, call := range t.Calls {
		if call.Approval != nil {
			all = append(all, call.Approval)
		}
		all = append(all, call.SubAgent.Approvals()...)
	}
	return all
}

// Unanswered returns the approvals that the turn still waits for.
func (t *Turn) Unanswered() []event.Approval {
	var unanswered []event.Approval
	for _, approval := range t.Approvals() {
		if approval.Current() == Waiting {
			unanswered = append(unanswered, approval.Approval)
		}
	}
	return unanswered
}

// Approvals returns all that the run has asked for, the oldest first.
func (r *Run) Approvals() []*Approval { return slices.Concat(r.Earlier, r.Turn.Approvals()) }

// Approval returns the one with an id, or nil.
func (r *Run) Approval(id string) *Approval {
	for _, approval := range r.Approvals() {
		if approval.ID == id {
			return approval
		}
	}
	return nil
}

func (r *Run) lacksQuestion() bool {
	return r.Step != "" && r.Turn != nil && len(r.Turn.Approvals()) == 0
}

// CanGoOn reports whether the run is paused, and waits for no answer.
func (r *Run) CanGoOn() bool { return r.Turn != nil && len(r.Turn.Unanswered()) == 0 }

// MoveOn takes the run to another pause, or past the last if next is nil.
func (r *Run) MoveOn(next *Turn) {
	carriedOver := next.Approvals()
	for _, old := range r.Turn.Approvals() {
		index := slices.IndexFunc(carriedOver, func(kept *Approval) bool { return kept.ID == old.ID })
		if index >= 0 {
			*carriedOver[index] = *old // It may have been answered meanwhile.
			continue
		}
		if old.isOpen() {
			old.Status = Withdrawn
		}
		r.Earlier = append(r.Earlier, old)
	}
	r.Turn = next
}

// Result is that of a run which is still waiting, and so has done nothing more.
func (r *Run) Result() *event.Result {
	result := event.NewResult(r.Turn.Stop())
	result.Session = r.Session
	result.Approvals = r.Turn.Unanswered()
	return result
}

// Stop is how a run ends that has paused at this turn.
func (t *Turn) Stop() *event.Stop {
	unanswered := t.Unanswered()
	if len(unanswered) == 0 {
		message := "paused, with no question open; `bamboo approvals resume " + t.Session + "` goes on with the run"
		return &event.Stop{Reason: event.ReasonApproval, Message: message}
	}

	const maxNamed = 5
	var named []string
	for _, approval := range unanswered[:min(len(unanswered), maxNamed)] {
		named = append(named, fmt.Sprintf("%s for %s (%s)", approval.ID, approval.Name, approval.Reason))
	}
	if len(unanswered) > maxNamed {
		named = append(named, "and more")
	}

	id := "ID"
	if len(unanswered) == 1 {
		id = unanswered[0].ID
	}
	message := fmt.Sprintf("paused for %s: %s; see `bamboo approvals show %s`, then allow or deny",
		text.Count(len(unanswered), "approval"), strings.Join(named, ", "), id)
	return &event.Stop{Reason: event.ReasonApproval, Message: message}
}
