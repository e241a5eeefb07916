package loop

import (
	"cmp"
	"context"
	"fmt"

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
	Allow  bool
	Always bool   // allow the request's Always rules too
	Reason string // for the model, with a refusal
	// Unanswered is true if whoever was asked has gone.
	Unanswered bool
}

// permit applies the policy to something that a call needs, asking if it must, and records the ruling.
func (g *Gate) permit(ctx context.Context, p *passage, action *tools.Action) (tools.Permit, error) {
	if ctx.Err() != nil {
		return tools.Permit{}, fmt.Errorf("not run: %w", context.Cause(ctx))
	}
	d := g.Policy.Judge(p.call.Name, action)
	switch {
	case action != p.action: // the hooks never saw it
	case p.hook.Decision == hooks.Ask && d.Verdict != policy.Deny:
		d.Verdict, d.Rule, d.Flag, d.Firm = policy.Ask, p.hook.By+": "+p.hook.Reason, "", true
	case p.hook.Decision == hooks.Allow && d.Verdict == policy.Ask && !d.Firm:
		d.Verdict, d.Rule = policy.Allow, p.hook.By
	}
	p.ruling = event.Ruling{Decision: event.Allowed, Rule: d.Rule}
	permit := tools.Permit{Unconfined: d.Unconfined, NamedHost: d.NamedHost, Planning: p.planning}
	permit.Extend = func(ctx context.Context, more *tools.Action) (tools.Permit, error) { return g.permit(ctx, p, more) }
	switch {
	case d.Verdict == policy.Allow:
		return permit, nil
	case d.Verdict == policy.Deny:
		p.ruling.Decision, p.ruling.AllowFlag = event.Refused, d.Flag
		return permit, fmt.Errorf("denied by policy (%s); do not try to get around it", d.Rule)
	case g.Approver == nil:
		return permit, p.unanswered(d)
	}
	permit.NamedHost = true // the question names it
	return permit, g.ask(ctx, p, action, d)
}

func (p *passage) unanswered(d policy.Judgement) error {
	p.ruling.Decision, p.ruling.AllowFlag = event.Unanswered, d.Flag
	return fmt.Errorf("denied: this needs approval (%s) and nobody is there to give it; go on without it, and say so in your answer", d.Rule)
}

func (g *Gate) ask(ctx context.Context, p *passage, action *tools.Action, d policy.Judgement) (err error) {
	g.Asking.Lock()
	defer g.Asking.Unlock()
	if _, approved := g.approvedHosts.Load(action.Host); approved && !d.Firm {
		p.ruling.Decision = event.Approved
		return nil
	}
	request := event.PermissionRequest{ID: p.call.ID, Name: p.call.Name, Input: p.call.Input, Reason: d.Rule, IsDiff: action.Path.Real != "" && action.Writes}
	if !d.Firm {
		request.Always = d.Grants
	}
	if action.Preview != nil {
		if request.Preview, err = action.Preview(); err != nil {
			p.ruling = event.Ruling{}
			return err // it would fail, so there is nothing to ask
		}
		request.Preview = g.Secrets.Hide(request.Preview)
	}
	var answer Approval
	if ctx.Err() == nil {
		g.Emit(request)
		answer = g.Approver(ctx, request)
	}
	switch {
	case ctx.Err() != nil:
		p.ruling = event.Ruling{}
		return fmt.Errorf("not run: %w", context.Cause(ctx))
	case answer.Unanswered:
		return p.unanswered(d)
	case !answer.Allow:
		p.ruling.Decision, p.ruling.AllowFlag = event.Rejected, d.Flag
		return fmt.Errorf("denied by the user: %s", cmp.Or(answer.Reason, "do not try to get around it"))
	case action.Host != "":
		g.approvedHosts.Store(action.Host, true)
	}
	if p.ruling.Decision = event.Approved; answer.Always && len(request.Always) > 0 {
		g.Remember(request.Always)
	}
	return nil
}
