package agent

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/bamboo/bamboo/internal/approval"
	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/gate"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/text"
)

// defaultExpiry is how long a question stays open unless the profile says otherwise.
const defaultExpiry = 24 * time.Hour

// pausedTurn is the error of a turn that has paused.
type pausedTurn struct {
	stop *event.Stop
	turn *approval.Turn
}

func (p *pausedTurn) Error() string { return p.stop.Error() }
func (p *pausedTurn) Unwrap() error { return p.stop }

// WantsToPause reports whether a configuration asks for questions to wait.
func WantsToPause(c *config.Config) bool { return c.Profile.Permissions.OnAsk == "pause" }

// IsStillPaused reports whether a stored run's journal agrees that it can go on. It does not if the session has been
// removed or undone, or has ended in a process that was killed before it could say so.
func IsStillPaused(run *approval.Run) bool {
	if run.Turn == nil {
		return false
	}
	switch journal.Describe(run.Session).Status {
	case string(event.StatusPaused), journal.StatusRunning, journal.StatusUnfinished:
		return true
	}
	return false
}

// checkPausing refuses a run that is to pause and could not be stored.
func (a *Agent) checkPausing() error {
	if a.options.Launch == nil || !WantsToPause(a.first) {
		return nil
	}
	if a.options.NoSession {
		return event.UsageError{Err: errors.New(
			"a run cannot pause unless its session is saved; leave out --no-session, or pass --on-ask deny")}
	}
	if a.first.CheckStorable(a.options.Launch.Args...) != nil {
		return event.UsageError{Err: errors.New("a paused run's flags are stored in plain text, and these hold a " +
			"secret; have the profile take that from a ${VARIABLE}, or pass --on-ask deny")}
	}
	return nil
}

// pauses reports whether a role's questions wait for a later process, when nobody is there to answer them.
func (a *Agent) pauses(c *config.Config) bool {
	if a.options.Parent != nil {
		return a.options.PausesWithParent
	}
	if a.options.Launch == nil || a.options.NoSession {
		return false
	}
	return WantsToPause(a.first) || WantsToPause(c)
}

// top is the agent that this one works for, however indirectly, or else itself. Its run holds the approvals.
func (a *Agent) top() *Agent {
	if a.options.Parent == nil {
		return a
	}
	return a.options.Parent.top()
}

// pausing is what the gate needs to leave the present role's calls open, or nil if it may not.
func (a *Agent) pausing() *gate.Pausing {
	if !a.pauses(a.role.config) {
		return nil
	}
	return &gate.Pausing{
		Agent:     a.role.config.Name,
		Workspace: a.role.config.Workspace,
		Expiry:    cmp.Or(time.Duration(a.top().first.Profile.Permissions.ApprovalExpiry), defaultExpiry),
	}
}

// storePause saves where the turn stands, if err says that it has paused, and returns the error that it ends with.
// The journal comes first, so that no approval is ever listed whose call could not be run.
func (a *Agent) storePause(err error) error {
	pause, paused := errors.AsType[*gate.Pause](err)
	if !paused {
		return err
	}
	// A later process would take a hook's script as it then is, and so trust one that the agent has rewritten.
	if err := a.role.toolbox.CheckHookScripts(); err != nil {
		message := "the run cannot pause, since the hook's script " + err.Error()
		return &event.Stop{Reason: event.ReasonHook, Message: message}
	}

	t := a.turn
	stored := &approval.Turn{
		Session:     a.session.id,
		Iterations:  t.steps.Iterations,
		Revisions:   t.revisions,
		Planning:    t.steps.Planning,
		DurationMS:  time.Since(t.started).Milliseconds(),
		HandedOnBy:  t.handedOnBy,
		Read:        a.role.toolbox.FilesRead(),
		HadJobs:     a.role.toolbox.HasJobs(),
		TraceParent: a.spans.whole.Load().TraceParent(),
		Calls:       pause.Calls,
	}

	record := journal.Record{Type: journal.TypePause}
	for _, call := range pause.Calls {
		record.Open = append(record.Open, call.ID)
	}
	if err := a.session.journal.Append(record); err != nil {
		return err
	}
	if a.options.Parent == nil {
		if err := approval.Pause(*a.options.Launch, stored); err != nil {
			return err
		}
	}
	return &pausedTurn{stop: stored.Stop(), turn: stored}
}

// approvalsOf returns what a run waits for that has ended with err. A sub-agent's are for its parent to report, once
// that has stored them.
func (a *Agent) approvalsOf(err error) []event.Approval {
	paused, ok := errors.AsType[*pausedTurn](err)
	if !ok || a.options.Parent != nil {
		return nil
	}
	return paused.turn.Unanswered()
}

// endPause clears the store once a turn that had paused has ended in another way.
func (a *Agent) endPause(result *event.Result) {
	wentOn := a.turn.steps.Continued && a.options.Parent == nil
	if !wentOn || result.Status == event.StatusPaused {
		return
	}
	if err := approval.End(a.session.id); err != nil {
		a.Warn(err.Error()) // The journal says that the turn has ended, so nothing can run twice.
	}
}

// withdrawApprovals gives up the paused turn of a resumed session, for which a new request has come.
func (a *Agent) withdrawApprovals() error {
	saved := a.session.saved
	if saved == nil || saved.Paused == nil {
		return nil
	}
	if run, err := approval.Load(a.session.id); err != nil || run == nil {
		return nil // Its approvals cannot be used either.
	}
	if len(saved.Paused.Open) > 0 {
		a.Warn(fmt.Sprintf("the session was paused; this request takes the place of its %s, which will not run",
			text.Count(len(saved.Paused.Open), "waiting call")))
	}
	return approval.End(a.session.id)
}
