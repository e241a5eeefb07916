package policy

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/bamboo/bamboo/internal/tools"
)

// These bound the work of reading one line. Whatever exceeds them counts as unknown.
const (
	maxScriptDepth  = 8                  // How deep a script may lie in other scripts and commands.
	maxCommandDepth = 2 * maxScriptDepth // The same for a command.
	maxFields       = 1000               // How many fields one word may expand to.
	maxLineFields   = 10_000             // How many all its words may, beyond the first of each.
	maxBraces       = 200                // How many unquoted braces a word may open.
	maxVariables    = 200                // How many variables' values are kept track of.
	maxDirChanges   = 1000               // How many changes of folder are followed.
	maxListings     = 500                // How many folders the globs of a line may list.
	maxDirs         = 8                  // How many working folders are kept track of.
	maxMissingDepth = 12                 // How far one may lie below the folders that exist.
	maxBeforeSureCd = 20                 // How many commands are looked at to tell that a cd after them will work.
)

// line is what can be seen in a command line without running it.
type line struct {
	source string
	// undo is nil if nothing that the line does could be undone.
	undo tools.Undo

	commands []command
	// reads and writes are the files of redirections.
	reads  []string
	writes []string
	// mentions are words that may become paths by way of a variable.
	mentions []string
	// dirs are the folders in which its commands may run, the latest last.
	dirs []string

	// unclear says why some of what the line runs cannot be worked out. It is empty if all of it can.
	unclear string
	// hidesProgram and hidesScript are true if a program's name, or some shell source, is still not known once the
	// line's own variables are filled in.
	hidesProgram bool
	hidesScript  bool
	// unsure is true if the values worked out for variables and globs may not be those that they will have.
	unsure bool
	// leavesDir is true if any of its commands may run in another folder than the first.
	leavesDir bool
	// wanders is true if the line changes folder in a loop or a function, so that no command's folder is known.
	wanders bool
	// lingers is true if the line leaves something running in the background.
	lingers bool
	// tampered is true if the line sets a variable or defines a function that can change what a name runs.
	tampered bool
	// evaluates is true if the line does arithmetic or takes the name of a variable. Either makes bash
	// evaluate an array index.
	evaluates bool

	// hasInput is true if the model can type into the line, and that input is judged too.
	hasInput bool
	// inputShellDirs is set if the line starts a shell that runs that input. It has the folders where that may start.
	inputShellDirs []string
	// mayBeUnfinished is true if the line is such input, whose last statement a later call may finish.
	mayBeUnfinished bool

	// resolved caches [line.resolve].
	resolved map[string][]tools.Path
	// links caches [line.newLinks].
	links []string
	// check looks at what its commands would destroy, and movedLoss caches [line.lossAmongMoved].
	check     *lossCheck
	movedLoss string
	// rulesMayChange caches [line.mayChangeWhatIsIgnored] for each folder.
	rulesMayChange map[string]bool
	// searched counts the files that its finds have looked at, and gitCommands those whose files git has listed.
	searched    int
	gitCommands int

	reader
}

// reader is the state of a line while it is being read.
type reader struct {
	scope scope
	// assigned lists the variables that have been set, in order.
	assigned []string
	// volatile lists the variables that a function or a trap sets, whose values are never known.
	volatile []string
	// defers is true once a function or a trap has been read.
	defers bool
	// entered are the folders to which the latest cd may have led.
	entered []string
	// inputReaders are the statements that have the input which the model types.
	inputReaders []*syntax.Stmt
	// piped is the command whose output the xargs being read is fed, if that is known.
	piped *command

	// superseding is true while a command is read as it is written, if its readings will follow. Inferring is
	// true while they do.
	superseding bool
	inferring   bool
	// readingCount counts the readings beyond the first of each command and assignment.
	readingCount int
	// depth counts the scripts and commands around the one being read.
	depth int
	// listings counts the folders that globs have asked to list.
	listings int
	// extraFields counts what braces and globs have added to the words.
	extraFields int
	// dirChanges counts the changes of folder.
	dirChanges int
	// nesting counts the statements and parameters around what is being read.
	nesting int
}

// readLine finds every command in source, however it is joined, nested or wrapped.
func readLine(source, dir string) *line {
	l := newLine(source, dir)
	l.read(source)
	return l
}

func newLine(source, dir string) *line {
	l := &line{
		source:         source,
		dirs:           []string{dir},
		resolved:       map[string][]tools.Path{},
		rulesMayChange: map[string]bool{},
	}
	l.scope = scope{here: []string{dir}, values: l.initialValues()}
	return l
}

// read records what source, which is all or part of the line, does.
func (l *line) read(source string) {
	l.readScript(source)

	// Where bash evaluates an array's index, it runs a command even out of a quoted string.
	commandInIndex := strings.Contains(source, "[$(") || strings.Contains(source, "[`")
	if l.evaluates && commandInIndex {
		l.markUnclear("it may run a command from inside an array index")
	}
}

// markUnclear records that the line runs shell source which cannot be seen. The first reason is the one kept.
func (l *line) markUnclear(reason string) {
	l.unclear = cmp.Or(l.unclear, reason)
	l.hidesScript = l.hidesScript || !l.superseding
	l.forgetVariables()
}

// markUnknownProgram records that the line runs a program whose name is not known.
func (l *line) markUnknownProgram() {
	l.unclear = cmp.Or(l.unclear, "the name of a command is not known in advance")
	l.hidesProgram = l.hidesProgram || !l.superseding
}

// effectiveCommands leaves out the commands whose readings say all that they can do.
func (l *line) effectiveCommands() []command {
	return slices.DeleteFunc(slices.Clone(l.commands), l.isSuperseded)
}

func (l *line) isSuperseded(c command) bool {
	return c.superseded && !l.unsure
}

// transparent reports whether the line's commands are all that it runs, and are what their names say.
func (l *line) transparent() bool {
	return l.unclear == "" && !l.tampered
}

// harmless reports whether the line is known to change nothing.
func (l *line) harmless() bool {
	if !l.transparent() || len(l.writes) > 0 {
		return false
	}
	for _, c := range l.commands {
		if !c.harmless() {
			return false
		}
	}
	return true
}

// readScript records what a piece of shell source does.
func (l *line) readScript(source string) {
	l.depth++
	defer func() { l.depth-- }()

	if hasUnknown(source) || l.depth > maxScriptDepth {
		l.markUnclear("it runs text that is not known in advance")
		return
	}
	if strings.Contains(source, "@P}") || strings.Contains(source, "\r") {
		l.markUnclear("it holds text that bash may read differently")
	}

	// The source is parsed statement by statement, as bash reads it: what comes before a syntax error
	// still runs. The statements are visited afterwards, since a here-document is filled in only when
	// its line has ended.
	var stmts []*syntax.Stmt
	for stmt, err := range syntax.NewParser().StmtsSeq(strings.NewReader(source)) {
		if l.mayBeUnfinished && l.depth == 1 && syntax.IsIncomplete(err) {
			continue
		}
		if err != nil {
			l.markUnclear("it does not parse: " + err.Error())
			continue
		}
		stmts = append(stmts, stmt)
	}
	for _, stmt := range stmts {
		if l.hasInput && l.depth == 1 {
			l.markInputReaders(stmt)
		}
		l.walk(stmt)
	}
}
