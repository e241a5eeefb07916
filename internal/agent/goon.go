package agent

import (
	"context"
	"fmt"
	"time"

	"github.com/bamboo/bamboo/internal/approval"
	"github.com/bamboo/bamboo/internal/compose"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/gate"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/llm"
)

// goOn takes up the turn at which the session paused, and runs the calls that it left open. Even after an error
// there is a turn to end.
func (a *Agent) goOn(ctx context.Context) error {
	a.openTurn()
	saved := a.session.saved
	stored, err := a.loadPause()
	if err != nil {
		return event.UsageError{Err: err}
	}
	story, err := journal.ReadTurns(journal.Path(a.session.id), journal.Everything)
	if err != nil {
		return err
	}
	past := story.Turns[len(story.Turns)-1]

	a.announceTurn()
	if err := a.session.journal.Append(journal.Record{Type: journal.TypeResume}); err != nil {
		return err
	}
	a.session.saved = nil
	a.session.toolsRestarted = false
	a.session.hadTurn = true
	a.startRecording()
	a.restoreTurn(stored, past)

	if len(saved.Paused.Open) == 0 {
		return a.goOnAfterKill()
	}
	return a.reopen(ctx, saved.Paused.Open, stored)
}

// reopen dispatches the calls that were left open.
func (a *Agent) reopen(ctx context.Context, open []llm.Call, stored *approval.Turn) error {
	a.turn.reopened = stored.Calls
	defer func() { a.turn.reopened = nil }()

	use := func(id string) error { return approval.Use(a.top().session.id, id) }
	return a.turn.steps.Reopen(ctx, open, gate.Reopened{Calls: stored.Calls, Use: use})
}

// loadPause returns the turn to go on with. A run's is read again here, under the journal's lock, since another
// process may have gone on with it since it was chosen.
func (a *Agent) loadPause() (*approval.Turn, error) {
	stored := a.options.Paused
	if a.options.Parent == nil {
		run, err := approval.Load(a.session.id)
		if err != nil {
			return nil, err
		}
		if run == nil || !run.CanGoOn() {
			return nil, fmt.Errorf("another process has gone on with session %s; `bamboo sessions show %[1]s` says how",
				a.session.id)
		}
		stored = run.Turn
	}
	if a.session.saved.Paused == nil {
		return nil, fmt.Errorf("session %s is no longer paused; `bamboo sessions show %[1]s` says what became of it",
			a.session.id)
	}
	return stored, nil
}

// restoreTurn makes the turn count all that it did before the pause, in its result and against its budgets.
func (a *Agent) restoreTurn(stored *approval.Turn, past *journal.Turn) {
	t := a.turn
	t.started = t.started.Add(-stored.Duration())
	t.requested = past.Requested
	t.revisions = stored.Revisions
	t.handedOnBy = stored.HandedOnBy
	t.steps.Continued = true
	t.steps.Planning = stored.Planning
	if !a.inParentTurn() {
		t.recorder.Earlier = past.Files
	}
	a.budget.Restore(past.Spent.Usage, past.Spent.CostUSD())

	replies := 0
	for _, entry := range past.Entries {
		if entry.Message != nil && entry.Message.Kind == llm.KindRequest {
			t.steps.Requests = append(t.steps.Requests, entry.Message.Text())
		}
		if entry.Message != nil && entry.Message.Role == llm.Assistant {
			replies++
			t.steps.Answer = entry.Message.Answer()
			t.tally.notePast(entry)
		}
	}
	// The journal has more if the turn has gone on before, and was killed.
	t.steps.Iterations = max(stored.Iterations, replies)

	a.role.toolbox.RestoreFilesRead(stored.Read)
	if stored.HadJobs {
		t.steps.Note("This run was paused while it waited for an approval, which ended its background jobs.")
	}
}

// goOnAfterKill leaves the history ready for a request, in a turn that was killed after it had gone on.
func (a *Agent) goOnAfterKill() error {
	last := a.history.Messages[len(a.history.Messages)-1]
	if last.Role != llm.Assistant {
		return nil
	}
	return a.turn.steps.Tell(compose.CarryOn)
}

// pausedSubAgent returns the turn of the sub-agent that a call had started before the pause, or nil.
func (t *turn) pausedSubAgent(callID string) *approval.Turn {
	for _, call := range t.reopened {
		if call.ID == callID {
			return call.SubAgent
		}
	}
	return nil
}

// notePast adds the calls of a reply that an earlier process got.
func (t *tally) notePast(reply *journal.Entry) {
	for _, call := range reply.Message.Calls {
		result := reply.ResultOf(call.ID)
		if result == nil {
			continue
		}
		ended := event.ToolCall{
			ID:      call.ID,
			Name:    call.Name,
			Input:   call.Input,
			Output:  result.Text,
			IsError: result.IsError,
		}
		t.note(event.Event{Body: event.ToolStart{ID: call.ID}})
		t.note(event.Event{Body: event.ToolEnd{ToolCall: ended, Ruling: result.Ruling}})
	}
}

// Begun is when the run would have begun had it not waited, which is what its time budget counts from.
func (o Options) Begun() time.Time {
	if o.Paused == nil {
		return time.Now()
	}
	return time.Now().Add(-o.Paused.Duration())
}
