package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/preset"
	"github.com/bamboo/bamboo/internal/shellword"
	"github.com/bamboo/bamboo/internal/tools"
)

// Access is what some commands are given that no other is: the network, some paths and some variables.
type Access struct {
	Name string
	// Preset is the program whose reading commands have the access, if any.
	Preset string
	// Commands are patterns of further commands. ReadOnly is the user's word that those change nothing.
	Commands []string
	ReadOnly bool

	// Variables come from bamboo's environment, and PassedVariables from that of the command's line.
	Variables       []string
	PassedVariables []string
	// Paths may be read, and Writable may be written too. Both are real paths.
	Paths    []string
	Writable []string
	// InWorkspace starts the program in its caller's folder, where the workspace can configure it.
	InWorkspace bool
}

// Programs lists the names of the programs that the access is for.
func (a *Access) Programs() []string {
	var programs []string
	if a.Preset != "" {
		programs = append(programs, a.Preset)
	}
	for _, pattern := range a.Commands {
		if words := commandPattern(pattern); len(words) > 0 && !slices.Contains(programs, words[0]) {
			programs = append(programs, words[0])
		}
	}
	return programs
}

// Coverage is what the access of a policy makes of one command.
type Coverage struct {
	// Access is nil unless the command is to have one.
	Access *Access
	// ByPreset is true of a preset's reading command, which is never given a file.
	ByPreset bool
	// Objection says why a command that is otherwise covered has no access.
	Objection string
}

// OnlyReads reports whether the command is known, or said, to change nothing.
func (c Coverage) OnlyReads() bool {
	return c.Access != nil && (c.ByPreset || c.Access.ReadOnly)
}

// Cover finds the access of a command, whose program is named without a folder. One that only reads is preferred.
func (p *Policy) Cover(words []string) Coverage {
	var found []Coverage
	for i := range p.Access {
		found = append(found, p.Access[i].cover(words)...)
	}
	if len(found) == 0 {
		return Coverage{}
	}
	return slices.MaxFunc(found, func(a, b Coverage) int { return a.rank() - b.rank() })
}

func (c Coverage) rank() int {
	switch {
	case c.OnlyReads():
		return 2
	case c.Access != nil:
		return 1
	default:
		return 0
	}
}

// cover returns a coverage for the preset, and for each pattern, that the command fits.
func (a *Access) cover(words []string) []Coverage {
	program := words[0]
	if !slices.Contains(a.Programs(), program) {
		return nil
	}
	reading := preset.Read(program, words[1:])

	var found []Coverage
	add := func(objection string, byPreset bool) {
		if objection == "" {
			found = append(found, Coverage{Access: a, ByPreset: byPreset})
		} else {
			const remedy = "do without it, or have the user spell it out in the entry's commands"
			found = append(found, Coverage{Objection: fmt.Sprintf("access %s: %s; %s", a.Name, objection, remedy)})
		}
	}

	if program == a.Preset && reading.OnlyReads {
		objection := objectionAfter(0, reading)
		if objection == "" && reading.Unknown != "" {
			objection = reading.Unknown + " is not known to be harmless"
		}
		add(objection, true)
	}
	for _, written := range a.Commands {
		pattern := commandPattern(written)
		switch {
		case command{words: words}.listedIn([]string{written}):
			add(objectionAfter(spelledOut(pattern[1:]), reading), false)
		case fits(pattern, withoutLeadingOptions(words, pattern)):
			add(objectionAfter(0, reading), false)
		}
	}
	return found
}

// spelledOut counts the words before a pattern's first wildcard. The user has written those, and so chosen them.
func spelledOut(pattern []string) int {
	if first := slices.IndexFunc(pattern, func(word string) bool { return strings.Contains(word, "*") }); first >= 0 {
		return first
	}
	return len(pattern)
}

func objectionAfter(chosen int, reading preset.Reading) string {
	for _, objection := range reading.Objections {
		if objection.Index >= chosen {
			return objection.Reason
		}
	}
	return ""
}

// withoutLeadingOptions lets `ssh web1 *` cover `ssh -q web1 uptime`, and `kubectl exec *` cover `kubectl -n a exec b`.
// Those options could stand in the place of the last * as well.
func withoutLeadingOptions(words, pattern []string) []string {
	switch {
	case words[0] == "ssh":
		call := preset.ReadSSH(words[1:])
		return slices.Concat([]string{"ssh", call.Host}, call.Remote)
	case words[0] == "kubectl" && pattern[len(pattern)-1] == "*":
		return slices.Concat([]string{"kubectl"}, preset.WithoutKubectlScope(words[1:]))
	default:
		return words
	}
}

// givesAccessTo reports whether a command is handed to bamboo as it starts, and is then judged by its real words.
func (p *Policy) givesAccessTo(c command) bool {
	return slices.ContainsFunc(p.Access, func(a Access) bool { return slices.Contains(a.Programs(), c.words[0]) })
}

// coverAsWritten is [Policy.Cover] for a command that has yet to run. A word that is not known is taken for a plain
// operand, since it will be judged when it is known.
func (p *Policy) coverAsWritten(l *line, c command) Coverage {
	if l.tampered || !p.givesAccessTo(c) {
		return Coverage{}
	}
	if !slices.Contains(c.words, unknown) {
		return p.Cover(c.words)
	}

	words := slices.Clone(c.words)
	for i, word := range words {
		if word == unknown {
			words[i] = "unknown"
		}
	}
	coverage := p.Cover(words)
	coverage.Objection = ""
	return coverage
}

// onlyReads is [line.harmless], and also knows the commands that have access for reading.
func (p *Policy) onlyReads(l *line) bool {
	if !l.transparent() || len(l.writes) > 0 {
		return false
	}
	return !slices.ContainsFunc(l.commands, func(c command) bool {
		return !c.harmless() && !p.coverAsWritten(l, c).OnlyReads()
	})
}

// JudgeStart decides a command that is starting in a folder, by its real words.
func (p *Policy) JudgeStart(words []string, dir string) Judgement {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = shellword.Quote(word)
	}
	return p.judgeIn(strings.Join(quoted, " "), dir)
}

// AllowsAsWritten reports whether a line has just these words in it, and is allowed. There the command can be judged
// along with its input, such as the script of a here-document.
func (p *Policy) AllowsAsWritten(source, dir string, words []string) bool {
	isSame := func(c command) bool { return slices.Equal(c.words, words) }
	return slices.ContainsFunc(readLine(source, dir).commands, isSame) && p.judgeIn(source, dir).Verdict == Allow
}

// judgeIn judges a line in any folder, whether or not a call could start there.
func (p *Policy) judgeIn(source, dir string) Judgement {
	workspace := tools.Path{Named: p.Workspaces[0], Real: p.Workspaces[0]}
	call := &tools.Command{Line: "cd " + shellword.Quote(dir) + " && " + source, Dir: workspace}
	return p.Judge("shell", &tools.Action{Command: call, Writes: true})
}

// Shows reports whether a line has a command that could be these words, so that whoever approved it has seen them.
func Shows(source, dir string, words []string) bool {
	return slices.ContainsFunc(readLine(source, dir).commands, func(c command) bool {
		pattern := slices.Clone(c.words)
		for i, word := range pattern {
			if word == unknown {
				pattern[i] = "*"
			}
		}
		return c.words[0] == words[0] && fits(pattern, words)
	})
}

// MissedRights says why a confined line has not had the rights that the user may expect of it, or returns "".
func (p *Policy) MissedRights(source string) string {
	if len(p.Access) == 0 && len(p.Except) == 0 {
		return ""
	}
	for _, c := range readLine(source, p.Workspaces[0]).commands {
		byName := command{words: []string{c.name()}}
		switch {
		case p.givesAccessTo(c):
		case p.givesAccessTo(byName):
			return fmt.Sprintf("%s ran in the sandbox, since only the bare name %s has access", c.words[0], c.name())
		case c.listedIn(p.Except):
			return fmt.Sprintf("%s ran in the sandbox: sandbox.except needs a line of nothing but such commands, "+
				"with no variable or file, and not read-only mode. `access` in the profile works in any line", c.name())
		}
	}
	return ""
}
