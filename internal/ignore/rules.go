package ignore

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/bamboo/bamboo/internal/paths"
)

const gitignoreName = ".gitignore"

// maxFileSize is the size in bytes of the largest file of rules that is read.
const maxFileSize = 1e6

// ruleList is the rules in force in a folder, weakest first.
type ruleList []rule

// rule is one line of a .gitignore file.
type rule struct {
	// base is the folder that the rule's paths start from. It ends in a slash.
	base string
	glob string
	// anchored is true if the glob is matched against the path from base, and not just the name.
	anchored bool
	// negated is true if the rule brings back what an earlier one left out.
	negated bool
	dirOnly bool
	// ignoresCase is true if base and glob are in lower case, as a path must then be.
	ignoresCase bool
}

// withFile returns the list with the rules in a file added, if it can be read. Their paths start at dir.
func (rules ruleList) withFile(dir, file string, ignoreCase bool) ruleList {
	source, err := paths.ReadText(file, maxFileSize)
	if err != nil {
		return rules
	}
	base := strings.TrimSuffix(filepath.ToSlash(dir), "/") + "/"
	if ignoreCase {
		base = strings.ToLower(base)
		source = strings.ToLower(source)
	}

	rules = slices.Clip(rules) // Other folders share the list, so it must not be added to in place.
	for line := range strings.SplitSeq(source, "\n") {
		if r, ok := parseRule(base, line); ok {
			r.ignoresCase = ignoreCase
			rules = append(rules, r)
		}
	}
	return rules
}

// ignores reports whether a file is left out. The last rule that matches decides.
func (rules ruleList) ignores(file string, isDir bool) bool {
	file = filepath.ToSlash(file)
	for _, r := range slices.Backward(rules) {
		if r.matches(file, isDir) {
			return !r.negated
		}
	}
	return false
}

// toDoublestar turns off the {a,b} alternatives that doublestar has and git does not, and spells out the named
// classes that git has and doublestar does not.
var toDoublestar = strings.NewReplacer(
	"{", `\{`,
	"}", `\}`,
	"[:alnum:]", "0-9A-Za-z",
	"[:alpha:]", "A-Za-z",
	"[:blank:]", " \t",
	"[:cntrl:]", "\x01-\x1f\x7f",
	"[:digit:]", "0-9",
	"[:graph:]", `\!-~`,
	"[:lower:]", "a-z",
	"[:print:]", " -~",
	"[:punct:]", ":-@\\!-.[-`\\{-~",
	"[:space:]", " \t-\r",
	"[:upper:]", "A-Z",
	"[:xdigit:]", "0-9A-Fa-f",
)

// parseRule reads one line. It returns false for a blank line, a comment or an invalid pattern.
func parseRule(base, line string) (rule, bool) {
	pattern := trimTrailingSpaces(line)
	if pattern == "" || strings.HasPrefix(pattern, "#") {
		return rule{}, false
	}

	pattern, negated := strings.CutPrefix(pattern, "!")
	pattern, dirOnly := strings.CutSuffix(pattern, "/")
	if strings.HasSuffix(pattern, "/**") {
		pattern += "/*" // To git, this is what is inside a folder, and not the folder itself.
	}

	r := rule{
		base:     base,
		glob:     toDoublestar.Replace(strings.TrimPrefix(pattern, "/")),
		anchored: strings.Contains(pattern, "/"),
		negated:  negated,
		dirOnly:  dirOnly,
	}
	return r, doublestar.ValidatePattern(r.glob)
}

// trimTrailingSpaces removes the spaces at the end of a line, except one that follows a backslash.
func trimTrailingSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	if trimmed != line && strings.HasSuffix(trimmed, `\`) {
		return trimmed + " "
	}
	return trimmed
}

// matches reports whether the rule is about a file, whose path has forward slashes.
func (r rule) matches(file string, isDir bool) bool {
	if r.dirOnly && !isDir {
		return false
	}
	if r.ignoresCase {
		file = strings.ToLower(file)
	}
	if r.anchored {
		return doublestar.MatchUnvalidated(r.glob, strings.TrimPrefix(file, r.base))
	}
	return doublestar.MatchUnvalidated(r.glob, path.Base(file))
}
