package gate

import (
	"context"
	"errors"
	"time"

	"github.com/bamboo/bamboo/internal/approval"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/policy"
)

// Pausing lets a question that nobody is there to answer wait for a later process. Its call is left open: it gets no
// result, and is dispatched again when the turn goes on.
type Pausing struct {
	// Agent is the name of the one whose calls these are, and Workspace is where it works.
	Agent     string
	Workspace string
	// Expiry is how long a question stays open.
	Expiry time.Duration
}

// Pause is the error with which a turn ends that has calls left open.
type Pause struct {
	Calls []approval.Call
}

func (*Pause) Error() string { return "the run waits for an approval" }

// SubAgentPause is the error of a tool whose sub-agent has paused. It leaves the tool's call open.
type SubAgentPause struct {
	Turn *approval.Turn
}

func (*SubAgentPause) Error() string { return "the sub-agent waits for an approval" }

// errLeftOpen takes the place of a result for a call that has been left open.
var errLeftOpen = errors.New("not run: it is left open")

// leaveForLater stores the question with the call, and leaves that open.
func (p *pendingCall) leaveForLater(
	question event.PermissionRequest, file *approval.File, judgement policy.Judgement,
) error {
	asked := approval.New(question, p.turn.Pausing.Expiry)
	asked.Agent = p.turn.Pausing.Agent
	asked.Workspace = p.turn.Pausing.Workspace
	asked.Terms = p.terms(judgement)
	asked.File = file

	p.approval = asked
	p.ruling.Approval = asked.ID
	return errLeftOpen
}

// leavesOpen reports whether the error of a call stands for no result yet, and then notes what the call waits for.
func (p *pendingCall) leavesOpen(err error) bool {
	if paused, ok := errors.AsType[*SubAgentPause](err); ok {
		p.open = &approval.Call{ID: p.call.ID, SubAgent: paused.Turn}
	} else if errors.Is(err, errLeftOpen) {
		p.open = &approval.Call{ID: p.call.ID, Approval: p.approval, SubAgent: p.earlier.SubAgent}
	}
	return p.isOpen()
}

func (p *pendingCall) isOpen() bool { return p.open != nil }

// settleOpenCalls returns the pause that a reply's open calls make, or nil if it has none. If the turn is ending for
// another reason there is no pause, and they get their results.
func (g *Gate) settleOpenCalls(ctx context.Context, all []*pendingCall) error {
	ending := context.Cause(ctx)
	pause := &Pause{}
	for _, pending := range all {
		switch {
		case !pending.isOpen():
		case ending != nil:
			pending.ruling = event.Ruling{}
			g.conclude(ctx, pending, failed(notRun(ctx)))
		default:
			pause.Calls = append(pause.Calls, *pending.open)
			end := pending.pausedEnd()
			g.endSpan(pending, end, "")
			g.Emit(end)
		}
	}
	if ending != nil || len(pause.Calls) == 0 {
		return ending
	}
	return pause
}

// pausedEnd closes the call's events for this process. It is not a result, and the model never sees it.
func (p *pendingCall) pausedEnd() event.ToolEnd {
	end := event.ToolEnd{
		ToolCall: event.ToolCall{ID: p.call.ID, Name: p.call.Name, Input: p.call.Input, IsError: true},
		Ruling:   event.Ruling{Decision: event.Paused, Rule: p.ruling.Rule},
	}
	switch open := p.open; {
	case open.SubAgent != nil:
		end.Output = "its agent waits for an approval"
	case open.Approval != nil && open.Approval.Status == approval.Waiting:
		end.Approval = open.Approval.ID
		end.Output = "waits for approval " + open.Approval.ID
	default:
		end.Output = "waits for another call, which needs approval"
	}
	return end
}
