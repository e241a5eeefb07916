package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/bamboo/bamboo/internal/approval"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/tools"
)

// Approver puts a question to a person. It is called for one question at a time, and must return
// when ctx ends.
type Approver func(context.Context, event.PermissionRequest) Approval

// Approval is a person's answer.
type Approval struct {
	Allow bool
	// Always allows the request's Always rules too.
	Always bool
	// Reason goes to the model with a refusal.
	Reason string
	// Unanswered is true if whoever was asked has gone.
	Unanswered bool
}

// permit applies the policy to something that a call needs, asking if it must, and records the ruling.
func (g *Gate) permit(ctx context.Context, pending *pendingCall, action *tools.Action) (tools.Permit, error) {
	if ctx.Err() != nil {
		return tools.Permit{}, notRun(ctx)
	}
	judgement := g.Policy.Judge(pending.call.Name, action)
	wasQuestion := judgement.Verdict == policy.Ask
	isFurtherNeed := action != pending.action // such as a redirect, which the hooks never saw
	if !isFurtherNeed {
		judgement = withHooks(judgement, pending.preHooks)
		judgement = pending.withEarlierQuestion(judgement)
	}
	if g.OnlyLook {
		judgement = g.onlyLooking(judgement, action)
	}

	pending.ruling = event.Ruling{Decision: event.Allowed, Rule: judgement.Rule}
	permit := tools.Permit{
		Unconfined: judgement.Unconfined,
		NamedHost:  judgement.NamedHost,
		CallID:     pending.call.ID,
		Planning:   pending.turn.Planning,
		Approved:   wasQuestion || judgement.Verdict == policy.Ask, // The permit is used only if the answer is yes.
		Extend: func(ctx context.Context, further *tools.Action) (tools.Permit, error) {
			return g.permit(ctx, pending, further)
		},
	}
	if judgement.Verdict == policy.Deny {
		pending.deny(event.Refused, judgement)
		return permit, fmt.Errorf("denied by policy (%s); do not try to get around it", judgement.Rule)
	}
	if err := pending.refusal(judgement); err != nil {
		return permit, err
	}
	if judgement.Verdict == policy.Allow {
		return permit, nil
	}

	permit.NamedHost = true // The question names it.
	mayPause := pending.turn.Pausing != nil
	switch {
	case pending.wasApproved(action, judgement):
		return permit, nil
	case !g.CanAsk() && !mayPause:
		return permit, pending.leaveUnanswered(judgement)
	}
	return permit, g.seekApproval(ctx, pending, action, judgement)
}

// onlyLooking applies [Gate.OnlyLook]. No flag lifts what it denies.
func (g *Gate) onlyLooking(judgement policy.Judgement, action *tools.Action) policy.Judgement {
	switch {
	case !g.Policy.Harmless(action):
		return policy.Judgement{Verdict: policy.Deny, Rule: "this agent may only look"}
	case judgement.Verdict != policy.Allow:
		return policy.Judgement{Verdict: policy.Deny, Rule: judgement.Rule}
	}
	return judgement
}

// withHooks lets the preToolUse hooks raise a question, or lift one that needs no person.
func withHooks(judgement policy.Judgement, outcome hooks.Outcome) policy.Judgement {
	switch {
	case outcome.Decision == hooks.Ask && judgement.Verdict != policy.Deny:
		judgement.Verdict = policy.Ask
		judgement.Rule = outcome.By + ": " + outcome.Reason
		judgement.Detail = ""
		judgement.Flag = ""
		judgement.NeedsPerson = true
	case outcome.Decision == hooks.Allow && judgement.Verdict == policy.Ask && !judgement.NeedsPerson:
		judgement.Verdict = policy.Allow
		judgement.Rule = outcome.By
	}
	return judgement
}

// ForgetApprovedHosts has the question about each host put again, unless a rule allows it.
func (g *Gate) ForgetApprovedHosts() { g.approvedHosts.Clear() }

// seekApproval puts the question about an action, and returns an error for the model unless it is approved.
func (g *Gate) seekApproval(
	ctx context.Context, pending *pendingCall, action *tools.Action, judgement policy.Judgement,
) error {
	g.QuestionLock.Lock()
	defer g.QuestionLock.Unlock()

	if _, approved := g.approvedHosts.Load(action.Host); approved && !judgement.NeedsPerson {
		pending.ruling.Decision = event.Approved
		return nil
	}
	question, file, err := g.question(pending, action, judgement)
	if err != nil && pending.behindOpenCall { // It may rest on the call before it, and is asked about after that.
		return errLeftOpen
	}
	if err != nil { // The call would fail, so there is nothing to ask.
		pending.ruling = event.Ruling{}
		return err
	}

	var answer Approval
	if ctx.Err() == nil {
		g.Emit(question)
		answer = g.answer(ctx, question, action.Files)
	}
	switch {
	case ctx.Err() != nil:
		pending.ruling = event.Ruling{}
		return notRun(ctx)
	case answer.Unanswered && pending.turn.Pausing == nil:
		return pending.leaveUnanswered(judgement)
	case answer.Unanswered && action == pending.action:
		return pending.leaveForLater(question, file, judgement)
	case answer.Unanswered:
		pending.deny(event.Unanswered, judgement)
		return fmt.Errorf("this needs approval (%s), for which a call that has begun cannot wait; "+
			"ask for it in a call of its own", judgement.Rule)
	case !answer.Allow:
		pending.deny(event.Rejected, judgement)
		return rejectedByUser(answer.Reason)
	}

	pending.ruling.Decision = event.Approved
	if action.Host != "" {
		g.approvedHosts.Store(action.Host, true)
	}
	if answer.Always && len(question.Always) > 0 {
		g.Remember(question.Always)
	}
	return nil
}

// question also returns the file of its diff, if the question may have to wait.
func (g *Gate) question(
	pending *pendingCall, action *tools.Action, judgement policy.Judgement,
) (question event.PermissionRequest, file *approval.File, err error) {
	question = event.PermissionRequest{
		ID:     pending.call.ID,
		Name:   pending.call.Name,
		Input:  pending.call.Input,
		Reason: judgement.Reason(),
		IsDiff: hasDiff(action),
	}
	if !judgement.NeedsPerson {
		question.Always = judgement.Grants
	}

	// The file is read before its diff is made, so that a change in between voids the approval.
	var fileErr error
	if question.IsDiff && pending.turn.Pausing != nil {
		var changed []string
		for _, path := range action.Paths() {
			changed = append(changed, path.Real)
		}
		file, fileErr = approval.FilesAt(changed)
	}
	if action.Preview == nil {
		return question, file, fileErr
	}
	preview, err := action.Preview()
	question.Preview = g.hideInPreview(pending.call, preview)
	return question, file, cmp.Or(err, fileErr) // The tool's own error says more.
}

// answer lets hooks settle a question, or announce it, before a person gets it.
func (g *Gate) answer(ctx context.Context, question event.PermissionRequest, files []tools.File) Approval {
	input := hooks.Input{
		Event:     hooks.Asking,
		ToolName:  question.Name,
		ToolUseID: question.ID,
		ToolInput: question.Input,
		Attended:  g.Approver != nil,
	}
	outcome := g.Hooks.Fire(ctx, input)
	outcome = g.fireForFiles(ctx, input, files, outcome)
	// Always is empty when only a person may approve.
	hookMayApprove := len(question.Always) > 0
	switch {
	case outcome.Blocked():
		return Approval{Reason: outcome.Reason}
	case outcome.Decision == hooks.Allow && hookMayApprove:
		return Approval{Allow: true}
	case g.Approver == nil:
		return Approval{Unanswered: true}
	}
	return g.Approver(ctx, question)
}

func (p *pendingCall) deny(decision event.GateDecision, judgement policy.Judgement) {
	p.ruling.Decision = decision
	p.ruling.AllowFlag = judgement.Flag
}

func (p *pendingCall) leaveUnanswered(judgement policy.Judgement) error {
	p.deny(event.Unanswered, judgement)
	since := ""
	if judgement.Detail != "" {
		since = ", since " + judgement.Detail + ","
	}
	return fmt.Errorf("denied: this needs approval (%s)%s and nobody is there to give it; "+
		"go on without it, and say so in your answer", judgement.Rule, since)
}

func rejectedByUser(reason string) error {
	return errors.New("denied by the user: " + cmp.Or(reason, "do not try to get around it"))
}

func notRun(ctx context.Context) error {
	return fmt.Errorf("not run: %w", context.Cause(ctx))
}
