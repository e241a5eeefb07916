// Package policy decides whether a call may run, must be asked about, or is refused.
package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/bamboo/bamboo/internal/shellword"

	"github.com/bamboo/bamboo/internal/tools"
)

// Mode is what may happen unasked when no rule says.
type Mode string

// The modes.
const (
	ReadOnly Mode = "read-only"
	AskMode  Mode = "ask"
	Auto     Mode = "auto"
	Full     Mode = "full"
)

// Verdict is what happens to a call. A greater one is stricter.
type Verdict int

// The verdicts.
const (
	Allow Verdict = iota
	Ask
	Deny
)

func (v Verdict) String() string { return [...]string{"allow", "ask", "deny"}[v] }

// Judgement is a verdict and the reason for it.
type Judgement struct {
	Verdict Verdict
	// Rule is the rule that decided as it was written, or the built-in reason.
	Rule string
	// Source says where Rule was written, if it was.
	Source string
	// Flag, added to the command line, would allow the call. It is empty if none would.
	Flag string
	// Grants are the allow rules in Flag.
	Grants []string
	// Firm is true of a question that only a person can answer: no hook or earlier approval lifts it.
	Firm bool
	// Unconfined is true if a command is to run outside the sandbox.
	Unconfined bool
	// NamedHost is true if the host was allowed by its very name, and so may be a private one.
	NamedHost bool
}

// Confinement is the state of the sandbox.
type Confinement int

// The states of the sandbox.
const (
	Confined Confinement = iota
	Off                  // by the user's choice
	Missing              // wanted, but this machine has none
)

// Policy is the rules of one run. It is safe for concurrent use.
type Policy struct {
	Mode Mode
	// Workspaces are the workspace and the folders added to it, as real paths.
	Workspaces       []string
	Allow, Ask, Deny []Rule
	// Commands, if not empty, are the only commands that may run.
	Commands []string
	// Except are the commands that run outside the sandbox.
	Except  []string
	Sandbox Confinement
	// Credentials are asked about before they are read, and Scripts before they are changed.
	Credentials, Scripts []string
	// Hidden are further places that the user has hidden from commands, and that file tools ask about.
	Hidden []string

	// Ceiling, if set, is a policy that must allow a call as well.
	Ceiling *Policy

	mu   sync.RWMutex // guards Allow and lent, which alone may change during a run
	lent []Rule
}

// Grant adds an allow rule.
func (p *Policy) Grant(r Rule) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.Allow = append(p.Allow, r)
}

// Standing returns the allow rules, less those that are lent.
func (p *Policy) Standing() []Rule {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return p.Allow
}

// Lend adds allow rules until it is next called.
func (p *Policy) Lend(rules []Rule) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lent = rules
}

func (p *Policy) allowed() []Rule {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return append(slices.Clip(p.Allow), p.lent...)
}

// need is one thing that a call needs: to run a command, touch a path or reach a host. A call is
// allowed only if all its needs are.
type need struct {
	// opposedBy says whether a deny or ask rule applies, and coveredBy whether an allow rule does.
	opposedBy func(Rule) certainty
	coveredBy func(Rule) bool
	// usual is the decision if no rule applies.
	usual Judgement
	// grant is a rule that would cover the need.
	grant string
}

// Judge decides a call. Deny rules beat ask rules, which beat allow rules, which beat the mode.
func (p *Policy) Judge(tool string, a *tools.Action) Judgement {
	own := p.judge(tool, a)
	if p.Ceiling == nil {
		return own
	}
	d := p.Ceiling.Judge(tool, a)
	unconfined, named := own.Unconfined && d.Unconfined, own.NamedHost && d.NamedHost
	if !d.outranks(own) {
		d = own
	}
	d.Unconfined, d.NamedHost = unconfined, named
	return d
}

func (p *Policy) judge(tool string, a *tools.Action) Judgement {
	switch {
	case a.Command != nil:
		return p.judgeCommand(tool, a.Command)
	case a.Path.Real != "":
		return p.decide(tool, p.fileNeed(tool, a.Path, a.Writes))
	case a.Host != "" || a.Endpoint != "":
		// Rules about hosts bind whichever tool makes the request.
		if own := p.decide(tool, need{}); own.Verdict != Allow && own.outranks(p.judgeRequest("http_request", a)) {
			return own
		}
		return p.judgeRequest("http_request", a)
	}
	applies := func(r Rule) bool {
		return a.Subject != "" && r.names(tool) && wildcard(r.pattern, a.Subject) || a.Alias != "" && r.pattern == "" && r.names(a.Alias)
	}
	n := need{opposedBy: func(r Rule) certainty { return certain(applies(r)) }, coveredBy: applies, usual: p.unasked(!a.Writes, false, ""), grant: tool}
	if a.Subject != "" {
		n.grant += "(" + a.Subject + ")"
	}
	return p.decide(tool, n)
}

// Harmless reports whether a call is known to change nothing.
func (p *Policy) Harmless(a *tools.Action) bool {
	if c := a.Command; c != nil {
		return c.Language == "" && !c.Unsandboxed && readLine(c.Line, c.Dir.Real).harmless()
	}
	return !a.Writes
}

// decide returns the strictest decision among the needs.
func (p *Policy) decide(tool string, needs ...need) Judgement {
	var strictest Judgement
	var flags, grants []string
	liftable := true
	for i, n := range needs {
		d := p.decideNeed(tool, n)
		if d.Verdict != Allow {
			liftable = liftable && d.Flag != ""
			if !slices.Contains(flags, d.Flag) {
				flags, grants = append(flags, d.Flag), append(grants, d.Grants...)
			}
		}
		if i == 0 || d.outranks(strictest) {
			strictest = d
		}
	}
	if strictest.Flag, strictest.Grants = strings.Join(flags, " "), grants; !liftable {
		strictest.Flag, strictest.Grants = "", nil
	}
	return strictest
}

// outranks prefers the stricter decision, then the firmer, then one that a written rule made.
func (d Judgement) outranks(other Judgement) bool {
	rank := func(d Judgement) int {
		n := 4 * int(d.Verdict)
		if d.Firm {
			n += 2
		}
		return n + min(len(d.Source), 1)
	}
	return rank(d) > rank(other)
}

func (p *Policy) decideNeed(tool string, n need) Judgement {
	opposes := func(r Rule) certainty {
		if r.pattern == "" && r.names(tool) {
			return yes
		} else if n.opposedBy == nil {
			return no
		}
		return n.opposedBy(r)
	}
	if i := slices.IndexFunc(p.Deny, func(r Rule) bool { return opposes(r) == yes }); i >= 0 {
		return Judgement{Verdict: Deny, Rule: p.Deny[i].Text, Source: p.Deny[i].Source}
	}
	for _, r := range slices.Concat(p.Ask, p.Deny) {
		if sure := opposes(r); sure != no {
			d := Judgement{Verdict: Ask, Rule: r.Text, Source: r.Source, Firm: true}
			if sure != yes {
				d.Rule += " may apply: the line cannot be worked out in full"
			}
			if p.Mode == ReadOnly && n.usual.Verdict == Deny {
				return n.usual
			}
			return d
		}
	}
	if n.usual.Firm {
		return n.usual
	}
	for _, r := range p.allowed() {
		if r.pattern == "" && r.names(tool) || n.coveredBy != nil && n.coveredBy(r) {
			return Judgement{Rule: r.Text, Source: r.Source}
		}
	}
	if n.usual.Verdict != Allow {
		n.usual.Flag, n.usual.Grants = "--allow "+shellword.Quote(n.grant), []string{n.grant}
	}
	return n.usual
}

// unasked is the mode's decision on something that is harmless, or routine in auto mode, or
// neither. Why says what it is.
func (p *Policy) unasked(harmless, routine bool, why string) Judgement {
	d := Judgement{Rule: "mode " + string(p.Mode)}
	if p.Mode == Full || harmless || routine && p.Mode == Auto {
		return d
	}
	if d.Verdict = Ask; p.Mode == ReadOnly {
		d.Verdict = Deny
	}
	if why != "" {
		d.Rule += ": " + why
	}
	return d
}

// firm is a decision that no allow rule lifts, and the flag that does.
func (p *Policy) firm(verdict Verdict, why, flag string) need {
	if p.Mode == ReadOnly {
		verdict = Deny
	}
	return need{usual: Judgement{Verdict: verdict, Rule: why, Flag: flag, Firm: true}}
}

func (p *Policy) judgeRequest(tool string, a *tools.Action) Judgement {
	applies := func(r Rule) bool {
		return r.pattern != "" && r.names(tool) && (a.Host != "" && r.reaches(a.Host) || a.Host == "" && wildcard(r.pattern, a.Endpoint))
	}
	n := need{
		opposedBy: func(r Rule) certainty { return certain(applies(r)) }, coveredBy: applies,
		usual: p.unasked(a.Endpoint != "" && (!a.Writes || p.Mode != ReadOnly), false, "a request to "+cmp.Or(a.Host, a.Endpoint)),
		grant: fmt.Sprintf("%s(%s)", tool, cmp.Or(strings.TrimSuffix(a.Host, ":443"), a.Endpoint)),
	}
	if a.Private {
		return Judgement{Verdict: Deny, Rule: a.Host + " is a private address, and no rule names that very host", Flag: "--allow " + shellword.Quote(n.grant)}
	}
	d := p.decide(tool, n)
	d.NamedHost = slices.ContainsFunc(p.allowed(), func(r Rule) bool { return applies(r) && !strings.Contains(strings.TrimSuffix(r.pattern, ":*"), "*") })
	return d
}
