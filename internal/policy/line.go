package policy

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/tools"
)

// These bound the work of reading one line. Whatever exceeds them counts as unknown.
const (
	maxScriptDepth  = 8                  // How deep a script may lie in other scripts and commands.
	maxCommandDepth = 2 * maxScriptDepth // The same for a command.
	maxFields       = 1000               // How many fields one word may expand to.
	maxListings     = 500                // How many folders the globs of a line may list.
	maxDirs         = 8                  // How many working folders are kept track of.
)

// line is what can be seen in a command line without running it.
type line struct {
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
	// tampered is true if the line sets a variable or defines a function that can change what a name runs.
	tampered bool
	// evaluates is true if the line does arithmetic or takes the name of a variable. Either makes bash
	// evaluate an array index.
	evaluates bool

	// depth counts the scripts and commands around the one being read.
	depth int
	// listings counts the folders that globs have asked to list.
	listings int
}

// readLine finds every command in source, however it is joined, nested or wrapped.
func readLine(source, dir string) *line {
	l := &line{dirs: []string{dir}}
	l.readScript(source)

	// Where bash evaluates an array's index, it runs a command even out of a quoted string.
	commandInIndex := strings.Contains(source, "[$(") || strings.Contains(source, "[`")
	if l.evaluates && commandInIndex {
		l.markUnclear("it may run a command from inside an array index")
	}
	return l
}

// markUnclear records that the line cannot be worked out in full. The first reason is the one kept.
func (l *line) markUnclear(reason string) {
	if l.unclear == "" {
		l.unclear = reason
	}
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
		if err != nil {
			l.markUnclear("it does not parse: " + err.Error())
			continue
		}
		stmts = append(stmts, stmt)
	}
	for _, stmt := range stmts {
		syntax.Walk(stmt, l.visit)
	}
}

// visit records what one node of the syntax tree does. It always goes on to the node's children.
func (l *line) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.Stmt:
		l.readStatement(node)
	case *syntax.Assign:
		l.readAssignment(node)
	case *syntax.WordIter:
		l.readLoopVariable(node)
	case *syntax.DeclClause:
		l.readDeclaration(node)
	case *syntax.ParamExp:
		l.readParameter(node)
	case *syntax.ArithmExp, *syntax.TestClause, *syntax.CStyleLoop:
		l.evaluates = true
	case *syntax.FuncDecl, *syntax.LetClause, *syntax.ArithmCmd:
		l.evaluates = true
		l.tampered = true
	case *syntax.BinaryArithm:
		if node.Op == syntax.Assgn {
			l.tampered = true
		}
	}
	return true
}

func (l *line) readStatement(stmt *syntax.Stmt) {
	stdin := unknown
	for _, redirect := range stmt.Redirs {
		switch redirect.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			stdin = hereDocument(redirect)
		case syntax.WordHdoc:
			stdin = strings.Join(l.expand(redirect.Word), " ")
		default:
			l.readRedirect(redirect)
		}
	}

	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok {
		return
	}
	var words []string
	for _, word := range call.Args {
		words = append(words, l.expand(word)...)
	}
	if len(words) > 0 {
		l.addCommand(words, stdin)
	}
}

// hereDocument returns the text that a command is fed, or [unknown] if the shell expands something in it.
func hereDocument(redirect *syntax.Redirect) string {
	if redirect.Hdoc == nil {
		return ""
	}
	body := redirect.Hdoc.Lit()
	if body == "" {
		return unknown
	}

	quotedDelimiter := redirect.Word.Lit() == ""
	if !quotedDelimiter && strings.Contains(body, `\`) {
		return unknown
	}
	return body
}

func (l *line) readRedirect(redirect *syntax.Redirect) {
	for _, target := range l.expand(redirect.Word) {
		if touchesNoFile(redirect.Op, target) {
			continue
		}
		// Reading from under /dev counts as writing, because bash makes sockets of some names there.
		if redirect.Op == syntax.RdrIn && !strings.HasPrefix(target, "/dev/") {
			l.reads = append(l.reads, target)
		} else {
			l.writes = append(l.writes, target)
		}
	}
}

// touchesNoFile reports whether a redirection only copies, closes or discards a stream.
func touchesNoFile(op syntax.RedirOperator, target string) bool {
	switch target {
	case "/dev/null", "/dev/stdout", "/dev/stderr":
		return true
	}
	duplicates := op == syntax.DplIn || op == syntax.DplOut
	return duplicates && strings.Trim(target, "0123456789-") == ""
}

func (l *line) readAssignment(assign *syntax.Assign) {
	if assign.Name != nil {
		l.setVariable(assign.Name.Value)
	}
	if assign.Index != nil {
		l.evaluates = true
	}
	if assign.Value != nil {
		l.mention(assign.Value)
	}
}

func (l *line) readLoopVariable(loop *syntax.WordIter) {
	l.setVariable(loop.Name.Value)
	for _, item := range loop.Items {
		l.mention(item)
	}
}

// mention records the value given to a variable, which the line may later use as a path.
func (l *line) mention(value *syntax.Word) {
	fields := l.expand(value)
	l.mentions = append(l.mentions, fields...)
}

// readDeclaration records declare, export, local and their like.
func (l *line) readDeclaration(clause *syntax.DeclClause) {
	l.evaluates = true
	l.commands = append(l.commands, command{words: []string{clause.Variant.Value}})
	for _, arg := range clause.Args {
		if arg.Name == nil { // It is an option, or a name that is not known in advance.
			l.tampered = true
		}
	}
}

func (l *line) readParameter(param *syntax.ParamExp) {
	if param.Index != nil || param.Slice != nil || param.Excl {
		l.evaluates = true
	}
	if param.Exp == nil {
		return
	}
	if param.Exp.Op == syntax.AssignUnset || param.Exp.Op == syntax.AssignUnsetOrNull {
		l.tampered = true
	}
}

// setVariable records that the line gives a variable a value.
func (l *line) setVariable(name string) {
	if !isInertVariable(name) {
		l.tampered = true
	}
}

// isInertVariable reports whether a variable changes no program's idea of what to run or load.
func isInertVariable(name string) bool {
	switch name {
	case "LANG", "LC_ALL", "TZ", "TERM", "CI", "NO_COLOR",
		"GOOS", "GOARCH", "CGO_ENABLED", "NODE_ENV", "RUST_BACKTRACE", "RUST_LOG", "PYTHONUNBUFFERED":
		return true
	}
	// A lower-case name is the script's own, apart from the few that programs read.
	readByPrograms := strings.HasSuffix(name, "_proxy") || strings.HasPrefix(name, "npm_")
	return name == strings.ToLower(name) && !readByPrograms
}

// changeDir adds a folder to those that relative paths may start from. The earlier ones stay,
// since the change may fail or be in a subshell.
func (l *line) changeDir(to string) {
	if to == unknown {
		return
	}
	for _, from := range slices.Clone(l.dirs) {
		dir := paths.Real(from, to)
		l.dirs = slices.DeleteFunc(l.dirs, func(known string) bool { return known == dir })
		l.dirs = append(l.dirs, dir)
	}

	// Past the bound, the first folder and the latest ones are kept.
	if excess := len(l.dirs) - maxDirs; excess > 0 {
		l.dirs = slices.Delete(l.dirs, 1, 1+excess)
	}
}

// resolve returns what a word names from each folder that the line may be in, the latest first.
func (l *line) resolve(word string) []tools.Path {
	var found []tools.Path
	for _, dir := range slices.Backward(l.dirs) {
		path := tools.Path{Named: paths.Abs(dir, word), Real: paths.Real(dir, word)}
		if !slices.Contains(found, path) {
			found = append(found, path)
		}
	}
	return found
}
