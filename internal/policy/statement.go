package policy

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// This file records what the single parts of a line do: its commands, redirections and assignments.

// visit records what one node of the syntax tree does, apart from its children.
func (l *line) visit(node syntax.Node) {
	switch node := node.(type) {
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
}

func (l *line) readStatement(stmt *syntax.Stmt) {
	stdin := unknown
	if slices.Contains(l.inputReaders, stmt) {
		stdin = typedInput
	}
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
	if len(words) == 0 {
		return
	}

	readings := l.otherReadings(words, call.Args...)
	readings = l.withProgramNamed(readings, words, call.Args)
	superseding, inferring := l.superseding, l.inferring
	l.superseding = superseding || len(readings) > 0
	l.addCommand(command{words: words}, stdin)

	l.superseding, l.inferring = superseding, true
	for _, reading := range readings {
		if len(reading) > 0 {
			l.addCommand(command{words: reading}, stdin)
		}
	}
	l.inferring = inferring
}

// otherReadings returns the readings of words, unless they add nothing to the fields that the words are written as.
func (l *line) otherReadings(written []string, words ...*syntax.Word) [][]string {
	inLatestDir := slices.Equal(l.scope.here, l.dirs[len(l.dirs)-1:])
	if inLatestDir && !slices.Contains(written, unknown) {
		return nil
	}
	readings := l.readings(words...)
	if len(readings) == 1 && slices.Equal(readings[0], written) {
		return nil
	}
	if len(readings) == 0 && slices.ContainsFunc(words, usesWorkingDir) {
		l.unsure = true
	}
	return readings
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
	targets := l.expand(redirect.Word)
	for _, target := range slices.Concat(targets, slices.Concat(l.otherReadings(targets, redirect.Word)...)) {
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
	values := slices.Concat(l.readings(loop.Items...)...)
	l.setVariable(loop.Name.Value)
	for _, item := range loop.Items {
		l.mention(item)
	}
	if !slices.Contains(values, unknown) {
		l.bind(map[string][]string{loop.Name.Value: values})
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
			l.unsure = l.unsure || !keepsValues(arg.Value)
		}
	}
}

// keepsValues reports whether a word is an option of declare that leaves each variable with the value that it is given.
func keepsValues(word *syntax.Word) bool {
	return word != nil && slices.Contains([]string{"-r", "-x", "-a", "-A"}, word.Lit())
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
		l.forgetVariables()
	}
}
