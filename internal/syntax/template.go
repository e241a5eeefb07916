package syntax

import (
	"regexp"
	"slices"
	"sync"
)

// templateLogic matches what makes a file's structure depend on a template engine: a line that starts with an
// action, a statement anywhere, or an action that goes on in the next line.
var templateLogic = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^[ \t]*(\{\{[^"\n]|\{#|#(if|foreach|set) ?\()` +
		`|\{%.*%\}|<%[^=]|%\{ ?~? ?(if|for) |\{\{-|\{\{ *(if|range|with|#)\W|\{\{ *[\w.$(][^}\n]*$|\| *n?indent `)
})

// placeholder matches what a template engine or a build replaces with one value.
var placeholder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$?\{\{\{?[^"\n].*?\}\}|\$\{.*?\}|<%=.*?%>|@[\w.-]+@|%[\w.()]+%|\$[A-Z_]+\b`)
})

// isTemplate reports whether a JSON or YAML file can be judged only once it has been rendered. What looks like
// logic is only text, as in a string or a block of script, if the file parsed with just the same before.
func isTemplate(before, after string, parsedBefore bool) bool {
	logic := templateLogic().FindAllString(after, -1)
	if len(logic) == 0 {
		return false
	}
	return !parsedBefore || !slices.Equal(logic, templateLogic().FindAllString(before, -1))
}

// fillPlaceholders puts a value that is valid in both JSON and YAML in place of each placeholder.
// The lines stay where they are.
func fillPlaceholders(source string) string {
	return placeholder().ReplaceAllLiteralString(source, "1")
}
