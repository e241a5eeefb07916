package policy

import (
	"path"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/shellword"
	"github.com/bamboo/bamboo/internal/text"
)

// command is one simple command. It has at least one word.
type command struct {
	words []string
	// wrapper is true if all it does is run other commands of the line.
	wrapper bool
	// remote is what it runs on another machine or in a container, if it is a program that can.
	remote *line
	// dirs are the folders in which it may run. One of them is [unknown] if there may be others.
	dirs []string
	// mayRepeat is true in a loop, a function or a trap.
	mayRepeat bool
	// isPiped is true if it is in a later part of a pipeline.
	isPiped bool

	// inferred is true for a reading of another command, with variables and globs filled in. That other
	// command is superseded.
	inferred   bool
	superseded bool

	// lister, if set, is the command that lists the files for which the unknown words stand. It is a find that
	// runs this command, or else it feeds the xargs that does.
	lister       *command
	runByFind    bool
	splitsAtNull bool
}

// name returns the name of the program, without its folder.
func (c command) name() string {
	return path.Base(c.words[0])
}

// standard reports whether the program is the system's own, and not a file of the same name.
func (c command) standard() bool {
	program := c.words[0]
	if !strings.Contains(program, "/") {
		return true
	}
	dir := path.Dir(program)
	return dir == "/bin" || dir == "/usr/bin"
}

// String shows the command in a message.
func (c command) String() string {
	const maxShown = 200
	shown := strings.ReplaceAll(strings.Join(c.words, " "), unknown, "$…")
	return text.Clip(shown, maxShown)
}

// gitValuedOptions are git's own options that take the next word as their value.
var gitValuedOptions = []string{"-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env"}

// arguments returns the words after the program. For git, they start at the subcommand.
func (c command) arguments() []string {
	args := c.words[1:]
	if c.name() != "git" {
		return args
	}
	for len(args) > 1 && isOption(args[0]) {
		if slices.Contains(gitValuedOptions, args[0]) {
			args = args[2:]
		} else {
			args = args[1:]
		}
	}
	return args
}

// files returns the arguments, and parts of arguments, that may name files.
func (c command) files() []string {
	name := c.name()
	if c.wrapper || name == "echo" || name == "printf" {
		return nil
	}

	args := c.words[1:]
	switch name {
	case "grep", "egrep", "fgrep", "rg":
		args = withoutSearchPattern(args)
	}

	// Programs such as curl read the file that follows an @.
	var files []string
	for _, arg := range args {
		_, value, hasValue := strings.Cut(arg, "=")
		switch {
		case strings.HasPrefix(arg, "--exclude="):
			// It names what is left out.
		case hasValue && isOption(arg):
			files = append(files, strings.TrimPrefix(value, "@"))
		case hasValue:
			files = append(files, arg, strings.TrimPrefix(value, "@"))
		case isOption(arg):
			// An option with no value names no file.
		case name == "git" && strings.Contains(arg, ":"):
			_, file, _ := strings.Cut(arg, ":") // As in HEAD:path.
			files = append(files, file)
		default:
			files = append(files, strings.TrimPrefix(arg, "@"))
		}
	}
	return files
}

// withoutSearchPattern removes the pattern from the arguments of grep or its like. That is the first
// operand, unless an option gives the pattern or does without one.
func withoutSearchPattern(args []string) []string {
	first := slices.IndexFunc(args, func(arg string) bool { return !isOption(arg) })
	if first < 0 || mayUse(args, "-e", "-f", "--regexp", "--file", "--files") {
		return args
	}
	return slices.Concat(args[:first], args[first+1:])
}

// maxGrantWords is the length of the longest command that a suggested rule spells out.
const maxGrantWords = 12

// grant returns the narrowest allow rule that covers the command.
func (c command) grant(tool string) string {
	if c.words[0] == unknown {
		return tool
	}
	return ruleText(tool, c.pattern())
}

// pattern returns the narrowest pattern that the command fits. Its program must be known.
func (c command) pattern() string {
	// A * takes the place of the words from the first that a pattern cannot spell. The program is
	// always named.
	words := c.words
	firstUnspellable := slices.IndexFunc(words, func(word string) bool {
		return word == unknown || strings.ContainsAny(word, "\n*")
	})
	if firstUnspellable >= 0 || len(words) > maxGrantWords {
		kept := max(firstUnspellable, 1)
		words = slices.Concat(words[:kept], []string{"*"})
	}

	pattern := slices.Clone(words)
	for i, word := range pattern {
		if word != "*" {
			pattern[i] = shellword.Quote(word)
		}
	}
	return strings.Join(pattern, " ")
}

// listedIn matches the command against patterns, of which a single word is a program with any arguments.
func (c command) listedIn(patterns []string) bool {
	for _, pattern := range patterns {
		words := commandPattern(pattern)
		if len(words) == 1 {
			words = append(words, "*")
		}
		if len(words) > 0 && fits(words, c.words) {
			return true
		}
	}
	return false
}
