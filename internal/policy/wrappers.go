package policy

import (
	"slices"
	"strings"
)

// wrapper describes a program whose arguments end in another command.
type wrapper struct {
	// valuedOptions lists, with spaces between them, the options that take the next word as their value.
	valuedOptions string
	// ownOperands is the number of operands before the command.
	ownOperands int
	// hasOwnEffect is true if the program does something that needs judging besides running the command.
	hasOwnEffect bool
}

var wrappers = map[string]wrapper{
	"builtin": {},
	"busybox": {},
	"chroot":  {valuedOptions: "--userspec --groups", ownOperands: 1, hasOwnEffect: true},
	"chrt":    {ownOperands: 1},
	"command": {},
	"doas":    {valuedOptions: "-u -C", hasOwnEffect: true},
	"env":     {valuedOptions: "-u --unset -C --chdir -a --argv0"},
	"exec":    {valuedOptions: "-a"},
	"flock":   {valuedOptions: "-w --timeout --wait -E --conflict-exit-code", ownOperands: 1, hasOwnEffect: true},
	"ionice":  {valuedOptions: "-c -n --class --classdata"},
	"nice":    {valuedOptions: "-n --adjustment"},
	"nohup":   {},
	"setsid":  {},
	"stdbuf":  {valuedOptions: "-i -o -e --input --output --error"},
	"strace":  {valuedOptions: "-o -e -p -s -u -E -P", hasOwnEffect: true},
	"sudo": {
		valuedOptions: "-u -g -C -D -h -p -R -r -T -t -U --user --group --chdir --host --prompt",
		hasOwnEffect:  true,
	},
	"taskset":  {ownOperands: 1},
	"time":     {valuedOptions: "-f -o --format --output", hasOwnEffect: true},
	"timeout":  {valuedOptions: "-k -s --kill-after --signal", ownOperands: 1},
	"unbuffer": {},
	"unshare":  {valuedOptions: "-S -G -R -w", hasOwnEffect: true},
	"watch":    {valuedOptions: "-n --interval"},
	"xargs":    {valuedOptions: "-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars"},
}

// takesNextWord reports whether the word after an option is its value. In a cluster such as -0n, that
// is so if the first letter that takes a value is the last letter.
func (w wrapper) takesNextWord(option string) bool {
	valued := strings.Fields(w.valuedOptions)
	if strings.HasPrefix(option, "--") {
		return slices.Contains(valued, option)
	}

	letters := option[1:]
	for i, letter := range letters {
		if slices.Contains(valued, "-"+string(letter)) {
			return i == len(letters)-1
		}
	}
	return false
}

// addWrappedCommand records the command in a wrapper's arguments, and reports whether there was one.
func (l *line) addWrappedCommand(name string, program wrapper, args []string, stdin string) bool {
	operandsLeft := program.ownOperands
	placeholder := "" // What xargs replaces with its input, if it is told to.

	for i := 0; i < len(args); i++ {
		arg := args[i]
		hasNext := i+1 < len(args)

		switch {
		case name == "env" && isEnvSplitOption(arg):
			l.markUnclear("env -S splits a command out of a string")
			return false

		case name == "flock" && (arg == "-c" || arg == "--command") && hasNext:
			l.readInNewShell(args[i+1])
			return true

		case name == "flock" && strings.HasPrefix(arg, "--command="):
			l.readInNewShell(strings.TrimPrefix(arg, "--command="))
			return true

		case strings.HasPrefix(arg, "-"):
			// The value is joined to its option, so that -C dir and -Cdir are read alike.
			option := arg
			if hasNext && program.takesNextWord(option) {
				i++
				option += args[i]
			}
			if given, ok := xargsPlaceholder(option); ok && name == "xargs" {
				placeholder = given
			}
			if dir, ok := envDirectory(option); ok && name == "env" {
				l.changeDir(dir)
			}

		case (name == "env" || name == "sudo") && strings.Contains(arg, "="):
			variable, _, _ := strings.Cut(arg, "=")
			l.setVariable(variable)

		case operandsLeft > 0:
			operandsLeft--

		default:
			l.addAsRunBy(name, args[:i], args[i:], placeholder, stdin)
			return true
		}
	}
	return false
}

// addAsRunBy records a command in the form in which the named wrapper, with its own arguments, runs it.
func (l *line) addAsRunBy(name string, own, words []string, placeholder, stdin string) {
	switch name {
	case "watch":
		// It joins the words and hands them to a shell.
		l.readInNewShell(strings.Join(words, " "))
	case "xargs":
		l.addXargsCommand(own, words, placeholder, stdin)
	default:
		l.addCommand(command{words: words}, stdin)
	}
}

func (l *line) addXargsCommand(options, words []string, placeholder, stdin string) {
	run := command{splitsAtNull: hasOption(options, "-0") || hasOption(options, "--null")}
	if takesWholeNames(words, placeholder) && !mayUse(options, "-a", "--arg-file", "-d", "--delimiter") {
		run.lister = l.piped
	}
	l.piped = nil

	if placeholder == "" {
		// It appends its input as further arguments.
		run.words = slices.Concat(words, []string{unknown})
		stdin = unknown
	} else {
		run.words = withUnknownFor(placeholder, words)
	}
	l.addCommand(run, stdin)
}

// isEnvSplitOption reports whether an argument of env is -S or --split-string, however it is spelt.
func isEnvSplitOption(arg string) bool {
	if isShortOptions(arg) {
		return strings.Contains(arg, "S")
	}
	return strings.HasPrefix(arg, "--s")
}

// envDirectory returns the folder that an option of env changes to. The option has its value joined to it.
func envDirectory(option string) (string, bool) {
	for _, prefix := range []string{"--chdir=", "--chdir", "-C"} {
		if dir, ok := strings.CutPrefix(option, prefix); ok {
			return dir, true
		}
	}
	return "", false
}

// xargsPlaceholder returns the placeholder that an option of xargs sets. The option has its value joined to it.
func xargsPlaceholder(option string) (string, bool) {
	markers := []string{"--replace=", "--replace"}
	if !strings.HasPrefix(option, "--") {
		// What follows a letter that takes a value is that value, as in -alist.
		first := strings.IndexAny(option, "IiadELnPs")
		if first < 0 || (option[first] != 'I' && option[first] != 'i') {
			return "", false
		}
		markers = []string{option[first : first+1]}
	}

	for _, marker := range markers {
		_, placeholder, found := strings.Cut(option, marker)
		if !found {
			continue
		}
		if placeholder == "" {
			return "{}", true
		}
		return placeholder, true
	}
	return "", false
}

// RunsAnything reports whether a program is a shell, or is made to run other commands.
func RunsAnything(program string) bool {
	_, wraps := wrappers[program]
	return wraps || slices.Contains(shells, program)
}
