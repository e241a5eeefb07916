package policy

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/bamboo/bamboo/internal/paths"
)

// unknown stands for a word whose value is not known until the line runs.
const unknown = "\x00"

func hasUnknown(s string) bool {
	return strings.Contains(s, unknown)
}

// expand returns the fields that the shell would make of a word, braces and globs included. The last
// of them is [unknown] if the word cannot be expanded in full.
func (l *line) expand(word *syntax.Word) []string {
	if !isStatic(word.Parts) {
		// The folder in "private/$name" is known even though the file is not, and rules can match it.
		if dir, _ := path.Split(literalStart(word.Parts)); dir != "" {
			l.mentions = append(l.mentions, dir+"…")
		}
		return []string{unknown}
	}

	config := &expand.Config{
		Env:      expand.ListEnviron("HOME="+paths.Home(), "PWD="+l.dirs[len(l.dirs)-1]),
		ReadDir2: l.listDir,
	}
	return l.fields(config, word)
}

// fields expands a word that needs nothing but what the config has.
func (l *line) fields(config *expand.Config, word *syntax.Word) []string {
	if countBraces(word) > maxBraces {
		return []string{unknown}
	}
	listingsBefore := l.listings

	var fields []string
	for field, err := range expand.FieldsSeq(config, word) {
		listingRefused := l.listings > listingsBefore && l.listings > maxListings
		if len(fields) > 0 {
			l.extraFields++
		}
		tooMany := len(fields) == maxFields || (len(fields) > 0 && l.extraFields > maxLineFields)
		if err != nil || listingRefused || tooMany {
			return append(fields, unknown)
		}
		fields = append(fields, field)
	}
	return fields
}

// countBraces counts the unquoted braces that a word opens.
func countBraces(word *syntax.Word) int {
	count := 0
	for _, part := range word.Parts {
		if literal, isLiteral := part.(*syntax.Lit); isLiteral {
			count += strings.Count(literal.Value, "{")
		}
	}
	return count
}

// listDir lists a folder for a glob, unless the line has used up its listings.
func (l *line) listDir(dir string) ([]fs.DirEntry, error) {
	l.listings++
	if l.listings > maxListings {
		return nil, errors.ErrUnsupported
	}
	return os.ReadDir(dir)
}

// literalStart returns the text of a word up to its first expansion.
func literalStart(parts []syntax.WordPart) string {
	if len(parts) == 0 {
		return ""
	}
	switch part := parts[0].(type) {
	case *syntax.Lit:
		return part.Value
	case *syntax.DblQuoted:
		return literalStart(part.Parts)
	default:
		return ""
	}
}

// isStatic reports whether the value of a word can be known without running anything.
func isStatic(parts []syntax.WordPart) bool {
	for _, part := range parts {
		if !isStaticPart(part) {
			return false
		}
	}
	return true
}

func isStaticPart(part syntax.WordPart) bool {
	switch part := part.(type) {
	case *syntax.Lit, *syntax.SglQuoted:
		return true
	case *syntax.DblQuoted:
		return isStatic(part.Parts)
	case *syntax.ParamExp:
		return isHomeOrWorkingDir(part)
	default:
		return false
	}
}

// isHomeOrWorkingDir compares the printed form, which rules out every modifier at once.
func isHomeOrWorkingDir(param *syntax.ParamExp) bool {
	var printed strings.Builder
	if err := syntax.NewPrinter().Print(&printed, param); err != nil {
		return false
	}
	switch printed.String() {
	case "$HOME", "${HOME}", "$PWD", "${PWD}":
		return true
	default:
		return false
	}
}
