package atif

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/journal"
)

// A journal does not say which call started a sub-agent, and an older one does not name the parent either. So a
// sub-agent is matched to a call by its prompt, and by beginning while that call was under way.

// opening is how a session began.
type opening struct {
	id      string
	created time.Time
	parent  string
	prompt  string
}

// delegation is a call that may have started a sub-agent.
type delegation struct {
	prompt string
	made   time.Time
	result *result
}

func (d delegation) wasUnderWayAt(moment time.Time) bool {
	return !moment.Before(d.made) && (d.result.ended.IsZero() || !moment.After(d.result.ended))
}

func (t *Trajectory) delegations() []delegation {
	var found []delegation
	for _, reply := range t.Steps {
		for i, made := range reply.Calls {
			arguments := made.Arguments
			if made.Extra.RanWith != nil {
				arguments = made.Extra.RanWith
			}
			if prompt := gjson.GetBytes(arguments, "prompt").Str; prompt != "" {
				outcome := reply.Observation.Results[i]
				found = append(found, delegation{prompt: prompt, made: reply.Time, result: outcome})
			}
		}
	}
	return found
}

// addSubAgents embeds the sessions that worked for this one. Spenders are known to be somewhere below it.
func (e *exporter) addSubAgents(parent *Trajectory, spenders []string) error {
	calls := parent.delegations()
	if len(calls) == 0 && len(spenders) == 0 {
		return nil
	}
	candidates, err := e.candidates(calls, spenders)
	if err != nil {
		return err
	}

	for _, began := range candidates {
		fitting := fittingCalls(calls, began)
		isOurs := began.parent == parent.SessionID || (began.parent == "" && len(fitting) > 0)
		if !isOurs || e.exported[began.id] {
			continue
		}
		child, err := e.export(began.id)
		if err != nil {
			parent.note(fmt.Sprintf("The sub-agent %s is left out: %v.", began.id, err))
			continue
		}
		parent.SubAgents = append(parent.SubAgents, child)
		origin := parent.originOf(child, fitting, began.created)
		origin.SubAgents = append(origin.SubAgents, reference{TrajectoryID: began.id, SessionID: began.id})
	}

	if slices.ContainsFunc(spenders, func(id string) bool { return !e.exported[id] }) {
		parent.note("The totals include a judge or a sub-agent whose steps are not saved.")
	}
	return nil
}

// candidates returns the sessions that may be sub-agents, oldest first.
func (e *exporter) candidates(calls []delegation, spenders []string) ([]opening, error) {
	sessions, err := e.sessions()
	if err != nil {
		return nil, err
	}
	var found []opening
	for _, session := range sessions {
		wasUnderWay := func(made delegation) bool { return made.wasUnderWayAt(session.Created) }
		beganInACall := session.Origin == journal.OriginAgent && slices.ContainsFunc(calls, wasUnderWay)
		if beganInACall || slices.Contains(spenders, session.ID) {
			found = append(found, readOpening(session))
		}
	}
	slices.SortStableFunc(found, func(a, b opening) int { return a.created.Compare(b.created) })
	return found, nil
}

var errReadEnough = errors.New("the opening has been read")

// readOpening gives as much as can be read. A fault is reported if the session is then exported.
func readOpening(session journal.Summary) opening {
	began := opening{id: session.ID, created: session.Created}
	_, _ = journal.ReadRecords(session.ID, func(record *journal.Record) error {
		switch record.Type {
		case journal.TypeSession:
			began.parent = record.Parent
		case journal.TypeMessage:
			if parts := record.Message.Parts; len(parts) > 0 {
				began.prompt = parts[0].Text
			}
			return errReadEnough
		}
		return nil
	})
	return began
}

// fittingCalls returns the results of the calls that could have started a session, and have started no other.
func fittingCalls(calls []delegation, began opening) []*result {
	var fitting []*result
	for _, made := range calls {
		if made.prompt == began.prompt && made.wasUnderWayAt(began.created) && made.result.SubAgents == nil {
			fitting = append(fitting, made.result)
		}
	}
	return fitting
}

// originOf returns the result that is to refer to a sub-agent. Of calls with one prompt, it is the one that got its
// answer. If no call fits, as when a hook has rewritten the prompt, it is a new result in the step of that time.
func (t *Trajectory) originOf(child *Trajectory, fitting []*result, created time.Time) *result {
	answer := child.Steps[len(child.Steps)-1].Message.text()
	for _, outcome := range fitting {
		if outcome.Content.text() == answer {
			return outcome
		}
	}
	if len(fitting) > 0 {
		return fitting[0]
	}

	current := t.Steps[0]
	for _, next := range t.Steps {
		if !next.Time.After(created) {
			current = next
		}
	}
	added := &result{}
	current.Observation.Results = append(current.Observation.Results, added)
	return added
}
