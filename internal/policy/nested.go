package policy

import (
	"slices"
	"strings"
)

var shells = []string{"sh", "bash", "dash", "zsh", "ksh", "ash"}

// addCommand records a simple command and whatever it runs in turn. Stdin is the text of its
// here-document, or [unknown].
func (l *line) addCommand(c command, stdin string) {
	c.dirs = l.scope.here
	c.mayRepeat = l.scope.repeats || l.scope.deferred
	c.inferred = l.inferring
	c.superseded = l.superseding
	index := len(l.commands)
	l.commands = append(l.commands, c)
	if c.takesVariableName() {
		l.evaluates = true
	}

	l.depth++
	defer func() { l.depth-- }()

	switch {
	case l.depth > maxCommandDepth:
		l.markUnclear("its commands are nested too deeply")
	case !c.hasKnownName():
		l.markUnknownProgram()
	case c.runsHiddenCommands():
		l.markUnclear(c.name() + " runs commands that are not in the line")
	default:
		l.recordStateChange(c)
		onlyWraps := l.addNestedCommands(c, stdin)
		l.commands[index].wrapper = onlyWraps && c.standard()
		l.commands[index].remote = l.readRemote(c, stdin)
	}
}

func (c command) hasKnownName() bool {
	program := c.words[0]
	isGlob := c.name() != "[" && strings.ContainsAny(program, "*?[")
	return !isGlob && !hasUnknown(program)
}

// takesVariableName reports whether bash may read one of the arguments as the name of a variable.
func (c command) takesVariableName() bool {
	switch c.name() {
	case "test", "[", "unset", "wait":
		return true
	default:
		return c.setsVariables()
	}
}

// setsVariables reports whether the command assigns to the variables that its operands name.
func (c command) setsVariables() bool {
	switch c.name() {
	case "read":
		return true
	case "printf":
		return slices.Contains(c.words[1:], "-v")
	default:
		return false
	}
}

// runsHiddenCommands reports whether the command runs, or sets a name to run, what cannot be seen in the line.
func (c command) runsHiddenCommands() bool {
	args := c.words[1:]
	switch c.name() {
	case "alias", "bind", "enable", "fc", "parallel":
		return true
	case "hash":
		return slices.Contains(args, "-p")
	case "source", ".":
		return len(args) == 0 || isStream(args[0])
	default:
		return false
	}
}

// isStream reports whether a file may be a pipe or a device, whose text can come from anywhere.
func isStream(file string) bool {
	return file == unknown || strings.HasPrefix(file, "/dev/") || strings.HasPrefix(file, "/proc/")
}

// recordStateChange notes what a builtin does to the shell's working folder or variables.
func (l *line) recordStateChange(c command) {
	args := c.words[1:]
	switch {
	case c.name() == "cd" || c.name() == "pushd":
		dir := "~"
		if given := operands(args); len(given) > 0 {
			dir = given[0]
		}
		// With options, or in the forms `cd -` and `pushd +1`, it does not simply go where it says.
		namesEarlierDir := dir == "-" || dir == "~-" || strings.HasPrefix(strings.TrimPrefix(dir, "~"), "+")
		isPlain := !namesEarlierDir && (len(args) == 1 || c.name() == "cd")
		if !isPlain || mayUse(args, "-P", "-n") {
			l.changeDir(unknown)
		}
		l.changeDir(dir)
	case c.name() == "popd" || c.name() == "chroot" || c.name() == "unshare":
		l.changeDir(unknown)
	case c.name() == "shopt":
		l.unsure = true
	case c.activatesEnvironment():
		// It sets only PATH and variables of its own.
	case slices.Contains([]string{"source", ".", "unset", "mapfile", "readarray", "getopts"}, c.name()):
		l.forgetVariables()
	case c.name() == "nohup" || c.name() == "setsid":
		l.lingers = true
	case c.setsVariables():
		for _, variable := range operands(args) {
			l.setVariable(variable)
		}
	}
}

// activatesEnvironment reports whether the command enters a virtual environment of Python's.
func (c command) activatesEnvironment() bool {
	return c.isSource() && len(c.words) == 2 && strings.HasSuffix(c.words[1], "/bin/activate")
}

func (c command) isSource() bool {
	return c.name() == "source" || c.name() == "."
}

// addNestedCommands records the commands that c runs, and reports whether running them is all it does.
func (l *line) addNestedCommands(c command, stdin string) bool {
	name := c.name()
	args := c.words[1:]
	if name == "command" && onlyLooksUp(args) {
		return false
	}
	if program, ok := wrappers[name]; ok {
		found := l.addWrappedCommand(name, program, args, stdin)
		return found && !program.hasOwnEffect
	}
	if slices.Contains(shells, name) {
		return l.addShellScript(args, stdin)
	}

	switch name {
	case "eval":
		l.readScript(strings.Join(args, " "))
		return true
	case "su":
		l.addSuScript(args, stdin)
	case "trap":
		if given := operands(args); len(given) > 1 {
			l.inDeferredCode(func() { l.readScript(given[0]) })
		}
	case "find":
		l.addFindCommands(c)
	}
	return false
}

// addSuScript records what su is told to run. Its options may follow the name of the user.
func (l *line) addSuScript(args []string, stdin string) {
	scripts := slices.Concat(optionValues(args, "-c", "--command"), optionValues(args, "-c", "--session-command"))
	for _, script := range slices.Compact(scripts) {
		l.readInNewShell(script)
	}
	if len(scripts) == 0 {
		l.addShellScript(args, stdin)
	}
}

// readInNewShell records a script that another shell runs, which may not be given this one's variables.
func (l *line) readInNewShell(script string) {
	l.inSubshell(func() {
		l.scope.values = l.initialValues()
		l.readScript(script)
	})
}

// addShellScript records what a shell is told to run, and reports whether it is given as text. A
// script file is a program like any other, which only the sandbox restrains.
func (l *line) addShellScript(args []string, stdin string) bool {
	var fromArgument, fromStdin bool
	for len(args) > 0 && isShellOption(args[0]) {
		option := args[0]
		args = args[1:]

		switch {
		case option == "--version" || option == "--help":
			return false
		case option == "--rcfile" || option == "--init-file":
			l.markUnclear("a shell is given a start-up file")
		case option == "--command":
			fromArgument = true
		case !strings.HasPrefix(option, "--"):
			fromArgument = fromArgument || strings.Contains(option, "c")
			fromStdin = fromStdin || strings.Contains(option, "s")
			// Each o or O in a cluster takes the name of a setting from the words that follow.
			l.unsure = l.unsure || strings.Contains(option, "O")
			settings := strings.Count(strings.ToLower(option), "o")
			args = args[min(settings, len(args)):]
		}
	}

	switch {
	case fromArgument && len(args) > 0:
		l.readInNewShell(args[0])
	case (fromStdin || len(args) == 0) && stdin == typedInput:
		l.inputShellDirs = l.scope.here
	case fromStdin || len(args) == 0:
		l.readInNewShell(stdin)
	case isStream(args[0]):
		l.readInNewShell(unknown)
	default:
		return false
	}
	return true
}

func isShellOption(arg string) bool {
	return strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "+")
}

// addFindCommands records the command of each -exec, or its like, in the arguments of find.
func (l *line) addFindCommands(find command) {
	args := find.words[1:]
	for {
		start := slices.IndexFunc(args, isFindExec)
		if start < 0 {
			return
		}
		changesDir := strings.HasSuffix(args[start], "dir")
		args = args[start+1:]

		length := findCommandLength(args)
		run := command{words: withUnknownFor("{}", args[:length])}
		if takesWholeNames(args[:length], "{}") {
			run.lister = &find
			run.runByFind = true
		}
		l.inSubshell(func() {
			l.scope.repeats = true
			if changesDir {
				l.leavesDir = true
				l.scope.here = []string{unknown}
			}
			if length > 0 {
				l.addCommand(run, unknown)
			}
		})
		args = args[length:]
	}
}

// isFindExec reports whether an argument of find starts a command.
func isFindExec(arg string) bool {
	return arg == "-exec" || arg == "-execdir" || arg == "-ok" || arg == "-okdir"
}

// findCommandLength counts the words before the ";", or the "+" after "{}", that ends a command for find.
func findCommandLength(words []string) int {
	for i, word := range words {
		afterBraces := i > 0 && words[i-1] == "{}"
		if word == ";" || (word == "+" && afterBraces) {
			return i
		}
	}
	return len(words)
}

// takesWholeNames reports whether all that is not known in a command is words that are just the placeholder.
func takesWholeNames(words []string, placeholder string) bool {
	return !slices.ContainsFunc(words, func(word string) bool {
		return word == unknown || (word != placeholder && placeholder != "" && strings.Contains(word, placeholder))
	})
}

// withUnknownFor returns a copy of words in which each that holds the placeholder is [unknown].
func withUnknownFor(placeholder string, words []string) []string {
	words = slices.Clone(words)
	for i, word := range words {
		if strings.Contains(word, placeholder) {
			words[i] = unknown
		}
	}
	return words
}
