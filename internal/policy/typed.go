package policy

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/bamboo/bamboo/internal/tools"
)

// This file judges the input that a model gives a command.

// typedInput stands for the standard input of a line, as a here-document's text stands for a command's.
const typedInput = unknown + "typed"

// shellStarters are the programs, other than [shells], that often give their input to a shell.
var shellStarters = []string{"csh", "fish", "mosh", "screen", "script", "ssh", "tcsh", "tmux"}

// historyReference matches where an interactive shell would put in text from an earlier line.
const historyReference = `(?m)^\^|(^|[^$\[{#\\])![^\s=("']`

// untypedCommands matches where a shell is set to run what it is never typed: a prompt that holds a command, or input
// from somewhere else.
const untypedCommands = `PROMPT_COMMAND|\bPS[0-4]\+?=.*(\$\(|\x60)|\bexec\s+0?<`

// judgeWithInput decides a call that starts a command whose input is open, or types into one. Either needs all that
// starting the command needs.
func (p *Policy) judgeWithInput(tool string, call *tools.Command) Judgement {
	input := call.Input()
	started := call
	if input.Job != nil {
		started = input.Job
	}
	l := newLine(started.Line, started.Dir.Real)
	l.hasInput = true
	l.read(started.Line)
	l.undo = call.Undo
	if l.inputShellDirs != nil {
		l.doubtUntypedCommands(started.Line)
	}

	var needs []need
	if input.Text != "" {
		for _, reading := range readingsOf(input) {
			needs = append(needs, p.typedNeeds(tool, l, reading, input.Terminal)...)
		}
	}
	return p.judgeLine(tool, started, l, needs)
}

// typedNeeds lists what typed text needs. For a shell, that is what it would need as a line. Any other program may
// take it as data, so there only a deny or ask rule that plainly applies stands in its way.
func (p *Policy) typedNeeds(tool string, job *line, typed typing, terminal bool) []need {
	// A quote that looks open may have gone to another program, so each line is also read by itself.
	single := job.afterTyping(typed.past)
	for _, text := range typed.lines {
		single.source = text
		single.inSubshell(func() { single.readScript(text) })
	}
	single.forgetDoubts()

	if !job.givesInputToShell() {
		needs := p.onlyObjections(p.needsOfTypedLine(tool, single))
		if terminal && job.harmless() { // A pager, for one, can be told to write or run something.
			fallback := p.byMode(routineImpact, "typed keys may change something")
			needs = append(needs, need{fallback: fallback, grant: tool})
		}
		return needs
	}

	whole := job.afterTyping(typed.past)
	whole.source = strings.Join(typed.current, "\n")
	for _, script := range typed.current {
		whole.read(script)
	}
	if typed.hasOtherKeys {
		whole.markUnclear("it has keys that edit the line")
	}
	if terminal && regexp.MustCompile(historyReference).MatchString(whole.source) {
		whole.markUnclear("it may refer to the shell's history")
	}
	whole.doubtUntypedCommands(whole.source)

	singleNeeds := p.needsOfTypedLine(tool, single)
	if whole.unclear == "" && !slices.ContainsFunc(typed.current, isUnfinished) {
		singleNeeds = p.onlyObjections(singleNeeds)
	}
	return append(p.needsOfTypedLine(tool, whole), singleNeeds...)
}

func (l *line) doubtUntypedCommands(source string) {
	if regexp.MustCompile(untypedCommands).MatchString(source) {
		l.markUnclear("it may have the shell run commands that are not typed")
	}
}

func (p *Policy) needsOfTypedLine(tool string, l *line) []need {
	return append(p.lineNeeds(tool, l, false), p.prohibitions(l)...)
}

// onlyObjections leaves of some needs only the deny and ask rules that are sure to apply.
func (p *Policy) onlyObjections(needs []need) []need {
	var objections []need
	for _, n := range needs {
		if n.opposedBy == nil {
			continue
		}
		opposedBy := func(r Rule) certainty { return certainIf(n.opposedBy(r) == yes) }
		objections = append(objections, need{opposedBy: opposedBy, fallback: p.byMode(noImpact, "")})
	}
	return objections
}

// afterTyping returns an empty line in the state in which earlier input has left the shell that l starts.
func (l *line) afterTyping(past []string) *line {
	typed := newLine("", l.dirs[0])
	typed.mayBeUnfinished = true
	typed.tampered = l.tampered
	typed.leavesDir = l.leavesDir
	typed.dirs = slices.Clone(l.dirs)
	typed.scope.here = l.scope.here
	if l.inputShellDirs != nil { // Any other shell may be on another machine, whose files nothing can bring back.
		typed.scope.here = l.inputShellDirs
		typed.undo = l.undo
	}
	if l.givesInputToShell() {
		for _, script := range past {
			typed.readScript(script)
		}
	}

	typed.commands = nil
	typed.reads = nil
	typed.writes = nil
	typed.mentions = nil
	typed.forgetDoubts()
	return typed
}

func (l *line) forgetDoubts() {
	l.unclear = ""
	l.hidesProgram = false
	l.hidesScript = false
}

// givesInputToShell reports whether a shell may run what the line is typed, as in `bash` or `docker exec -i db sh`.
func (l *line) givesInputToShell() bool {
	return l.inputShellDirs != nil || l.hidesScript || slices.ContainsFunc(l.commands, command.mayStartShell)
}

func (c command) mayStartShell() bool {
	if c.name() == "sudo" || c.name() == "doas" {
		return !slices.ContainsFunc(c.words[1:], func(word string) bool { return !isOption(word) }) ||
			hasOption(c.words[1:], "-i") || hasOption(c.words[1:], "-s")
	}
	lastOperand := c.words[0]
	for _, word := range c.words[1:] {
		if !isOption(word) {
			lastOperand = word
		}
	}
	return slices.Contains(shellStarters, c.name()) || slices.Contains(shells, path.Base(lastOperand))
}

// markInputReaders notes the statements at the top of a line that surely have the line's own standard input.
func (l *line) markInputReaders(stmt *syntax.Stmt) {
	if strings.Contains(l.source, "<") {
		return
	}
	list, isList := stmt.Cmd.(*syntax.BinaryCmd)
	if !isList {
		l.inputReaders = append(l.inputReaders, stmt)
		return
	}
	l.markInputReaders(list.X)
	if list.Op == syntax.AndStmt || list.Op == syntax.OrStmt {
		l.markInputReaders(list.Y)
	}
}
