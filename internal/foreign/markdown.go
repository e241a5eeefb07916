package foreign

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
)

const (
	// codePattern comes first among the alternatives of the patterns below, so that it takes up whatever is in code.
	codePattern = "(?ms)" +
		"^[ \t]*```.*?^[ \t]*```" + // a block between backticks
		"|^[ \t]*~~~.*?^[ \t]*~~~" + // a block between tildes
		"|`[^`\n]*`" // a span

	commentPattern = codePattern + `|^[ \t]*<!--.*?-->[ \t]*\n?`
	importPattern  = codePattern + `|(?:^|[\s(])@((?:\\ |\S)+)`
)

// withoutComments drops the HTML comments that stand on lines of their own, outside code.
func withoutComments(content string) string {
	if !strings.Contains(content, "<!--") {
		return content
	}
	return regexp.MustCompile(commentPattern).ReplaceAllStringFunc(content, func(match string) string {
		isComment := strings.HasPrefix(strings.TrimSpace(match), "<!--")
		if isComment {
			return ""
		}
		return match
	})
}

// imports returns the word after each @ that is outside code and does not continue a word.
func imports(content string) []string {
	if !strings.Contains(content, "@") {
		return nil
	}

	var names []string
	for _, match := range regexp.MustCompile(importPattern).FindAllStringSubmatch(content, -1) {
		if name := match[1]; name != "" {
			names = append(names, strings.ReplaceAll(name, `\ `, " "))
		}
	}
	return names
}

// findImport returns the file that an import names, with or without any punctuation that follows it. An @ may as
// well start a package's or a person's name, so it is no fault if there is none.
func findImport(dir, name string) (string, bool) {
	withoutPunctuation := strings.TrimRight(name, ".,;:!?)")
	return firstFile(paths.Abs(dir, name), paths.Abs(dir, withoutPunctuation))
}

// importsFromOutside reports whether a file imports anything from outside its own folder.
func importsFromOutside(path string) bool {
	content, err := paths.ReadText(path, maxFileSize)
	if err != nil {
		return false
	}
	return slices.ContainsFunc(imports(content), func(name string) bool {
		return !filepath.IsLocal(name) || strings.HasPrefix(name, "~/")
	})
}
