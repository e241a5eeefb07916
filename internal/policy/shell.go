package policy

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/shellword"
	"github.com/bamboo/bamboo/internal/tools"
)

const noSandboxFlag = "--sandbox none"

// maxPathLength is the length past which a word is not taken for a path.
const maxPathLength = 4096

// judgeCommand decides a call that runs a command line, or a program in some language.
func (p *Policy) judgeCommand(tool string, call *tools.Command) Judgement {
	l := readLine(call.Line, call.Dir.Real)
	excepted := call.Language == "" && p.exceptsLine(l)

	var needs []need
	if call.Language != "" {
		needs = []need{p.codeNeed(tool, call.Language)}
	} else {
		needs = p.lineNeeds(tool, l, excepted)
	}
	if unlisted := p.unlistedCommand(l); unlisted != "" {
		needs = append(needs, p.unliftableNeed(Deny, "allowed_commands does not include "+unlisted, ""))
	}
	if p.Mode != Full && !withinAny(p.Workspaces, call.Dir.Real) {
		flag := "--add-dir " + shellword.Quote(call.Dir.Real)
		needs = append(needs, p.unliftableNeed(Deny, "cwd is outside the workspace", flag))
	}
	if !excepted {
		needs = append(needs, p.sandboxNeeds(tool, call)...)
	}

	judgement := p.decide(tool, needs...)
	judgement.Unconfined = excepted || call.Unsandboxed || p.Sandbox != Confined
	return judgement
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
		return []need{p.unliftableNeed(Ask, "it would run outside the sandbox", noSandboxFlag)}
	}

	// A workspace has credentials inside it when, for example, it is the home folder.
	for _, place := range p.Credentials {
		if withinAny(p.Workspaces, place) {
			fallback := p.byMode(seriousImpact, "the workspace holds "+place)
			return []need{{fallback: fallback, grant: tool}}
		}
	}
	return nil
}

// lineNeeds lists the needs of a line's commands, and of the files that it names.
func (p *Policy) lineNeeds(tool string, l *line, excepted bool) []need {
	// Even an empty line is a call of the tool, which a rule about the whole tool must be able to oppose.
	call := need{fallback: p.byMode(noImpact, "")}
	if excepted {
		call.fallback.Rule = "sandbox.except"
	}
	needs := []need{call}

	if l.unclear != "" {
		needs = append(needs, p.unclearNeed(tool, l.unclear))
	}
	for _, c := range l.commands {
		needs = append(needs, p.commandNeed(tool, l, c, excepted))
		needs = append(needs, p.wordNeeds(tool, l, c.files(), !c.harmless(), c)...)
	}

	noCommand := command{}
	needs = append(needs, p.wordNeeds(tool, l, slices.Concat(l.reads, l.mentions), false, noCommand)...)
	needs = append(needs, p.wordNeeds(tool, l, l.writes, true, noCommand)...)
	for _, target := range l.writes {
		needs = append(needs, p.redirectNeed(tool, l, target))
	}
	return needs
}

// unclearNeed stands for the commands that could not be worked out. Any deny or ask rule about the
// tool may apply to them, and only a rule that allows every command covers them.
func (p *Policy) unclearNeed(tool, reason string) need {
	return need{
		opposedBy: func(r Rule) certainty {
			if r.namesTool(tool) {
				return ifOperands
			}
			return no
		},
		coveredBy: func(r Rule) bool {
			return r.namesTool(tool) && r.pattern == "*"
		},
		fallback: p.byMode(seriousImpact, "the line cannot be judged: "+reason),
		grant:    tool,
	}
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
			return c.resembles(r.words)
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
	if risk := l.risk(c); risk != "" {
		return p.byMode(seriousImpact, risk+" is on the risky list")
	}
	if c.wrapper || (!l.tampered && c.harmless()) {
		return p.byMode(noImpact, "")
	}
	return p.byMode(routineImpact, fmt.Sprintf("`%s` may change something", c))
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

// wordNeeds binds read and edit rules to the words of a line that may be paths. Owner is the command
// that has them as arguments, or the zero command if none has.
func (p *Policy) wordNeeds(tool string, l *line, words []string, writes bool, owner command) []need {
	var needs []need
	for _, word := range words {
		if word == "" || len(word) > maxPathLength || hasUnknown(word) {
			continue
		}
		for _, path := range l.resolve(word) {
			needs = append(needs, p.wordNeed(tool, word, path, writes, owner))
		}
	}
	return needs
}

// wordNeed is the need to touch one path that a word may name. It also asks about the delicate files
// that the sandbox does not keep from commands on every machine.
func (p *Policy) wordNeed(tool, word string, path tools.Path, writes bool, owner command) need {
	n := p.pathNeed("", path, writes)
	switch {
	case p.exposesCredentials(path) && !owner.readsOnlyNames():
		n.fallback = p.byMode(seriousImpact, word+" may hold credentials")
	case writes && p.isHookOrConfig(path):
		n.fallback = p.byMode(seriousImpact, word+" would later run outside the sandbox")
	}

	// A rule that allows the command, and names this very file in it, is as good as a rule about the path.
	coveredByPath := n.coveredBy
	n.coveredBy = func(r Rule) bool {
		if coveredByPath(r) {
			return true
		}
		return r.namesTool(tool) && slices.Contains(r.words, word) && fits(r.words, owner.words)
	}
	return n
}

// exposesCredentials reports whether a path holds credentials that the sandbox does not hide.
func (p *Policy) exposesCredentials(path tools.Path) bool {
	if withinAny(p.Credentials, path.Real) {
		return p.Sandbox != Confined
	}
	if !isSecretFile(path) {
		return false
	}
	info, err := os.Stat(path.Real)
	return err == nil && !info.IsDir()
}

// isHookOrConfig is [Policy.runsUnconfined] without the hooks' scripts and the parts of .git that
// commands commonly name.
func (p *Policy) isHookOrConfig(path tools.Path) bool {
	if !p.runsUnconfined(path) || slices.Contains(p.Guarded, path.Real) {
		return false
	}
	return namesHookOrConfig(path.Named) || namesHookOrConfig(path.Real)
}

func namesHookOrConfig(file string) bool {
	file = strings.ToLower(file) + "/"
	for _, part := range []string{"/.git/hooks/", "/.git/config", "/.git/commondir/", "/.bamboo/"} {
		if strings.Contains(file, part) {
			return true
		}
	}
	return false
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
	if p.Mode == ReadOnly || len(l.commands) == 0 {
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
