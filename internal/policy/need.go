package policy

import (
	"slices"

	"github.com/bamboo/bamboo/internal/shellword"
)

// need is one thing that a call needs: to run a command, touch a path or reach a host. A call is
// allowed only if all its needs are.
type need struct {
	// opposedBy says whether a deny or ask rule applies. It may be nil.
	opposedBy func(Rule) certainty
	// coveredBy says whether an allow rule applies. It may be nil.
	coveredBy func(Rule) bool
	// fallback is the judgement if no rule applies.
	fallback Judgement
	// grant is the text of an allow rule that would cover the need.
	grant string
}

// simpleNeed returns a need that deny, ask and allow rules all match in the same way.
func simpleNeed(applies func(Rule) bool, fallback Judgement, grant string) need {
	return need{
		opposedBy: func(r Rule) certainty { return certainIf(applies(r)) },
		coveredBy: applies,
		fallback:  fallback,
		grant:     grant,
	}
}

// unliftableNeed returns a need that no allow rule covers. Flag is the option that removes it, if any does.
func (p *Policy) unliftableNeed(verdict Verdict, reason, flag string) need {
	if p.Mode == ReadOnly {
		verdict = Deny
	}
	return need{
		fallback: Judgement{
			Verdict:     verdict,
			Rule:        reason,
			Flag:        flag,
			NeedsPerson: true,
		},
	}
}

// impact is how much something can change or expose, which settles the modes that allow it.
type impact int

const (
	noImpact      impact = iota // Every mode allows it.
	routineImpact               // Auto and full allow it.
	seriousImpact               // Only full allows it.
)

// byMode returns the mode's judgement. The reason, which may be empty, is given only if the mode does
// not allow the call.
func (p *Policy) byMode(impact impact, reason string) Judgement {
	rule := "mode " + string(p.Mode)
	if p.modeAllows(impact) {
		return Judgement{Verdict: Allow, Rule: rule}
	}

	if reason != "" {
		rule += ": " + reason
	}
	if p.Mode == ReadOnly {
		return Judgement{Verdict: Deny, Rule: rule}
	}
	return Judgement{Verdict: Ask, Rule: rule}
}

func (p *Policy) modeAllows(impact impact) bool {
	switch p.Mode {
	case Full:
		return true
	case Auto:
		return impact <= routineImpact
	default:
		return impact == noImpact
	}
}

// decide returns the strictest judgement among the needs. Its Flag and Grants cover all the needs
// that were not allowed, and are empty if there is one that no flag would allow.
func (p *Policy) decide(tool string, needs ...need) Judgement {
	var (
		strictest Judgement
		flags     []string
		grants    []string
	)
	for i, n := range needs {
		judgement := p.decideNeed(tool, n)
		if i == 0 || judgement.outranks(strictest) {
			strictest = judgement
		}
		if judgement.Verdict != Allow && !slices.Contains(flags, judgement.Flag) {
			flags = append(flags, judgement.Flag)
			grants = append(grants, judgement.Grants...)
		}
	}

	if slices.Contains(flags, "") {
		flags = nil
		grants = nil
	}
	strictest.Flag = JoinFlags(flags...)
	strictest.Grants = grants
	return strictest
}

// decideNeed judges one need by the deny and ask rules, then the allow rules, then its fallback.
func (p *Policy) decideNeed(tool string, n need) Judgement {
	if judgement, opposed := p.objection(tool, n); opposed {
		return judgement
	}
	if n.fallback.NeedsPerson {
		return n.fallback
	}

	for _, rule := range p.allowRules() {
		if n.isCoveredBy(rule, tool) {
			return rule.judgement(Allow)
		}
	}

	judgement := n.fallback
	if judgement.Verdict != Allow {
		judgement.Flag = allowFlag(n.grant)
		judgement.Grants = []string{n.grant}
	}
	return judgement
}

// objection returns the judgement of the deny and ask rules, and whether any of them opposes the
// need. A deny rule that only may apply counts as an ask rule.
func (p *Policy) objection(tool string, n need) (Judgement, bool) {
	for _, rule := range p.Deny {
		if n.opposition(rule, tool) == yes {
			return rule.judgement(Deny), true
		}
	}

	for _, rule := range slices.Concat(p.Ask, p.Deny) {
		opposition := n.opposition(rule, tool)
		if opposition == no {
			continue
		}
		// A rule must not turn what read-only mode refuses into a question.
		if p.Mode == ReadOnly && n.fallback.Verdict == Deny {
			return n.fallback, true
		}

		judgement := rule.judgement(Ask)
		judgement.NeedsPerson = true
		if opposition != yes {
			judgement.Rule += " may apply: the line cannot be worked out in full"
		}
		return judgement, true
	}
	return Judgement{}, false
}

// opposition says how sure it is that a deny or ask rule applies to the need.
func (n need) opposition(rule Rule, tool string) certainty {
	if rule.isAboutWholeTool(tool) {
		return yes
	}
	if n.opposedBy == nil {
		return no
	}
	return n.opposedBy(rule)
}

// isCoveredBy reports whether an allow rule applies to the need.
func (n need) isCoveredBy(rule Rule, tool string) bool {
	if rule.isAboutWholeTool(tool) {
		return true
	}
	return n.coveredBy != nil && n.coveredBy(rule)
}

// allowFlag returns the command-line option that adds an allow rule.
func allowFlag(rule string) string {
	return "--allow " + shellword.Quote(rule)
}
