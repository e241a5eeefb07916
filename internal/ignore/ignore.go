// Package ignore walks a folder as git sees it.
package ignore

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/bamboo/bamboo/internal/paths"
)

// Next is what a walk does after an entry.
type Next int

// The ways to go on.
const (
	Enter Next = iota // go on, into the entry if it is a folder
	Skip              // go on, past it
	Stop
)

// Visit is told of an entry and whether .gitignore rules leave it out. It is called again, with
// only a path and an error, for a folder that cannot be read.
type Visit func(path string, entry fs.DirEntry, ignored bool, err error) Next

// Walk visits what is below root in name order, apart from .git. Links are not followed, so a walk
// can neither loop nor leave its root.
func Walk(root string, visit Visit) { ignoresAbove(root).walk(root, visit) }

// Ignored reports whether a walk from root would leave out a file below it.
func Ignored(root, file string) bool {
	rules, steps := ignoresAbove(root), paths.Descend(root, file)
	for i, dir := range steps[:len(steps)-1] {
		if rules = rules.with(dir, filepath.Join(dir, ".gitignore")); rules.ignore(steps[i+1], steps[i+1] != file) {
			return true
		}
	}
	return false
}

func (rules ignores) walk(dir string, visit Visit) Next {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return visit(dir, nil, false, err)
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ".gitignore" && e.Type().IsRegular() }) {
		rules = rules.with(dir, filepath.Join(dir, ".gitignore"))
	}
	for _, entry := range entries {
		if entry.Name() == ".git" {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		next := visit(path, entry, rules.ignore(path, entry.IsDir()), nil)
		if next == Stop || next == Enter && entry.IsDir() && rules.walk(path, visit) == Stop {
			return Stop
		}
	}
	return Enter
}

// ignores is the gitignore rules in force in a folder, weakest first.
type ignores []ignoreRule

type ignoreRule struct {
	base     string // the folder of the rule's file, ending in a slash
	glob     string
	anchored bool // matched against the path from base, not just the name
	negated  bool
	dirOnly  bool
}

// ignoresAbove returns the rules that reach dir from git's settings and from the folders above it.
func ignoresAbove(dir string) ignores {
	root, inRepo := paths.RepoRoot(dir)
	if !inRepo {
		return nil
	}
	rules := ignores{}.with(root, filepath.Join(paths.XDG("XDG_CONFIG_HOME", ".config"), "git", "ignore")).
		with(root, filepath.Join(root, ".git", "info", "exclude"))
	above := paths.Descend(root, dir)
	for _, folder := range above[:len(above)-1] {
		rules = rules.with(folder, filepath.Join(folder, ".gitignore"))
	}
	return rules
}

// with adds the rules in a file, if it can be read.
func (rules ignores) with(base, file string) ignores {
	source, _ := paths.ReadText(file, 1e6)
	rules = slices.Clip(rules)
	for line := range strings.SplitSeq(source, "\n") {
		glob := strings.TrimRight(line, " ")
		if strings.HasSuffix(glob, `\`) && glob != line {
			glob += " "
		}
		if glob == "" || glob[0] == '#' {
			continue
		}
		r := ignoreRule{base: strings.TrimSuffix(filepath.ToSlash(base), "/") + "/"}
		glob, r.negated = strings.CutPrefix(glob, "!")
		glob, r.dirOnly = strings.CutSuffix(glob, "/")
		r.anchored = strings.Contains(glob, "/")
		if strings.HasSuffix(glob, "/**") {
			glob += "/*" // to git, what is inside a folder and not the folder itself
		}
		r.glob = noBraces.Replace(strings.TrimPrefix(glob, "/"))
		if doublestar.ValidatePattern(r.glob) {
			rules = append(rules, r)
		}
	}
	return rules
}

// noBraces escapes the alternatives that doublestar has and git does not.
var noBraces = strings.NewReplacer("{", `\{`, "}", `\}`)

func (rules ignores) ignore(file string, isDir bool) bool {
	file = filepath.ToSlash(file)
	for _, r := range slices.Backward(rules) {
		subject := path.Base(file)
		if r.anchored {
			subject = strings.TrimPrefix(file, r.base)
		}
		if (isDir || !r.dirOnly) && doublestar.MatchUnvalidated(r.glob, subject) {
			return !r.negated
		}
	}
	return false
}
