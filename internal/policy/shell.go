package policy

import (
	"fmt"
	"slices"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/sandbox"
	"github.com/bamboo/bamboo/internal/shellword"
	"github.com/bamboo/bamboo/internal/tools"
)

const noSandboxFlag = "--sandbox none"

// maxPathLength is the length past which a word is not taken for a path.
const maxPathLength = 4096

// judgeCommand decides a call that runs a command line, or a program in some language.
func (p *Policy) judgeCommand(tool string, call *tools.Command) Judgement {
	if call.Input != nil {
		return p.judgeWithInput(tool, call)
	}
	l := readLine(call.Line, call.Dir.Real)
	l.undo = call.Undo
	return p.judgeLine(tool, call, l, nil)
}

// judgeLine decides a call by its line, and by what its input needs.
func (p *Policy) judgeLine(tool string, call *tools.Command, l *line, inputNeeds []need) Judgement {
	excepted := call.Language == "" && p.exceptsLine(l)

	var needs []need
	if call.Language != "" {
		needs = []need{p.codeNeed(tool, call.Language)}
	} else {
		needs = p.lineNeeds(tool, l, excepted)
	}
	needs = slices.Concat(needs, inputNeeds, p.prohibitions(l))
	if p.Mode != Full && !p.isOpen(call.Dir.Real) {
		flag := "--add-dir " + shellword.Quote(call.Dir.Real)
		needs = append(needs, p.unliftableNeed(Deny, "cwd is outside the workspace", flag))
	}
	if !excepted {
		needs = append(needs, p.sandboxNeeds(tool, call)...)
	}

	judgement := p.decide(tool, needs...)
	if call.Unsandboxed && p.Sandbox == Confined && !excepted {
		// An exception lifts more than this one question, so its flag stands in place of the others.
		judgement.Flag = p.exceptFlag(tool, call, l)
		judgement.Grants = nil
	}
	judgement.Unconfined = excepted || call.Unsandboxed || p.Sandbox != Confined
	return judgement
}

// prohibitions lists the needs of a line that nothing can allow.
func (p *Policy) prohibitions(l *line) []need {
	var needs []need
	if answersApproval(l) {
		needs = append(needs, p.ownApprovalNeed())
	}
	if unlisted := p.unlistedCommand(l); unlisted != "" {
		needs = append(needs, p.unliftableNeed(Deny, "allowed_commands does not include "+unlisted, ""))
	}
	return needs
}

// codeNeed is the need to run a program in a language. Rules match it by the name of the language.
func (p *Policy) codeNeed(tool, language string) need {
	applies := func(r Rule) bool {
		return r.namesTool(tool) && matchWildcard(r.pattern, language)
	}
	return simpleNeed(applies, p.byMode(routineImpact, "it runs code"), tool)
}

// sandboxNeeds asks for approval where the user counts on the sandbox and it would not protect them.
func (p *Policy) sandboxNeeds(tool string, call *tools.Command) []need {
	switch {
	case p.Sandbox == Off:
		return nil
	case p.Sandbox == Missing:
		return []need{p.unliftableNeed(Ask, "this machine has no sandbox", noSandboxFlag)}
	case call.Unsandboxed:
		return []need{p.unliftableNeed(Ask, "it would run outside the sandbox", "")}
	}

	// A workspace has credentials inside it when, for example, it is the home folder.
	for _, place := range p.Credentials {
		if paths.WithinAny(p.Workspaces, place) {
			fallback := p.byMode(seriousImpact, "the workspace holds "+place)
			return []need{{fallback: fallback, grant: tool}}
		}
	}
	return nil
}

// lineNeeds lists the needs of a line's commands, and of the files that it names.
func (p *Policy) lineNeeds(tool string, l *line, excepted bool) []need {
	// Even an empty line is a call of the tool, which a rule about the whole tool must be able to oppose.
	call := need{
		opposedBy: func(r Rule) certainty { return certainIf(r.namesTool(tool) && l.resemblesJoined(r.joined)) },
		fallback:  p.byMode(noImpact, ""),
	}
	if excepted {
		call.fallback.Rule = "sandbox.except"
	}
	needs := []need{call}

	if l.unclear != "" {
		needs = append(needs, p.unclearNeed(tool, l))
	}
	for _, c := range l.commands {
		needs = append(needs, p.commandNeed(tool, l, c, excepted))
		needs = append(needs, p.argumentNeeds(tool, l, c)...)
	}

	noCommand := command{}
	needs = append(needs, p.wordNeeds(tool, l, slices.Concat(l.reads, l.mentions), onlyRead, noCommand)...)
	needs = append(needs, p.wordNeeds(tool, l, l.writes, changed, noCommand)...)
	for _, target := range l.writes {
		needs = append(needs, p.redirectNeed(tool, l, target))
	}
	return needs
}

// commandNeed is the need to run one command of a line. If the line has tampered with what names run,
// no rule about particular commands can vouch for it.
func (p *Policy) commandNeed(tool string, l *line, c command, excepted bool) need {
	grant := tool
	if !l.tampered {
		grant = c.grant(tool)
	}

	return need{
		opposedBy: func(r Rule) certainty {
			if !r.namesTool(tool) {
				return no
			}
			opposition := max(c.resembles(r.words), c.remoteResembles(r.words))
			willBeKnown := p.givesAccessTo(c) && slices.Contains(c.words, unknown)
			if c.hidesRemote() && !willBeKnown && !l.isSuperseded(c) {
				return max(opposition, ifOperands)
			}
			return opposition
		},
		coveredBy: func(r Rule) bool {
			if !r.namesTool(tool) {
				return false
			}
			return r.pattern == "*" || (!l.tampered && fits(r.words, c.words))
		},
		fallback: p.commandByMode(l, c, excepted),
		grant:    grant,
	}
}

// commandByMode is the mode's judgement of one command of a line.
func (p *Policy) commandByMode(l *line, c command, excepted bool) Judgement {
	if excepted {
		return p.byMode(noImpact, "")
	}
	coverage := p.coverAsWritten(l, c)
	switch {
	case coverage.Objection != "" && p.Sandbox != Off:
		return Judgement{Verdict: Deny, Rule: coverage.Objection, NeedsPerson: true}
	case coverage.ByPreset:
		return p.byMode(noImpact, "")
	}

	if risk := l.risk(c); risk != "" {
		return p.riskByMode(l, c, risk)
	}
	if risk := l.remoteRisk(c); risk != "" && !l.isSuperseded(c) {
		return p.byMode(seriousImpact, fmt.Sprintf("%s runs %s, which is on the risky list", c.name(), risk))
	}
	if c.wrapper || coverage.OnlyReads() || (!l.tampered && c.harmless()) {
		return p.byMode(noImpact, "")
	}
	return p.byMode(routineImpact, fmt.Sprintf("`%s` may change something", c))
}

// riskByMode is the mode's judgement of a command on the risky list. Auto allows one that would lose nothing.
func (p *Policy) riskByMode(l *line, c command, risk string) Judgement {
	signalsByName := risk == "pkill" || risk == "killall"
	if signalsByName && p.Sandbox == Confined && sandbox.ConfinesSignals() {
		return p.byMode(routineImpact, risk+" stops processes") // It can reach only those of the sandbox.
	}

	reason := risk + " is on the risky list"
	if p.Mode != Auto || l.undo == nil || !l.destroysFiles(c) || p.opposesEveryRm() {
		return p.byMode(seriousImpact, reason)
	}
	if loss := p.loss(l, c); loss != "" {
		judgement := p.byMode(seriousImpact, reason)
		judgement.Detail = loss
		return judgement
	}
	return p.byMode(routineImpact, "")
}

// opposesEveryRm reports whether a deny or ask rule applies to rm, whatever the file. Whoever wrote it does not want
// files deleted unasked in other ways either.
func (p *Policy) opposesEveryRm() bool {
	anyRemoval := command{words: []string{"rm", freshName}}
	return slices.ContainsFunc(slices.Concat(p.Ask, p.Deny), func(r Rule) bool {
		return r.namesTool("shell") && len(r.words) > 0 && anyRemoval.resembles(r.words) == yes
	})
}

// redirectNeed is the need to redirect output to a file.
func (p *Policy) redirectNeed(tool string, l *line, target string) need {
	n := p.pathNeed("", l.resolve(target)[0], true)
	n.fallback = p.byMode(routineImpact, "it writes to a file")
	if target == unknown {
		// No rule about paths can cover a file whose name is not known.
		n.coveredBy = nil
		n.grant = tool
	}
	return n
}

// RunsOutsideSandbox reports whether a command line runs outside the sandbox.
func (p *Policy) RunsOutsideSandbox(source string) bool {
	if !p.exceptsLine(readLine(source, p.Workspaces[0])) {
		return false
	}
	return p.Ceiling == nil || p.Ceiling.Sandbox == Off || p.Ceiling.RunsOutsideSandbox(source)
}

// exceptsLine reports whether a line is nothing but commands that may run outside the sandbox. With no
// sandbox behind the judgement, there must be nothing left to guess and no file redirected.
func (p *Policy) exceptsLine(l *line) bool {
	if p.Mode == ReadOnly || len(l.commands) == 0 || l.inputShellDirs != nil {
		return false
	}
	if !l.transparent() || len(l.reads) > 0 || len(l.writes) > 0 {
		return false
	}
	for _, c := range l.commands {
		if slices.Contains(c.words, unknown) || !c.listedIn(p.Except) {
			return false
		}
	}
	return true
}

// unlistedCommand describes something in the line that allowed_commands rules out, or returns "".
func (p *Policy) unlistedCommand(l *line) string {
	if len(p.Commands) == 0 {
		return ""
	}
	if !l.transparent() {
		return "a line that sets variables or cannot be worked out"
	}
	for _, c := range l.commands {
		exempt := c.wrapper || c.words[0] == "cd"
		if !exempt && !c.listedIn(p.Commands) {
			return c.String()
		}
	}
	return ""
}
