package policy

import (
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/bamboo/bamboo/internal/paths"
)

// This file works out the values that a line gives its own variables. A command that uses them is recorded as
// it is written, which is all that an allow rule may go by, and again in each form that it can take.

// maxReadings is how many forms the commands and assignments of one line may take.
const maxReadings = 1000

// initialValues returns the variables that are known before a line sets any.
func (l *line) initialValues() map[string][]string {
	values := map[string][]string{"HOME": {paths.Home()}, "$": {freshName}, "RANDOM": {freshName}}
	if l.ownsTempVariable() {
		return values
	}
	temp := []string{os.Getenv("TMPDIR")}
	if temp[0] == "" {
		temp = append(temp, os.TempDir()) // The sandbox may set it.
	}
	values["TMPDIR"] = temp
	return values
}

// ownsTempVariable reports whether the line uses TMPDIR as a variable of its own, as in TMPDIR=$(mktemp -d).
func (l *line) ownsTempVariable() bool {
	return strings.Contains(l.source, "TMPDIR=")
}

// setVariable records that the line gives a variable a value, which is not known unless [line.bind] follows.
func (l *line) setVariable(name string) {
	if !isInertVariable(name) {
		l.tampered = true
	}
	if changesWhatWordsName(name) || (name == "TMPDIR" && !l.ownsTempVariable()) {
		l.unsure = true
	}

	// The new value may reach a command that has already been read with the old one.
	_, wasKnown := l.scope.values[name]
	if wasKnown && (l.scope.repeats || l.defers) {
		l.unsure = true
	}
	if l.scope.deferred {
		l.volatile = append(l.volatile, name)
	}
	l.assigned = append(l.assigned, name)
	delete(l.scope.values, name)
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

// changesWhatWordsName reports whether a variable changes which files the shell or git takes a word for.
func changesWhatWordsName(name string) bool {
	switch name {
	case "HOME", "PWD", "IFS", "CDPATH", "GLOBIGNORE", "BASHOPTS",
		"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "XDG_CONFIG_HOME":
		return true
	default:
		return strings.HasPrefix(name, "GIT_CONFIG") || strings.HasSuffix(name, "_PATHSPECS")
	}
}

// forgetVariables records that a command may have set any variable but the initial ones.
func (l *line) forgetVariables() {
	if l.superseding {
		return
	}
	initial := l.initialValues()
	if l.scope.repeats && len(l.scope.values) > len(initial) {
		l.unsure = true // The commands before it in the loop were read with the old values.
	}
	l.assigned = slices.AppendSeq(l.assigned, maps.Keys(l.scope.values))
	l.scope.values = initial
}

// assignedValues returns the known values that a command gives to the shell's variables.
func (l *line) assignedValues(cmd syntax.Command) map[string][]string {
	var assigns []*syntax.Assign
	switch cmd := cmd.(type) {
	case *syntax.CallExpr:
		if len(cmd.Args) == 0 { // Otherwise they hold for that command alone.
			assigns = cmd.Assigns
		}
	case *syntax.DeclClause:
		assigns = cmd.Args
	}
	if len(assigns) == 0 {
		return nil
	}

	// Each assignment sees those before it, except in a declaration.
	outer := l.scope.values
	l.scope.values = maps.Clone(outer)
	defer func() { l.scope.values = outer }()
	_, declares := cmd.(*syntax.DeclClause)

	assigned := map[string][]string{}
	for _, assign := range assigns {
		if assign.Name == nil {
			return nil
		}
		name := assign.Name.Value
		assigned[name] = l.valuesOf(assign)
		if !declares {
			l.scope.values[name] = assigned[name]
		}
	}
	return assigned
}

// valuesOf returns every value that an assignment may give, or nil if that is not known.
func (l *line) valuesOf(assign *syntax.Assign) []string {
	if assign.Value == nil || assign.Append || assign.Index != nil {
		return nil
	}
	var values []string
	for _, config := range l.configsFor(assign.Value) {
		if !isResolvable(assign.Value, config) {
			return nil
		}
		value, err := expand.Literal(config, withoutEscapes(assign.Value))
		if err != nil || len(value) > maxPathLength {
			return nil
		}
		values = append(values, value)
	}
	return values
}

// withoutEscapes quotes the text of a word that has backslashes, which [expand.Literal] would leave in.
func withoutEscapes(word *syntax.Word) *syntax.Word {
	parts := slices.Clone(word.Parts)
	for i, part := range parts {
		literal, isLiteral := part.(*syntax.Lit)
		if !isLiteral || !strings.Contains(literal.Value, `\`) {
			continue
		}
		pieces := strings.Split(literal.Value, `\\`)
		for j, piece := range pieces {
			pieces[j] = strings.ReplaceAll(piece, `\`, "")
		}
		parts[i] = &syntax.SglQuoted{Value: strings.Join(pieces, `\`)}
	}
	return &syntax.Word{Parts: parts}
}

// bind makes the values of variables known. It passes over those that have none.
func (l *line) bind(assigned map[string][]string) {
	for name, values := range assigned {
		if len(values) > 0 && len(l.scope.values) < maxVariables && !slices.Contains(l.volatile, name) {
			l.scope.values[name] = values
		}
	}
}

// readings returns each list of fields that the words may expand to, with the line's own variables filled in.
func (l *line) readings(words ...*syntax.Word) [][]string {
	var readings [][]string
	for _, config := range l.configsFor(words...) {
		var fields []string
		for _, word := range words {
			if isResolvable(word, config) {
				fields = append(fields, l.fields(config, word)...)
			} else {
				fields = append(fields, unknown)
			}
		}
		if !slices.ContainsFunc(readings, func(other []string) bool { return slices.Equal(other, fields) }) {
			readings = append(readings, fields)
		}
	}
	return readings
}

// configsFor returns a setting in which to expand the words for each working folder, and each choice of values
// for their variables. It returns none if there would be too many, or if the folder matters and is not known.
func (l *line) configsFor(words ...*syntax.Word) []*expand.Config {
	var environments [][]string
	for _, dir := range l.scope.here {
		if dir == unknown && slices.ContainsFunc(words, usesWorkingDir) {
			return nil
		}
		if dir == unknown {
			dir = l.dirs[0] // A relative glob is wrong here, but no relative path is relied on.
		}
		environments = append(environments, []string{"PWD=" + dir, "HOME=" + paths.Home()})
	}

	for _, name := range variablesIn(words) {
		values := l.scope.values[name]
		if len(values) == 0 {
			continue
		}
		if l.readingCount+len(environments)*len(values) > maxReadings {
			return nil
		}
		var extended [][]string
		for _, environment := range environments {
			for _, value := range values {
				extended = append(extended, append(slices.Clip(environment), name+"="+value))
			}
		}
		environments = extended
	}
	l.readingCount += len(environments) - 1

	var configs []*expand.Config
	for _, environment := range environments {
		variables := expand.ListEnviron(environment...)
		configs = append(configs, &expand.Config{
			Env:      variables,
			ReadDir2: l.listDir,
			CmdSubst: func(out io.Writer, substitution *syntax.CmdSubst) error {
				_, err := io.WriteString(out, knownOutput(substitution, variables))
				return err
			},
		})
	}
	return configs
}

// variablesIn returns the names of the variables that the words use, each once.
func variablesIn(words []*syntax.Word) []string {
	var names []string
	for _, word := range words {
		for node := range syntax.Preorder(word) {
			param, isParam := node.(*syntax.ParamExp)
			if isParam && param.Param != nil && !slices.Contains(names, param.Param.Value) {
				names = append(names, param.Param.Value)
			}
		}
	}
	return names
}

// isResolvable reports whether a setting has all that is needed to expand a word.
func isResolvable(word *syntax.Word, config *expand.Config) bool {
	resolvable := true
	syntax.Walk(word, func(node syntax.Node) bool {
		switch node := node.(type) {
		case nil, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
			return true
		case *syntax.ParamExp:
			resolvable = resolvable && isPlainParameter(node) && config.Env.Get(node.Param.Value).IsSet()
			return resolvable
		case *syntax.CmdSubst:
			resolvable = resolvable && knownOutput(node, config.Env) != ""
		default:
			resolvable = false
		}
		return false
	})
	return resolvable
}

// isPlainParameter reports whether an expansion gives a variable's value, perhaps trimmed or with a default.
func isPlainParameter(param *syntax.ParamExp) bool {
	if param.Param == nil || param.Excl || param.Index != nil || param.Slice != nil || param.Repl != nil {
		return false
	}
	if param.Exp == nil {
		return true
	}
	switch param.Exp.Op {
	case syntax.DefaultUnsetOrNull, syntax.ErrorUnsetOrNull,
		syntax.RemSmallPrefix, syntax.RemLargePrefix, syntax.RemSmallSuffix, syntax.RemLargeSuffix:
		return true
	default:
		return false
	}
}
