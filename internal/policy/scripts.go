package policy

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
)

var scriptExtensions = []string{
	".sh", ".bash", ".zsh", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".php", ".lua", ".go", ".awk", ".jq",
}

var systemProgramDirs = []string{"/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin"}

// Scripts returns the files named in a command line that it may run: those that are executable, are
// named like scripts, or are given to an interpreter. It errs towards too many.
func Scripts(source, dir string) []string {
	l := readLine(source, dir)
	interpreted := l.interpretedFiles()

	var scripts []string
	for _, word := range possibleFileNames(source, l) {
		usedAsScript := slices.Contains(scriptExtensions, path.Ext(word)) || slices.Contains(interpreted, word)
		// A leading slash may follow an expansion that names the folder.
		candidates := slices.Concat(l.resolve(word), l.resolve(strings.TrimLeft(word, "/")))

		for _, file := range candidates {
			if slices.Contains(scripts, file.Named) || paths.WithinAny(systemProgramDirs, file.Named) {
				continue
			}
			info, err := os.Stat(file.Real)
			if err != nil || !info.Mode().IsRegular() {
				continue
			}
			executable := info.Mode()&0o111 != 0
			if executable || usedAsScript {
				scripts = append(scripts, file.Named)
			}
		}
	}
	return scripts
}

// possibleFileNames returns the known words of the line's commands. It looks at the bare text too, so
// as to find the script in "$(git rev-parse --show-toplevel)"/guard.sh.
func possibleFileNames(source string, l *line) []string {
	words := regexp.MustCompile(`[\w@+.~/-]+`).FindAllString(source, -1)
	for _, c := range l.commands {
		words = append(words, c.words...)
	}
	return slices.DeleteFunc(words, hasUnknown)
}

// interpretedFiles returns the words that may name an interpreter's program: its first operand, and
// any file that the line reads as standard input.
func (l *line) interpretedFiles() []string {
	var files []string
	for _, c := range l.commands {
		if !isInterpreter(c.name()) {
			continue
		}
		files = append(files, l.reads...)
		if given := operands(c.words[1:]); len(given) > 0 {
			files = append(files, given[0])
		}
	}
	return files
}

func isInterpreter(name string) bool {
	switch name {
	case "source", ".", "node":
		return true
	default:
		return slices.Contains(shells, name) || strings.HasPrefix(name, "python")
	}
}
