package policy

import (
	"slices"
	"strings"
)

var shells = []string{"sh", "bash", "dash", "zsh", "ksh", "ash"}

// addCommand records a simple command and whatever it runs in turn. Stdin is the text of its
// here-document, or [unknown].
func (l *line) addCommand(words []string, stdin string) {
	c := command{words: words}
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
		l.markUnclear("the name of a command is not known in advance")
	case c.runsHiddenCommands():
		l.markUnclear(c.name() + " runs commands that are not in the line")
	default:
		l.recordStateChange(c)
		onlyWraps := l.addNestedCommands(c, stdin)
		l.commands[index].wrapper = onlyWraps && c.standard()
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
	case "alias", "enable", "parallel":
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
		l.changeDir(dir)
	case c.setsVariables():
		for _, variable := range operands(args) {
			l.setVariable(variable)
		}
	}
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
		l.addShellScript(args, stdin)
	case "trap":
		if given := operands(args); len(given) > 1 {
			l.readScript(given[0])
		}
	case "find":
		l.addFindCommands(args)
	}
	return false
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
			settings := strings.Count(strings.ToLower(option), "o")
			args = args[min(settings, len(args)):]
		}
	}

	switch {
	case fromArgument && len(args) > 0:
		l.readScript(args[0])
	case fromStdin || len(args) == 0:
		l.readScript(stdin)
	case isStream(args[0]):
		l.readScript(unknown)
	default:
		return false
	}
	return true
}

func isShellOption(arg string) bool {
	return strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "+")
}

// addFindCommands records the command of each -exec, or its like, in the arguments of find.
func (l *line) addFindCommands(args []string) {
	for {
		start := slices.IndexFunc(args, isFindExec)
		if start < 0 {
			return
		}
		args = args[start+1:]

		length := findCommandLength(args)
		if length > 0 {
			l.addCommand(withUnknownFor("{}", args[:length]), unknown)
		}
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
