package rights

import (
	"cmp"
	"errors"
	"slices"

	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/profile"
)

// ruleParser reads the rules of one agent.
type ruleParser struct {
	workspace string
	toolNames []string
}

// parse returns the rules that parse, and the faults of those that do not.
func (p ruleParser) parse(written []profile.Located) (rules []policy.Rule, faults []error) {
	for _, one := range written {
		rule, err := policy.ParseRule(one.Text, one.Source, cmp.Or(one.Base, p.workspace), p.toolNames)
		if err != nil {
			faults = append(faults, err)
			continue
		}
		rules = append(rules, rule)
	}
	return rules, faults
}

// parseQuietly returns the rules that parse, all of which come from one source.
func (p ruleParser) parseQuietly(texts []string, source string) []policy.Rule {
	var written []profile.Located
	for _, text := range texts {
		written = append(written, profile.Located{Text: text, Source: source})
	}
	rules, _ := p.parse(written)
	return rules
}

func markForeign(rules []policy.Rule) []policy.Rule {
	for i := range rules {
		rules[i].Foreign = true
	}
	return rules
}

// addRules gives the policy the rules of the profile and of other agents' files, and the saved approvals.
func (r *Rights) addRules(c *config.Config) error {
	written := c.Profile.Permissions
	allow, allowFaults := r.parser.parse(c.Permitting(written.Allow))
	ask, askFaults := r.parser.parse(c.Restricting(written.Ask))
	deny, denyFaults := r.parser.parse(c.Restricting(written.Deny))
	faults := slices.Concat(allowFaults, askFaults, denyFaults)

	// A rule of another agent's that does not parse is that agent's business, so it is only a warning.
	foreignAsk, foreignAskFaults := r.parser.parse(c.Restricting(c.Foreign.Ask))
	foreignDeny, foreignDenyFaults := r.parser.parse(c.Restricting(c.Foreign.Deny))
	for _, fault := range slices.Concat(foreignDenyFaults, foreignAskFaults) {
		r.Warnings = append(r.Warnings, fault.Error()+"; it is left out")
	}
	r.Policy.Ask = slices.Concat(ask, markForeign(foreignAsk))
	r.Policy.Deny = slices.Concat(deny, markForeign(foreignDeny))
	r.Policy.Allow = allow

	// What was allowed or approved for other work must not widen a review.
	if r.Mode() == policy.ReadOnly {
		return errors.Join(faults...)
	}
	foreignAllow, _ := r.parser.parse(c.Permitting(c.Foreign.Allow))
	approvals, err := profile.Approvals(c.Workspace)
	approved := r.parser.parseQuietly(approvals, profile.ApprovalsPath(c.Workspace))
	r.Policy.Allow = slices.Concat(allow, markForeign(foreignAllow), approved)
	return errors.Join(append(faults, err)...)
}

// Approve adds rules that a person has allowed for good, and saves them for the workspace. A person's word
// holds for every ceiling too. The error is that of saving; the rules hold for this run in any case.
func (r *Rights) Approve(texts []string) error {
	workspace := r.parser.workspace
	rules := r.parser.parseQuietly(texts, profile.ApprovalsPath(workspace))
	for holder := r; holder != nil; holder = holder.ceiling {
		for _, held := range holder.policies() {
			for _, rule := range rules {
				held.Grant(rule)
			}
		}
	}
	return profile.Approve(workspace, texts)
}

// Revoke takes back a rule that [Rights.Approve] has saved, in this run and for good.
func (r *Rights) Revoke(text string) error {
	workspace := r.parser.workspace
	for holder := r; holder != nil; holder = holder.ceiling {
		for _, held := range holder.policies() {
			held.Revoke(text, profile.ApprovalsPath(workspace))
		}
	}
	return profile.Revoke(workspace, text)
}

// Lend adds the allow rules of a skill that a person has called on, until [Rights.TakeBack] is called.
// It lends nothing to a review.
func (r *Rights) Lend(texts []string, source string) {
	if r.Mode() == policy.ReadOnly {
		return
	}
	rules := markForeign(r.parser.parseQuietly(texts, source))
	for _, held := range r.policies() {
		held.Lend(rules)
	}
}

// TakeBack ends a loan.
func (r *Rights) TakeBack() {
	for _, held := range r.policies() {
		held.Lend(nil)
	}
}

// policies lists the agent's own policy, then its copy of each ceiling's.
func (r *Rights) policies() []*policy.Policy {
	var all []*policy.Policy
	for next := r.Policy; next != nil; next = next.Ceiling {
		all = append(all, next)
	}
	return all
}

// Matcher returns a policy that allows whatever none of the rules might match. Those that do not parse are left out.
func (r *Rights) Matcher(texts []string, source string) *policy.Policy {
	return &policy.Policy{
		Mode:       policy.Full,
		Sandbox:    policy.Off,
		Workspaces: []string{r.parser.workspace},
		Deny:       r.parser.parseQuietly(texts, source),
	}
}
