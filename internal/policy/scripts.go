package policy

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
)

var scriptExtensions = strings.Fields(".sh .bash .zsh .py .js .mjs .cjs .ts .rb .pl .php .lua .go .awk .jq")

// Scripts returns the files named in a command line that it may run: those that are executable, are
// named like scripts, or are given to a shell. It errs towards too many, and looks at the bare text
// too, so as to find the script in "$(git rev-parse --show-toplevel)"/guard.sh.
func Scripts(source, dir string) (files []string) {
	l := readLine(source, dir)
	words := regexp.MustCompile(`[\w@+.~/-]+`).FindAllString(source, -1)
	var fed []string
	for _, c := range l.commands {
		words = append(words, c.words...)
		if name := c.name(); slices.Contains(shells, name) || slices.Contains([]string{"source", ".", "node"}, name) || strings.HasPrefix(name, "python") {
			given := operands(c.words[1:])
			fed = slices.Concat(fed, l.reads, given[:min(len(given), 1)])
		}
	}
	for _, word := range words {
		if strings.Contains(word, unknown) {
			continue
		}
		for _, p := range append(l.resolve(word), l.resolve(strings.TrimLeft(word, "/"))...) {
			info, err := os.Stat(p.Real)
			if err != nil || !info.Mode().IsRegular() || slices.Contains(files, p.Named) || isSystemProgram(p.Named) {
				continue
			}
			if info.Mode()&0o111 != 0 || slices.Contains(scriptExtensions, path.Ext(word)) || slices.Contains(fed, word) {
				files = append(files, p.Named)
			}
		}
	}
	return files
}

func isSystemProgram(file string) bool {
	return slices.ContainsFunc([]string{"/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin"}, func(dir string) bool { return paths.Within(dir, file) })
}
