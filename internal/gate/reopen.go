package gate

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/bamboo/bamboo/internal/approval"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/tools"
)

// Reopened are the calls that an earlier process has left open, with their answers.
type Reopened struct {
	Calls []approval.Call
	// Use spends an approval, or says why it no longer can be.
	Use func(id string) error
}

// reopenedCall is a call as it was left open. It is the zero value for a call that is new.
type reopenedCall struct {
	approval.Call
	// files are those of its diff, as they are now. If they have changed, a person is shown a new diff.
	files       *approval.File
	fileChanged bool
}

// match gives each call what an earlier process knew of it. A diff's file is compared here, before any call of the
// reply has run, so that one approved edit does not void the approval of the next.
func (r Reopened) match(calls []llm.Call) []reopenedCall {
	matched := make([]reopenedCall, len(calls))
	for i, call := range calls {
		for _, open := range r.Calls {
			if open.ID != call.ID {
				continue
			}
			matched[i].Call = open
			if open.Approval != nil && open.Approval.File != nil {
				asked := open.Approval.File
				present, err := approval.FilesAt(asked.Paths())
				matched[i].files = present
				matched[i].fileChanged = err != nil || !present.Equal(asked)
			}
		}
	}
	return matched
}

// withEarlierQuestion holds a call to the question that was put about it, even if no rule would ask by now. If the
// call is still the one that a person has allowed, it gets that approval. If it is not, they must be asked again.
func (p *pendingCall) withEarlierQuestion(judgement policy.Judgement) policy.Judgement {
	asked := p.earlier.Approval
	if asked == nil || judgement.Verdict == policy.Deny {
		return judgement
	}
	isAllowed := asked.Current() == approval.Allowed && asked.Answer != nil
	if !isAllowed && !p.earlier.fileChanged {
		return judgement
	}

	if judgement.Verdict == policy.Allow {
		judgement.Verdict = policy.Ask
		judgement.Rule = asked.Reason
	}
	switch {
	case p.earlier.fileChanged:
		judgement.Detail = "the file has changed since its diff was shown"
		judgement.NeedsPerson = true
	case asked.Terms != p.terms(judgement):
		judgement.Detail = "its arguments, diff, path, address or variables are no longer those that were approved"
		judgement.NeedsPerson = true
	default:
		p.approval = asked
	}
	return judgement
}

// terms is a digest of all that an approval is for. Paths have their links resolved, since a link may be moved.
func (p *pendingCall) terms(judgement policy.Judgement) string {
	action := p.action
	terms := []any{p.call.Name, p.call.Input, action.Path.Real, action.Host, action.Endpoint, judgement.Unconfined}
	if action.Command != nil {
		terms = append(terms, action.Command.Dir.Real)
	}
	for _, file := range action.Files {
		terms = append(terms, file.Path.Real)
	}
	if action.Bindings != nil {
		terms = append(terms, action.Bindings())
	}
	if hasDiff(action) && action.Preview != nil {
		diff, _ := action.Preview() // A call that would fail changes no lines.
		terms = append(terms, changedLines(diff))
	}
	return fmt.Sprintf("%x", sha256.Sum256(llm.JSON(terms)))
}

func hasDiff(action *tools.Action) bool { return len(action.Paths()) > 0 && action.Writes }

// changedLines leaves out a diff's context and line numbers, which an earlier edit of the same reply may have changed.
func changedLines(diff string) []string {
	var changed []string
	for line := range strings.Lines(diff) {
		if line[0] == '+' || line[0] == '-' {
			changed = append(changed, line)
		}
	}
	return changed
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

// wasApproved reports whether an answer from before covers something that the call needs. That is the call itself,
// or a redirect within its host. [pendingCall.spendApproval] must then come before it runs.
func (p *pendingCall) wasApproved(need *tools.Action, judgement policy.Judgement) bool {
	if p.earlier.SubAgent != nil { // The call was let through when the sub-agent started.
		p.ruling.Decision = event.Approved
		return true
	}
	staysOnHost := need.Host != "" && need.Host == p.action.Host && !judgement.NeedsPerson
	if p.approval == nil || (need != p.action && !staysOnHost) {
		return false
	}
	p.ruling.Decision = event.Approved
	p.ruling.Approval = p.approval.ID
	p.ruling.AnsweredBy = p.approval.Answer.By
	return true
}

// spendApproval uses up the approval that has let the call through, if one has.
func (p *pendingCall) spendApproval() error {
	if p.approval == nil {
		return nil
	}
	err := p.turn.Reopened.Use(p.approval.ID)
	if err == nil {
		return nil
	}
	if _, closed := errors.AsType[*approval.ClosedError](err); closed {
		p.ruling.Decision = event.Unanswered
	} else {
		p.stop = err
	}
	return fmt.Errorf("not run: %w", err)
}
