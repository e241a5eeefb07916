package policy

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

// This file follows the shell's state along a line: its working folder, and which assignments hold.

// scope is the state of the shell at the place being read.
type scope struct {
	// here are the folders that the shell may be in. One of them is [unknown] if there may be others.
	here []string
	// values has every value that a variable may have, for the variables of which that is known.
	values map[string][]string
	// repeats is true in a loop, where a change also reaches the commands before it.
	repeats bool
	// deferred is true in a function or a trap, which may run at any later point.
	deferred bool
}

// walk records what a node and everything below it do.
func (l *line) walk(node syntax.Node) {
	if addsNesting(node) {
		l.nesting++
		defer func() { l.nesting-- }()
	}
	if l.nesting > text.MaxNesting {
		l.markUnclear("its commands are nested too deeply")
		return
	}

	switch node := node.(type) {
	case *syntax.Stmt:
		l.walkStatement(node)
	case *syntax.BinaryCmd:
		l.walkJoined(node)
	case *syntax.Subshell, *syntax.CmdSubst, *syntax.ProcSubst, *syntax.CoprocClause:
		l.inSubshell(func() { l.walkChildren(node) })
	case *syntax.IfClause:
		l.walkIf(node)
	case *syntax.CaseItem:
		l.inBranch(func() { l.walkChildren(node) })
	case *syntax.ForClause, *syntax.WhileClause:
		l.inBranch(func() {
			l.scope.repeats = true
			l.walkChildren(node)
		})
	case *syntax.FuncDecl:
		l.visit(node)
		l.inDeferredCode(func() { l.walkChildren(node) })
	default:
		l.visit(node)
		l.walkChildren(node)
	}
}

// addsNesting reports whether a node counts as a level. Statements that are joined do not, however long the row.
func addsNesting(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.Stmt:
		_, isJoined := node.Cmd.(*syntax.BinaryCmd)
		return !isJoined
	case *syntax.ParamExp:
		return true
	default:
		return false
	}
}

func (l *line) walkChildren(parent syntax.Node) {
	syntax.Walk(parent, func(node syntax.Node) bool {
		if node != parent && node != nil {
			l.walk(node)
		}
		return node == parent
	})
}

func (l *line) walkStatement(stmt *syntax.Stmt) {
	read := func() {
		first := len(l.commands)
		if isPlainCall(stmt, "cd") {
			l.entered = nil
		}
		l.readStatement(stmt)
		unsure := l.unsure
		assigned := l.assignedValues(stmt.Cmd)
		l.walkChildren(stmt)
		l.bind(assigned)
		if l.surelyEnters(stmt, first) {
			l.scope.here = l.entered
		}
		if l.keepsVariablesToItself(stmt, l.commands[first:]) {
			l.unsure = unsure
		}
	}
	if !stmt.Background {
		read()
		return
	}
	l.lingers = true
	l.inSubshell(read)
}

// surelyEnters reports whether a statement is a cd that cannot fail: its folder is there, and none of the commands
// before the first of its own can have removed it.
func (l *line) surelyEnters(stmt *syntax.Stmt, first int) bool {
	if !isPlainCall(stmt, "cd") || len(l.entered) == 0 || len(stmt.Redirs) > 0 || first > maxBeforeSureCd {
		return false
	}
	mayRemove := func(c command) bool { return !c.harmless() && c.name() != "mkdir" && c.name() != "set" }
	cannotEnter := func(dir string) bool {
		_, err := os.Stat(dir + "/.")
		return err != nil
	}
	hasOneOperand := len(l.commands[len(l.commands)-1].words) == 2
	return hasOneOperand && !slices.ContainsFunc(l.commands[:first], mayRemove) &&
		!slices.ContainsFunc(l.entered, cannotEnter)
}

// keepsVariablesToItself reports whether a statement's assignments, as in `IFS= read x` or `HOME=dir pytest`, reach
// only a program whose files are not worked out here. Commands are those that the statement has added.
func (l *line) keepsVariablesToItself(stmt *syntax.Stmt, commands []command) bool {
	call, isCall := stmt.Cmd.(*syntax.CallExpr)
	if !isCall || len(call.Assigns) == 0 || len(call.Args) == 0 || len(commands) != 1 || l.defers {
		return false
	}
	c := commands[0]
	return c.hasKnownName() && !slices.Contains([]string{"git", "cd", "pushd"}, c.name())
}

func (l *line) walkIf(clause *syntax.IfClause) {
	l.inBranch(func() {
		for _, stmt := range slices.Concat(clause.Cond, clause.Then) {
			l.walk(stmt)
		}
	})
	if clause.Else != nil {
		l.walk(clause.Else)
	}
}

// walkJoined reads statements that are joined by &&, || or a pipe.
func (l *line) walkJoined(joined *syntax.BinaryCmd) {
	switch joined.Op {
	case syntax.AndStmt:
		l.walkChain(appendParts(nil, joined))
	case syntax.OrStmt:
		l.entered = nil
		l.walk(joined.X)
		entered := l.entered
		l.inBranch(func() { l.walk(joined.Y) })
		if isPlainCall(joined.X, "cd") && isPlainCall(joined.Y, "exit") && len(entered) > 0 {
			l.scope.here = entered
		}
	default:
		l.walkPipeline(appendParts(nil, joined))
	}
}

// appendParts appends the statements of a chain or a pipeline, in order.
func appendParts(parts []*syntax.Stmt, joined *syntax.BinaryCmd) []*syntax.Stmt {
	for _, side := range []*syntax.Stmt{joined.X, joined.Y} {
		inner, isJoined := side.Cmd.(*syntax.BinaryCmd)
		if isJoined && inner.Op == joined.Op && !side.Negated && len(side.Redirs) == 0 {
			parts = appendParts(parts, inner)
		} else {
			parts = append(parts, side)
		}
	}
	return parts
}

// walkChain reads statements joined by &&. Each runs only if a cd before it has worked.
func (l *line) walkChain(chain []*syntax.Stmt) {
	var visited []string
	step := func(stmt *syntax.Stmt) {
		l.entered = nil
		l.walk(stmt)
		visited = addDirs(visited, l.scope.here)
		if isPlainCall(stmt, "cd") && len(l.entered) > 0 {
			l.scope.here = l.entered
		}
	}

	step(chain[0])
	l.inBranch(func() {
		for _, stmt := range chain[1:] {
			step(stmt)
		}
	})
	l.scope.here = visited
}

// isPlainCall reports whether a statement runs the named program, and succeeds only if that does.
func isPlainCall(stmt *syntax.Stmt, program string) bool {
	call, isCall := stmt.Cmd.(*syntax.CallExpr)
	return isCall && !stmt.Negated && len(call.Args) > 0 && call.Args[0].Lit() == program
}

// walkPipeline reads a pipeline, and tells each part which command lists the files that it is fed.
func (l *line) walkPipeline(pipeline []*syntax.Stmt) {
	var lister *command
	for position, stmt := range pipeline {
		first := len(l.commands)
		l.inSubshell(func() {
			if isPlainCall(stmt, "xargs") && !redirectsInput(stmt) {
				l.piped = lister
			}
			l.walk(stmt)
			l.piped = nil
		})

		_, isCall := stmt.Cmd.(*syntax.CallExpr)
		added := l.commands[first:]
		for i := range added {
			added[i].isPiped = added[i].isPiped || position > 0
		}
		switch {
		case !isCall || len(added) != 1 || redirectsInput(stmt):
			lister = nil
		case !added[0].onlyDropsLines():
			lister = new(added[0])
		}
	}
}

func redirectsInput(stmt *syntax.Stmt) bool {
	return slices.ContainsFunc(stmt.Redirs, func(redirect *syntax.Redirect) bool {
		return redirect.Op != syntax.RdrOut && redirect.Op != syntax.DplOut
	})
}

// inBranch reads code that may not run. Afterwards, the variables that it set are no longer known.
func (l *line) inBranch(read func()) {
	outer := l.scope
	assignedBefore := len(l.assigned)
	l.scope.values = maps.Clone(outer.values)
	read()

	for _, name := range l.assigned[assignedBefore:] {
		delete(outer.values, name)
	}
	outer.here = addDirs(outer.here, l.scope.here)
	l.scope = outer
}

// inSubshell reads code whose changes to the shell end with it.
func (l *line) inSubshell(read func()) {
	outer := l.scope
	assigned := l.assigned
	entered := l.entered
	l.scope.values = maps.Clone(outer.values)
	l.scope.repeats = false
	read()

	l.scope = outer
	l.assigned = assigned
	l.entered = entered
}

// inDeferredCode reads a function or a trap.
func (l *line) inDeferredCode(read func()) {
	l.defers = true
	here := l.scope.here
	l.inBranch(func() {
		l.scope.deferred = true
		l.scope.here = []string{unknown}
		read()
	})
	l.scope.here = here
}

// addDirs returns the folders of both lists. Past the bound, [unknown] stands for the rest.
func addDirs(dirs, more []string) []string {
	dirs = slices.Clip(dirs)
	for _, dir := range more {
		if len(dirs) >= maxDirs && !slices.Contains(dirs, dir) {
			dir = unknown
		}
		if !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// changeDir adds a folder to those that relative paths may start from. The earlier ones stay,
// since the change may fail.
func (l *line) changeDir(to string) {
	if l.superseding {
		return // The readings that take this one's place say where it leads.
	}
	l.dirChanges++
	if l.dirChanges > maxDirChanges {
		l.markUnclear("it changes folder too often")
		to = unknown
	}
	l.leavesDir = true
	if l.scope.repeats || l.scope.deferred {
		l.wanders = true
	}

	var entered []string
	for _, from := range l.scope.here {
		if to == unknown || (from == unknown && isRelative(to)) {
			entered = append(entered, unknown)
		} else {
			entered = append(entered, paths.Abs(from, to))
		}
	}
	l.entered = addDirs(l.entered, entered)
	l.scope.here = addDirs(l.scope.here, entered)
	if to != unknown {
		l.rememberDir(to)
	}
}

// rememberDir adds a folder to those against which rules about paths are matched.
func (l *line) rememberDir(to string) {
	clear(l.resolved)
	for _, from := range slices.Clone(l.dirs) {
		if isDeepAndMissing(paths.Abs(from, to)) {
			continue
		}
		dir := paths.Real(from, to)
		l.dirs = slices.DeleteFunc(l.dirs, func(known string) bool { return known == dir })
		l.dirs = append(l.dirs, dir)
	}

	// Past the bound, the first folder and the latest ones are kept.
	if excess := len(l.dirs) - maxDirs; excess > 0 {
		l.dirs = slices.Delete(l.dirs, 1, 1+excess)
	}
}

// isDeepAndMissing reports whether a folder lies far below any that exists. A long row of relative cds leads there
// if each is taken to have worked, and every word would then be slow to resolve.
func isDeepAndMissing(dir string) bool {
	for range maxMissingDepth {
		if _, err := os.Lstat(dir); err == nil {
			return false
		}
		dir = filepath.Dir(dir)
	}
	return true
}

// resolve returns what a word names from each folder that the line may be in, the latest first.
func (l *line) resolve(word string) []tools.Path {
	found, isKnown := l.resolved[word]
	if isKnown {
		return found
	}
	for _, dir := range slices.Backward(l.dirs) {
		path := tools.Path{Named: paths.Abs(dir, word), Real: paths.Real(dir, word)}
		if !slices.Contains(found, path) {
			found = append(found, path)
		}
	}
	l.resolved[word] = found
	return found
}
