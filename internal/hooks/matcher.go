package hooks

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// matcher reports whether a hook is for the tool, or other subject, of this name.
type matcher func(name string) bool

func matchAll(string) bool {
	return true
}

// compileMatcher reads a list of names, or else a regular expression. Empty or * matches everything.
func compileMatcher(source string) (matcher, error) {
	if source == "" || source == "*" {
		return matchAll, nil
	}

	isList := regexp.MustCompile(`^[\w ,|-]*$`).MatchString(source)
	if isList {
		names := strings.FieldsFunc(source, func(r rune) bool { return strings.ContainsRune(" ,|", r) })
		return func(name string) bool { return slices.Contains(names, name) }, nil
	}

	expression, err := regexp.Compile(source)
	if err != nil {
		return nil, fmt.Errorf("the matcher is neither a list of tools nor a regular expression: %w", err)
	}
	return expression.MatchString, nil
}
