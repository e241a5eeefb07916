package policy

import (
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
)

// wrapper describes a program whose arguments end in another command.
type wrapper struct {
	// valued lists the options that take the next word as their value.
	valued string
	// skip is the number of operands before the command.
	skip int
	// acts is true if it does something that needs judging besides running the command.
	acts bool
}

var wrappers = map[string]wrapper{
	"builtin": {}, "busybox": {}, "command": {}, "nohup": {}, "setsid": {}, "unbuffer": {},
	"chrt":    {skip: 1},
	"chroot":  {valued: "--userspec --groups", skip: 1, acts: true},
	"doas":    {valued: "-u -C", acts: true},
	"env":     {valued: "-u --unset -C --chdir -a --argv0"},
	"exec":    {valued: "-a"},
	"flock":   {valued: "-w --timeout --wait -E --conflict-exit-code", skip: 1, acts: true},
	"ionice":  {valued: "-c -n --class --classdata"},
	"nice":    {valued: "-n --adjustment"},
	"stdbuf":  {valued: "-i -o -e --input --output --error"},
	"strace":  {valued: "-o -e -p -s -u -E -P", acts: true},
	"sudo":    {valued: "-u -g -C -D -h -p -R -r -T -t -U --user --group --chdir --host --prompt", acts: true},
	"taskset": {skip: 1},
	"time":    {valued: "-f -o --format --output", acts: true},
	"timeout": {valued: "-k -s --kill-after --signal", skip: 1},
	"unshare": {valued: "-S -G -R -w", acts: true},
	"watch":   {valued: "-n --interval"},
	"xargs":   {valued: "-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars"},
}

var shells = strings.Fields("sh bash dash zsh ksh ash")

// command records a simple command and whatever it runs in turn. Input is its here-document.
func (l *line) command(words []string, input string) {
	c, args := command{words: words}, words[1:]
	at := len(l.commands)
	l.commands = append(l.commands, c)
	if l.depth++; l.depth > 2*maxNesting {
		l.doubt("its commands are nested too deeply")
		words = nil
	}
	defer func() { l.depth-- }()
	l.evaluates = l.evaluates || slices.Contains([]string{"test", "[", "read", "unset", "printf", "wait"}, c.name()) && (c.name() != "printf" || slices.Contains(args, "-v"))
	w, wraps := wrappers[c.name()]
	switch name := c.name(); {
	case words == nil:
	case strings.Contains(words[0], unknown) || name != "[" && strings.ContainsAny(words[0], "*?["):
		l.doubt("the name of a command is not known in advance")
	case name == "command" && len(args) > 0 && strings.EqualFold(args[0], "-v"):
	case wraps:
		c.wrapper = l.unwrap(name, w, args, input) && !w.acts
	case slices.Contains(shells, name) || name == "su":
		c.wrapper = l.shell(args, input) && name != "su"
	case name == "eval":
		l.script(strings.Join(args, " "))
		c.wrapper = true
	case name == "trap" && len(operands(args)) > 1:
		l.script(operands(args)[0])
	case name == "find":
		l.find(args)
	case name == "cd" || name == "pushd":
		l.changeDir(append(operands(args), "~")[0])
	case (name == "source" || name == ".") && (len(args) == 0 || isStream(args[0])),
		name == "alias", name == "enable", name == "parallel", name == "hash" && slices.Contains(args, "-p"):
		l.doubt(name + " runs commands that are not in the line")
	case name == "read" || name == "printf" && slices.Contains(args, "-v"):
		for _, variable := range operands(args) {
			l.assign(variable)
		}
	}
	l.commands[at].wrapper = c.wrapper && c.standard()
}

// unwrap records the command in a wrapper's arguments, and reports whether there was one.
func (l *line) unwrap(name string, w wrapper, args []string, input string) bool {
	valued, placeholder := strings.Fields(w.valued), ""
	for len(args) > 0 {
		arg := args[0]
		variable, _, assigns := strings.Cut(arg, "=")
		isOption := strings.HasPrefix(arg, "-")
		switch {
		case isOption && (name == "env" && (strings.HasPrefix(arg, "--s") || arg[1:] != "" && arg[1] != '-' && strings.Contains(arg, "S"))):
			l.doubt("env -S splits a command out of a string")
			return false
		case name == "flock" && (arg == "-c" || arg == "--command") && len(args) > 1:
			l.script(args[1])
			return true
		case isOption:
			// In a cluster such as -0n, the last letter may want a value.
			if len(args) > 1 && (slices.Contains(valued, arg) || takesValue(valued, arg)) {
				arg, args = arg+args[1], args[1:]
			}
			if name == "xargs" {
				placeholder = xargsPlaceholder(arg, placeholder)
			}
			if dir, ok := strings.CutPrefix(strings.Replace(strings.Replace(arg, "--chdir=", "-C", 1), "--chdir", "-C", 1), "-C"); ok && name == "env" {
				l.changeDir(dir)
			}
		case assigns && (name == "env" || name == "sudo"):
			l.assign(variable)
		case w.skip > 0:
			w.skip--
		case name == "watch":
			l.script(strings.Join(args, " "))
			return true
		case name == "xargs" && placeholder == "":
			l.command(append(slices.Clone(args), unknown), unknown)
			return true
		default:
			l.command(fillIn(args, placeholder), input)
			return true
		}
		args = args[1:]
	}
	return false
}

// takesValue reports whether a cluster of short options ends in the first one that has a value.
func takesValue(valued []string, cluster string) bool {
	i := strings.IndexFunc(cluster[1:], func(r rune) bool { return slices.Contains(valued, "-"+string(r)) })
	return !strings.HasPrefix(cluster, "--") && i >= 0 && i == len(cluster)-2
}

func xargsPlaceholder(option, earlier string) string {
	for _, mark := range []string{"--replace=", "--replace", "I", "i"} {
		if _, value, ok := strings.Cut(option, mark); ok && (len(mark) > 1 || !strings.HasPrefix(option, "--")) {
			if value == "" {
				return "{}"
			}
			return value
		}
	}
	return earlier
}

// fillIn makes unknown each word in which a wrapper replaces the placeholder.
func fillIn(words []string, placeholder string) []string {
	words = slices.Clone(words)
	for i, word := range words {
		if placeholder != "" && strings.Contains(word, placeholder) {
			words[i] = unknown
		}
	}
	return words
}

// shell records what a shell is told to run, and reports whether that is all in the line. A script
// file is a program like any other, which only the sandbox restrains.
func (l *line) shell(args []string, input string) bool {
	inline, fromInput := false, false
	for len(args) > 0 && (strings.HasPrefix(args[0], "-") || strings.HasPrefix(args[0], "+")) {
		option := args[0]
		args = args[1:]
		switch {
		case option == "--version" || option == "--help":
			return false
		case option == "--rcfile" || option == "--init-file":
			l.doubt("a shell is given a start-up file")
		case strings.HasPrefix(option, "--"):
			inline = inline || option == "--command"
		default:
			inline, fromInput = inline || strings.Contains(option, "c"), fromInput || strings.Contains(option, "s")
			args = args[min(len(args), strings.Count(strings.ToLower(option), "o")):]
		}
	}
	switch {
	case inline && len(args) > 0:
		l.script(args[0])
	case len(args) == 0 || fromInput:
		l.script(input)
	case isStream(args[0]):
		l.script(unknown)
	default:
		return false
	}
	return true
}

func isStream(file string) bool {
	return file == unknown || strings.HasPrefix(file, "/dev/") || strings.HasPrefix(file, "/proc/")
}

func (l *line) find(args []string) {
	for i := 0; i < len(args); i++ {
		if !runsAnother(args[i]) {
			continue
		}
		start := i + 1
		for i < len(args) && args[i] != ";" && (args[i] != "+" || args[i-1] != "{}") {
			i++
		}
		if i > start {
			l.command(fillIn(args[start:i], "{}"), unknown)
		}
	}
}

// changeDir adds a folder to those that relative paths may start from. The earlier ones stay,
// since the change may fail or be in a subshell.
func (l *line) changeDir(to string) {
	if to == unknown {
		return
	}
	for _, from := range slices.Clone(l.dirs) {
		dir := paths.Real(from, to)
		l.dirs = append(slices.DeleteFunc(l.dirs, func(d string) bool { return d == dir }), dir)
	}
	if len(l.dirs) > maxDirs {
		l.dirs = slices.Delete(l.dirs, 1, len(l.dirs)-maxDirs+1)
	}
}

// operands returns the arguments that are not options.
func operands(args []string) []string {
	if end := slices.Index(args, "--"); end >= 0 {
		return append(operands(args[:end]), args[end+1:]...)
	}
	return slices.DeleteFunc(slices.Clone(args), isOption)
}

func isOption(arg string) bool { return len(arg) > 1 && arg[0] == '-' }
