package gate

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/bamboo/bamboo/internal/approval"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/policy"
)

// Pausing lets a question that nobody is there to answer wait for a later process. Its call is left open: it gets no
// result, and is dispatched again when the turn goes on.
type Pausing struct {
	// Agent is the name of the one whose calls these are.
	Agent string
	// Expiry is how long a question stays open.
	Expiry time.Duration
	// Use spends an approval, or says why it no longer can be.
	Use func(id string) error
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

// reopen gives a call what an earlier process knew of it. A diff's file is compared here, before any call of the reply
// has run, so that one approved edit does not void the approval of the next.
func reopen(earlier []approval.Call, calls []llm.Call) []reopenedCall {
	reopened := make([]reopenedCall, len(calls))
	for i, call := range calls {
		for _, open := range earlier {
			if open.ID != call.ID {
				continue
			}
			reopened[i].Call = open
			if open.Approval != nil && open.Approval.File != nil {
				reopened[i].fileChanged = open.Approval.File.HasChanged()
			}
		}
	}
	return reopened
}

// reopenedCall is a call as it was left open. It is the zero value for a call that is new.
type reopenedCall struct {
	approval.Call
	fileChanged bool
}

// withChangedFile asks again about a call whose diff no longer fits its file, even if the rules would now allow it.
func (p *pendingCall) withChangedFile(judgement policy.Judgement) policy.Judgement {
	if !p.earlier.fileChanged || judgement.Verdict == policy.Deny {
		return judgement
	}
	if judgement.Verdict == policy.Allow {
		judgement.Rule = p.earlier.Approval.Reason
	}
	judgement.Verdict = policy.Ask
	judgement.Detail = "the file has changed since its diff was shown"
	judgement.NeedsPerson = true
	return judgement
}

// refusal returns the error for the model if a person has denied the call. That stands, whatever the rules say now.
func (p *pendingCall) refusal(judgement policy.Judgement) error {
	asked := p.earlier.Approval
	if asked == nil || asked.Status != approval.Denied || asked.Answer == nil {
		return nil
	}
	p.deny(event.Rejected, judgement)
	p.ruling.Approval = asked.ID
	p.ruling.AnsweredBy = asked.Answer.By
	return rejectedByUser(asked.Answer.Reason)
}

// takeApproval reports whether the call has been approved as it now is. If so, [pendingCall.spendApproval] must come
// before it runs.
func (p *pendingCall) takeApproval(judgement policy.Judgement) bool {
	if p.earlier.SubAgent != nil { // The call was let through when the sub-agent started.
		p.ruling.Decision = event.Approved
		return true
	}
	asked := p.earlier.Approval
	if asked == nil || asked.Current() != approval.Allowed || asked.Answer == nil {
		return false
	}
	if p.earlier.fileChanged || asked.Terms != p.terms(judgement) {
		return false
	}
	p.approval = asked
	p.ruling.Decision = event.Approved
	p.ruling.Approval = asked.ID
	p.ruling.AnsweredBy = asked.Answer.By
	return true
}

// terms is a digest of all that an approval is for. Paths have their links resolved, since a link may be moved.
func (p *pendingCall) terms(judgement policy.Judgement) string {
	action := p.action
	terms := []any{p.call.Name, p.call.Input, action.Path.Real, action.Host, action.Endpoint, judgement.Unconfined}
	if action.Command != nil {
		terms = append(terms, action.Command.Dir.Real)
	}
	return fmt.Sprintf("%x", sha256.Sum256(llm.JSON(terms)))
}

// spendApproval uses up the approval that has let the call through, if one has.
func (p *pendingCall) spendApproval() error {
	if p.approval == nil {
		return nil
	}
	if err := p.turn.Pausing.Use(p.approval.ID); err != nil {
		p.ruling.Decision = event.Unanswered
		return fmt.Errorf("not run: %w", err)
	}
	return nil
}

// leaveForLater stores the question with the call, and leaves that open.
func (p *pendingCall) leaveForLater(
	question event.PermissionRequest, file *approval.File, judgement policy.Judgement,
) error {
	asked := approval.New(question, p.turn.Pausing.Expiry)
	asked.Agent = p.turn.Pausing.Agent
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
			g.Emit(pending.pausedEnd())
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
