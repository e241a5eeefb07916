package policy

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/tools"
)

// This file knows the few commands that can change only the files which they name. Whatever is in doubt is not one.

// NamedFiles returns all the files that a command may change. It reports false if that may change any others, a whole
// folder, or anything of git's.
func NamedFiles(action *tools.Action) (files []string, areAll bool) {
	call := action.Command
	if call == nil || call.Language != "" || call.Background || call.Input != nil && call.Input().Text != "" {
		return nil, false
	}
	l := readLine(call.Line, call.Dir.Real)
	if !l.transparent() || l.lingers || l.leavesDir || l.wanders || l.evaluates {
		return nil, false
	}

	words := slices.Clone(l.writes)
	for _, c := range l.commands {
		named, isKnown := c.namedFiles()
		if !isKnown {
			return nil, false
		}
		words = append(words, named...)
	}
	for _, word := range words {
		if hasUnknown(word) || strings.ContainsAny(word, "*?[{~") {
			return nil, false
		}
		for _, path := range l.resolve(word) {
			entry := filepath.Join(paths.Real("", filepath.Dir(path.Named)), filepath.Base(path.Named))
			if !isPlainFile(path.Real) || !isPlainFile(entry) || strings.Contains(word, "..") {
				return nil, false
			}
			files = append(files, entry, path.Real) // A link may be replaced, or written through.
		}
	}
	slices.Sort(files)
	return slices.Compact(files), true
}

// isPlainFile is also true if nothing is at the path.
func isPlainFile(path string) bool {
	parts := strings.Split(filepath.ToSlash(path), "/")
	// These lead to files that the line has opened under other names.
	isAlias := strings.HasPrefix(path, "/proc/") || strings.HasPrefix(path, "/dev/") && path != os.DevNull
	if isAlias || slices.Contains(parts, ".git") {
		return false
	}
	info, err := os.Stat(path)
	return err != nil || !info.IsDir()
}

// namedFiles returns the words for the files that the command changes, and whether it is known to change no others.
func (c command) namedFiles() ([]string, bool) {
	if c.name() == "git" || !c.standard() {
		return nil, false // Even a git that only reads may run what the repository configures.
	}
	if c.harmless() {
		return nil, true
	}

	args := c.words[1:]
	hasOnlyOptions := func(known ...string) bool {
		return !slices.ContainsFunc(args, func(arg string) bool {
			return hasUnknown(arg) || isOption(arg) && !slices.Contains(known, arg)
		})
	}
	switch c.name() {
	case "mkdir":
		return nil, true
	case "touch", "tee", "rm":
		return operands(args), hasOnlyOptions("-a", "-f")
	case "cp", "mv":
		files := operands(args)
		// A link that is moved may lead elsewhere afterwards.
		return files, len(files) == 2 && hasOnlyOptions("-f") && !c.namesLink(files[0])
	case "sed":
		files := operands(args)
		if len(files) < 2 {
			return nil, false
		}
		return files[1:], hasOnlyOptions("-i", "-E", "-r") && sedOnlyEditsLines(files[0])
	default:
		return nil, false
	}
}

func (c command) namesLink(word string) bool {
	return slices.ContainsFunc(c.dirs, func(dir string) bool {
		_, err := os.Readlink(paths.Abs(dir, word))
		return err == nil
	})
}

// sedOnlyEditsLines reports whether a script is one substitution or deletion. Others can write files and run commands.
func sedOnlyEditsLines(script string) bool {
	forms := []string{"d"}
	for _, mark := range []string{"/", `\|`, "#"} {
		part := `(\\.|[^\\\n` + mark + `])*`
		forms = append(forms, "s"+mark+part+mark+part+mark+"[gI0-9]*")
	}
	const lines = `(([0-9]+|\$)(,([0-9]+|\$))?)?`
	return regexp.MustCompile("^" + lines + "(" + strings.Join(forms, "|") + ")$").MatchString(script)
}
