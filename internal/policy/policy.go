// Package policy decides whether a call may run, must be asked about, or is refused.
package policy

import (
	"slices"
	"sync"

	"github.com/bamboo/bamboo/internal/tools"
)

// Mode says what may happen without approval when no rule applies.
type Mode string

// The modes.
const (
	ReadOnly Mode = "read-only"
	AskMode  Mode = "ask"
	Auto     Mode = "auto"
	Full     Mode = "full"
)

// StricterThan reports whether the mode lets less happen unasked than another does.
func (m Mode) StricterThan(other Mode) bool {
	order := []Mode{ReadOnly, AskMode, Auto, Full}
	return slices.Index(order, m) < slices.Index(order, other)
}

// Verdict is what happens to a call. A greater one is stricter.
type Verdict int

// The verdicts.
const (
	Allow Verdict = iota
	Ask
	Deny
)

var verdictNames = [...]string{Allow: "allow", Ask: "ask", Deny: "deny"}

func (v Verdict) String() string {
	return verdictNames[v]
}

// Judgement is a verdict and the reason for it.
type Judgement struct {
	Verdict Verdict
	// Rule is the rule that decided, as it was written, or else the built-in reason.
	Rule string
	// Detail, if set, says more about a built-in reason, such as which file would be lost.
	Detail string
	// Source says where Rule was written. It is empty for a built-in reason.
	Source string
	// Flag, added to the command line, would allow the call. It is empty if none would.
	Flag string
	// Grants are the allow rules in Flag.
	Grants []string
	// NeedsPerson is true when only a person may approve the call: no hook or earlier approval counts.
	NeedsPerson bool
	// Unconfined is true if a command is to run outside the sandbox.
	Unconfined bool
	// NamedHost is true if an allow rule names the host without a wildcard. Only such a host may have
	// a private address.
	NamedHost bool
}

// Reason is the rule and its detail, for a person.
func (j Judgement) Reason() string {
	if j.Detail == "" {
		return j.Rule
	}
	return j.Rule + ", and " + j.Detail
}

// outranks reports whether j should stand in place of other. It prefers the stricter judgement, then
// the one that needs a person, then the one that a written rule made.
func (j Judgement) outranks(other Judgement) bool {
	if j.Verdict != other.Verdict {
		return j.Verdict > other.Verdict
	}
	if j.NeedsPerson != other.NeedsPerson {
		return j.NeedsPerson
	}
	return j.Source != "" && other.Source == ""
}

// Confinement is the state of the sandbox.
type Confinement int

// The states of the sandbox.
const (
	Confined Confinement = iota
	Off                  // The user has turned it off.
	Missing              // The user wants it, but this machine has none.
)

// Policy is the rules of one run. It is safe for concurrent use.
type Policy struct {
	Mode Mode
	// Workspaces are the workspace and the folders added to it, as real paths.
	Workspaces []string
	// Temp is the temp folder, and Writable are the places that the user has opened to commands. File tools may
	// change what is in them, and commands may start there.
	Temp     string
	Writable []string

	Allow []Rule
	Ask   []Rule
	Deny  []Rule

	// Commands, if not empty, are the only commands that may run.
	Commands []string
	// Except are the commands that run outside the sandbox.
	Except []string
	// Access is what single commands get that others do not. It is no more than any ceiling's.
	Access  []Access
	Sandbox Confinement
	// Network is true if commands have the whole network.
	Network bool

	// Credentials are the places that need approval before they are read.
	Credentials []string
	// Guarded are the places that need approval before they are changed, such as profiles and hooks' scripts.
	Guarded []string
	// RunByGit, if set, lists the files and folders from which git takes hooks and settings, which are guarded too.
	// It is called only for a call that writes, and may be called often.
	RunByGit func() []string
	// Hidden are further places that the user has hidden from commands, and that file tools ask about.
	Hidden []string
	// Spills is the folder of the agent's long results. File tools ask about the others beside it.
	Spills string

	// Ceiling, if set, is a policy that must allow a call as well.
	Ceiling *Policy

	// mu guards Allow and lent, the only fields that may change during a run.
	mu   sync.RWMutex
	lent []Rule
}

// Clone returns a copy of the policy and its ceilings as they are now, which can be added to on its own.
func (p *Policy) Clone() *Policy {
	p.mu.RLock()
	defer p.mu.RUnlock()
	clone := &Policy{
		Mode:        p.Mode,
		Workspaces:  p.Workspaces,
		Temp:        p.Temp,
		Writable:    p.Writable,
		RunByGit:    p.RunByGit,
		Allow:       slices.Clip(p.Allow),
		Ask:         p.Ask,
		Deny:        p.Deny,
		Commands:    p.Commands,
		Except:      p.Except,
		Access:      p.Access,
		Sandbox:     p.Sandbox,
		Network:     p.Network,
		Credentials: p.Credentials,
		Guarded:     slices.Clip(p.Guarded),
		Hidden:      slices.Clip(p.Hidden),
		Spills:      p.Spills,
		lent:        p.lent,
	}
	if p.Ceiling != nil {
		clone.Ceiling = p.Ceiling.Clone()
	}
	return clone
}

// StrictestMode is the mode that holds in effect: the policy's own, or a stricter one of a ceiling's.
func (p *Policy) StrictestMode() Mode {
	strictest := p.Mode
	for ceiling := p.Ceiling; ceiling != nil; ceiling = ceiling.Ceiling {
		if ceiling.Mode.StricterThan(strictest) {
			strictest = ceiling.Mode
		}
	}
	return strictest
}

// Grant adds an allow rule.
func (p *Policy) Grant(r Rule) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.Allow = append(p.Allow, r)
}

// Revoke removes the allow rules that have a text and a source.
func (p *Policy) Revoke(text, source string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	isRevoked := func(r Rule) bool { return r.Text == text && r.Source == source }
	p.Allow = slices.DeleteFunc(slices.Clone(p.Allow), isRevoked)
}

// LastingRules returns the allow rules, without those added by [Policy.Lend].
func (p *Policy) LastingRules() []Rule {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return p.Allow
}

// Lend adds allow rules that last until the next call of Lend.
func (p *Policy) Lend(rules []Rule) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lent = rules
}

// allowRules returns every allow rule in force, lent ones included.
func (p *Policy) allowRules() []Rule {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return append(slices.Clip(p.Allow), p.lent...)
}

// Judge decides a call. Deny rules beat ask rules, which beat allow rules, which beat the mode.
func (p *Policy) Judge(tool string, action *tools.Action) Judgement {
	own := p.judgeWithoutCeiling(tool, action)
	if p.Ceiling == nil {
		return own
	}

	ceiling := p.Ceiling.Judge(tool, action)
	joint := own
	// In a tie, the reason is taken from the one whose mode holds.
	tie := !own.outranks(ceiling) && !ceiling.outranks(own)
	if ceiling.outranks(own) || tie && p.StrictestMode() != p.Mode {
		joint = ceiling
	}
	joint.Flag, joint.Grants = jointRemedy(own, ceiling)
	joint.Unconfined = own.Unconfined && ceiling.Unconfined
	joint.NamedHost = own.NamedHost && ceiling.NamedHost
	return joint
}

func (p *Policy) judgeWithoutCeiling(tool string, action *tools.Action) Judgement {
	switch {
	case action.Command != nil:
		return p.judgeCommand(tool, action.Command)
	case len(action.Files) > 0:
		needs := p.needsOfFiles(tool, action.Files)
		if action.SentTo != "" {
			needs = append(needs, p.forwardedNeeds(action.SentTo, tool)...)
		}
		return p.decide(tool, needs...)
	case action.Path.Real != "":
		return p.decide(tool, p.fileNeed(tool, action.Path, action.Writes))
	case action.Host != "" || action.Endpoint != "":
		return p.judgeRequest(tool, action)
	default:
		return p.judgeOtherCall(tool, action)
	}
}

// judgeOtherCall decides a call that runs no command, touches no path and reaches no host. Rules
// match it by its subject, or by the other name of its tool.
func (p *Policy) judgeOtherCall(tool string, action *tools.Action) Judgement {
	applies := func(r Rule) bool {
		if action.Subject != "" && r.namesTool(tool) && matchWildcard(r.pattern, action.Subject) {
			return true
		}
		return action.Alias != "" && r.isAboutWholeTool(action.Alias)
	}

	impact := noImpact
	if action.Writes {
		impact = seriousImpact
	}
	grant := tool
	if action.Subject != "" {
		grant = ruleText(tool, action.Subject)
	}
	return p.decide(tool, simpleNeed(applies, p.byMode(impact, ""), grant))
}

// Harmless reports whether a call is known to change nothing.
func (p *Policy) Harmless(action *tools.Action) bool {
	call := action.Command
	if call == nil {
		return !action.Writes
	}
	if call.Language != "" || call.Unsandboxed {
		return false
	}
	if call.Input != nil && call.Input().Text != "" {
		return false
	}
	return p.onlyReads(readLine(call.Line, call.Dir.Real))
}
