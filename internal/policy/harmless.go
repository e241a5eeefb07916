package policy

import (
	"regexp"
	"slices"
	"strings"
)

// readers are the programs that change nothing, whatever their options.
var readers = []string{
	":", "[", "basename", "cat", "cd", "cksum", "cmp", "column", "comm", "cut", "df", "diff", "dirname", "du",
	"echo", "egrep", "exit", "false", "fgrep", "fold", "free", "grep", "head", "id", "jq", "ls", "md5sum", "nl",
	"nproc", "od", "paste", "printenv", "ps", "pwd", "readlink", "realpath", "rev", "seq", "sha1sum", "sha256sum",
	"sleep", "stat", "strings", "tac", "tail", "test", "tr", "true", "type", "uname", "uptime", "wc", "which",
	"whoami",
}

// writingOptions has the programs that change nothing unless they are given one of these options.
// A single letter counts in any cluster, and a long option by any abbreviation.
var writingOptions = map[string][]string{
	"date":   {"-s", "--set"},
	"file":   {"-C", "--compile"},
	"find":   {"-delete", "-fls", "-fprint", "-fprint0", "-fprintf"},
	"printf": {"-v"},
	"rg":     {"--pre", "--hostname-bin"},
	"sort":   {"-o", "--output", "--compress-program"},
	"tree":   {"-o", "-R"},
}

// harmless reports whether the command is known to change nothing.
func (c command) harmless() bool {
	if !c.standard() {
		return false
	}

	name := c.name()
	args := c.words[1:]
	if slices.Contains(readers, name) {
		return true
	}
	if options, ok := writingOptions[name]; ok {
		return !mayUse(args, options...)
	}

	switch name {
	case "git":
		return gitOnlyReads(args)
	case "sed":
		return sedOnlyPrintsLines(args)
	case "awk":
		return awkOnlyPrintsFields(args)
	case "read":
		return onlyNamesVariables(args)
	case "uniq":
		return onlyAmong(args, "-c", "-d", "-u", "-i") // A second operand would be its output.
	case "command":
		return onlyLooksUp(args)
	default:
		return c.wrapper
	}
}

func gitOnlyReads(args []string) bool {
	for len(args) > 2 && args[0] == "-C" {
		args = args[2:]
	}
	if len(args) > 1 && args[0] == "--no-pager" {
		args = args[1:]
	}
	if len(args) == 0 {
		return false
	}

	rest := args[1:]
	switch args[0] {
	case "blame", "cat-file", "check-ignore", "describe", "diff", "grep", "log", "ls-files", "ls-tree",
		"merge-base", "rev-list", "rev-parse", "shortlog", "show", "show-ref", "status", "version":
		return !mayUse(rest, "--output", "--ext-diff", "-O", "--open-files-in-pager")
	case "branch", "remote", "tag":
		return onlyAmong(rest, "-a", "-r", "-v", "-vv", "--all", "--list", "--show-current")
	default:
		return false
	}
}

// sedOnlyPrintsLines reports whether args have the form `-n 1,5p FILE...`. Other scripts can write
// files and run commands.
func sedOnlyPrintsLines(args []string) bool {
	if len(args) < 2 || args[0] != "-n" {
		return false
	}
	for _, file := range args[2:] {
		if file == unknown || isOption(file) {
			return false
		}
	}
	return regexp.MustCompile(`^[0-9]+(,([0-9]+|\$))?p$`).MatchString(args[1])
}

// awkOnlyPrintsFields reports whether args have the form `-F: 'NR > 1 {print $1, $NF}' FILE...`. Other programs can
// write files and run commands.
func awkOnlyPrintsFields(args []string) bool {
	if len(args) > 0 && len(args[0]) > len("-F") && strings.HasPrefix(args[0], "-F") {
		args = args[1:]
	}
	if len(args) == 0 || slices.Contains(args, unknown) || slices.ContainsFunc(args, isOption) {
		return false
	}
	const (
		term      = `(\$?([0-9]+|NF|NR)|"[\w .:-]*")`
		condition = `(` + term + ` *(==|!=|<|<=|>|>=) *` + term + ` *)?`
		action    = `(\{ *print *` + term + `( *, *` + term + `)* *\})?`
	)
	return regexp.MustCompile(`^` + condition + action + `$`).MatchString(args[0])
}

// onlyNamesVariables reports whether the arguments of read are plain names. Bash would evaluate an index in one.
func onlyNamesVariables(args []string) bool {
	isPlain := regexp.MustCompile(`^(-r|\w+)$`)
	return !slices.ContainsFunc(args, func(arg string) bool { return !isPlain.MatchString(arg) })
}

// onlyLooksUp reports whether args make the builtin `command` describe a name instead of running it.
func onlyLooksUp(args []string) bool {
	return len(args) > 0 && strings.EqualFold(args[0], "-v")
}

// readsOnlyNames reports whether the command never shows what is in the files that it is given.
func (c command) readsOnlyNames() bool {
	if len(c.words) < 2 || !c.harmless() {
		return false
	}
	switch c.name() {
	case "ls", "test", "[", "stat", "du", "find", "realpath":
		return !slices.ContainsFunc(c.words, isFindExec)
	case "git":
		subcommand := c.words[1]
		return subcommand == "check-ignore" || subcommand == "status" || subcommand == "ls-files"
	default:
		return false
	}
}
