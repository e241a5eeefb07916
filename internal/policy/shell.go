package policy

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/shellword"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/tools"
)

const noSandboxFlag = "--sandbox none"

func (p *Policy) judgeCommand(tool string, c *tools.Command) Judgement {
	l := readLine(c.Line, c.Dir.Real)
	excepted := c.Language == "" && p.excepts(l)
	var needs []need
	if c.Language != "" {
		applies := func(r Rule) bool { return r.names(tool) && wildcard(r.pattern, c.Language) }
		needs = []need{{
			opposedBy: func(r Rule) certainty { return certain(applies(r)) }, coveredBy: applies,
			usual: p.unasked(false, true, "it runs code"), grant: tool,
		}}
	} else {
		needs = p.lineNeeds(tool, l, excepted)
	}
	if unlisted := p.unlisted(l); unlisted != "" {
		needs = append(needs, p.firm(Deny, "allowed_commands does not include "+unlisted, ""))
	}
	if p.Mode != Full && !within(p.Workspaces, c.Dir.Real) {
		needs = append(needs, p.firm(Deny, "cwd is outside the workspace", "--add-dir "+shellword.Quote(c.Dir.Real)))
	}
	unconfined := excepted || c.Unsandboxed || p.Sandbox != Confined
	switch held := p.heldCredentials(); {
	case p.Sandbox == Off || excepted:
	case p.Sandbox == Missing:
		needs = append(needs, p.firm(Ask, "this machine has no sandbox", noSandboxFlag))
	case c.Unsandboxed:
		needs = append(needs, p.firm(Ask, "it would run outside the sandbox", noSandboxFlag))
	case held != "":
		needs = append(needs, need{usual: p.unasked(false, false, "the workspace holds "+held), grant: tool})
	}
	d := p.decide(tool, needs...)
	d.Unconfined = unconfined
	return d
}

func (p *Policy) lineNeeds(tool string, l *line, excepted bool) []need {
	needs := []need{{usual: p.unasked(true, true, "")}} // an empty line is still a call of the tool
	if excepted {
		needs[0].usual.Rule = "sandbox.except"
	}
	if l.unclear != "" {
		needs = append(needs, need{
			opposedBy: func(r Rule) certainty { return min(certain(r.names(tool)), ifOperands) },
			coveredBy: func(r Rule) bool { return r.names(tool) && r.pattern == "*" },
			usual:     p.unasked(false, false, "the line cannot be judged: "+l.unclear), grant: tool,
		})
	}
	for _, c := range l.commands {
		needs = append(needs, p.commandNeed(tool, l, c, excepted))
		needs = append(needs, p.pathNeeds(tool, l, c.files(), !c.harmless(), c)...)
	}
	needs = append(needs, p.pathNeeds(tool, l, slices.Concat(l.reads, l.mentions), false, command{})...)
	needs = append(needs, p.pathNeeds(tool, l, l.writes, true, command{})...)
	for _, target := range l.writes {
		n := p.pathNeed("", l.resolve(target)[0], true)
		if n.usual = p.unasked(false, true, "it writes to a file"); target == unknown {
			n.coveredBy, n.grant = nil, tool
		}
		needs = append(needs, n)
	}
	return needs
}

func (p *Policy) commandNeed(tool string, l *line, c command, excepted bool) need {
	tampered := l.tampered
	n := need{
		opposedBy: func(r Rule) certainty {
			if !r.names(tool) {
				return no
			}
			return c.resembles(r.words)
		},
		coveredBy: func(r Rule) bool { return r.names(tool) && (r.pattern == "*" || !tampered && fits(r.words, c.words)) },
		usual:     p.unasked(excepted || c.wrapper || !tampered && c.harmless(), true, fmt.Sprintf("`%s` may change something", c)),
		grant:     c.grant(tool, tampered),
	}
	if risk := c.risk(l); risk != "" && !excepted {
		n.usual = p.unasked(false, false, risk+" is on the risky list")
	}
	return n
}

// grant returns the narrowest allow rule for the command.
func (c command) grant(tool string, tampered bool) string {
	words := c.words
	if i := slices.IndexFunc(words, func(w string) bool { return w == unknown || strings.ContainsAny(w, "\n*") }); i >= 0 || len(words) > 12 {
		words = append(slices.Clone(words[:min(len(words), max(i, 1))]), "*")
	}
	if tampered || words[0] == unknown {
		return tool
	}
	quoted := slices.Clone(words)
	for i, word := range words {
		if word != "*" {
			quoted[i] = shellword.Quote(word)
		}
	}
	return fmt.Sprintf("%s(%s)", tool, strings.Join(quoted, " "))
}

// pathNeeds binds read and edit rules to the words of a line that may be paths. It also asks about
// the delicate files that the sandbox does not keep from commands on every machine.
func (p *Policy) pathNeeds(tool string, l *line, words []string, writes bool, of command) (needs []need) {
	for _, word := range words {
		if word == "" || len(word) > 4096 || strings.Contains(word, unknown) {
			continue
		}
		for _, path := range l.resolve(word) {
			n := p.pathNeed("", path, writes)
			if p.exposed(path) && !of.readsOnlyNames() {
				n.usual = p.unasked(false, false, word+" may hold credentials")
			} else if writes && p.hooksOrConfig(path) {
				n.usual = p.unasked(false, false, word+" would later run outside the sandbox")
			}
			byPath := n.coveredBy
			n.coveredBy = func(r Rule) bool { // a rule that names the file in the command is as good
				return byPath(r) || r.names(tool) && slices.Contains(r.words, word) && fits(r.words, of.words)
			}
			needs = append(needs, n)
		}
	}
	return needs
}

// exposed reports whether a path holds credentials that the sandbox does not hide.
func (p *Policy) exposed(path tools.Path) bool {
	if within(p.Credentials, path.Real) {
		return p.Sandbox != Confined
	}
	if !isSecretFile(path) {
		return false
	}
	info, err := os.Stat(path.Real)
	return err == nil && !info.IsDir()
}

// hooksOrConfig is [Policy.runsUnconfined] less the parts of .git that commands commonly name.
func (p *Policy) hooksOrConfig(path tools.Path) bool {
	name := strings.ToLower(path.Named + "/ " + path.Real + "/")
	return p.runsUnconfined(path) && !slices.Contains(p.Scripts, path.Real) &&
		slices.ContainsFunc([]string{"/.git/hooks/", "/.git/config", "/.git/commondir/", "/.bamboo/"}, func(part string) bool { return strings.Contains(name, part) })
}

// resolve returns what a word names from each folder that the line may be in, the latest first.
func (l *line) resolve(word string) (all []tools.Path) {
	for _, dir := range slices.Backward(l.dirs) {
		if path := (tools.Path{Named: paths.Abs(dir, word), Real: paths.Real(dir, word)}); !slices.Contains(all, path) {
			all = append(all, path)
		}
	}
	return all
}

func (l *line) harmless() bool {
	return l.unclear == "" && !l.tampered && len(l.writes) == 0 && !slices.ContainsFunc(l.commands, func(c command) bool { return !c.harmless() })
}

// excepts reports whether a line is nothing but commands that may run outside the sandbox. With no
// sandbox behind the judgement, there must be nothing left to guess and no file redirected.
func (p *Policy) excepts(l *line) bool {
	if p.Mode == ReadOnly || l.unclear != "" || l.tampered || len(l.commands) == 0 || len(l.reads)+len(l.writes) > 0 {
		return false
	}
	return !slices.ContainsFunc(l.commands, func(c command) bool { return slices.Contains(c.words, unknown) || !listed(p.Except, c) })
}

// Excepts reports whether a command line runs outside the sandbox.
func (p *Policy) Excepts(source string) bool {
	return p.excepts(readLine(source, p.Workspaces[0])) && (p.Ceiling == nil || p.Ceiling.Sandbox == Off || p.Ceiling.Excepts(source))
}

// unlisted names something in the line that allowed_commands rules out.
func (p *Policy) unlisted(l *line) string {
	switch {
	case len(p.Commands) == 0:
		return ""
	case l.unclear != "" || l.tampered:
		return "a line that sets variables or cannot be worked out"
	}
	for _, c := range l.commands {
		if !c.wrapper && c.words[0] != "cd" && !listed(p.Commands, c) {
			return c.String()
		}
	}
	return ""
}

// listed matches a command against patterns, of which a single word is a program with any arguments.
func listed(patterns []string, c command) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		words := commandPattern(pattern)
		if len(words) == 1 {
			words = append(words, "*")
		}
		return len(words) > 0 && fits(words, c.words)
	})
}

// heldCredentials names a place of credentials inside a workspace, as a home folder has.
func (p *Policy) heldCredentials() string {
	for _, place := range p.Credentials {
		if within(p.Workspaces, place) {
			return place
		}
	}
	return ""
}
