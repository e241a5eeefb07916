// Package template fills in the prompts and shell lines of flows and batches. The syntax is that of Go's
// text/template, and the data is decoded JSON, in which every value prints as text or as JSON.
package template

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"text/template/parse"

	"github.com/bamboo/bamboo/internal/shellword"
	"github.com/bamboo/bamboo/internal/text"
)

// maxShellValue is just under Linux's limit for one environment variable.
const maxShellValue = 128_000

// actionPattern matches one action, with its braces.
const actionPattern = `(?s)\{\{.*?\}\}`

// Template is a parsed template. It may be filled in by several goroutines at once.
type Template struct {
	root       *parse.ListNode
	references []Reference
	// readsAll is true if it takes its data as a whole, as {{json .}} does.
	readsAll bool
	// plain has the actions that print one reference and do nothing else.
	plain map[*parse.ActionNode]Reference
}

// Parse reads a template, and refuses one that uses anything which cannot be evaluated.
func Parse(source string) (*Template, error) {
	tree := parse.New("")
	tree.Mode = parse.SkipFuncCheck
	defined := map[string]*parse.Tree{}
	if _, err := tree.Parse(replaceDashesInIDs(source), "", "", defined); err != nil {
		position := regexp.MustCompile(`^template: [\d:]*: `)
		return nil, errors.New(position.ReplaceAllString(err.Error(), ""))
	}
	if len(defined) > 1 {
		return nil, errors.New("a template cannot define others")
	}

	t := &Template{root: tree.Root, plain: map[*parse.ActionNode]Reference{}}
	if err := t.inspect(t.root, true); err != nil {
		return nil, err
	}
	return t, nil
}

// ParseExpression is like [Parse], but the braces of a single action may be left off.
func ParseExpression(source string) (*Template, error) {
	if !strings.Contains(source, "{{") {
		source = "{{" + source + "}}"
	}
	return Parse(source)
}

// Identifier returns the name under which a template looks for a step or an input. A name in a template cannot
// hold a dash, and ids often do.
func Identifier(id string) string {
	return strings.ReplaceAll(id, "-", "_")
}

// replaceDashesInIDs turns .steps.a-b into .steps.a_b, inside actions only.
func replaceDashesInIDs(source string) string {
	dashedID := regexp.MustCompile(`\.(steps|inputs)\.\w+(-\w+)+`)
	return regexp.MustCompile(actionPattern).ReplaceAllStringFunc(source, func(action string) string {
		return dashedID.ReplaceAllStringFunc(action, Identifier)
	})
}

// Text fills the template in.
func (t *Template) Text(data Values) (string, error) {
	return evaluate(t.root, data, func(_ *parse.ActionNode, value any) (string, error) {
		return asText(value), nil
	})
}

// IsTrue fills the template in as a condition. It is false if it comes to nothing, false, no, zero, or an empty
// list or object.
func (t *Template) IsTrue(data Values) (bool, error) {
	result, err := t.Text(data)
	if err != nil {
		return false, err
	}
	switch strings.ToLower(strings.TrimSpace(result)) {
	case "", "false", "no", "[]", "{}":
		return false, nil
	}
	return compare(result, 0) != 0, nil
}

// Command fills the template in as a shell line. Each value goes into a variable in env, so that none is ever
// read as shell.
func (t *Template) Command(data Values) (line string, env []string, err error) {
	var slots shellword.Line
	source, err := evaluate(t.root, data, func(_ *parse.ActionNode, value any) (string, error) {
		word := asText(value)
		if len(word) > maxShellValue || strings.Contains(word, "\x00") {
			return "", fmt.Errorf(
				"a value in a command must be at most %s, with no NUL byte; pass this one through a file",
				text.Size(maxShellValue))
		}
		return slots.Slot(word), nil
	})
	if err != nil {
		return "", nil, err
	}

	line, env, err = slots.Bind(source)
	if err != nil {
		return "", nil, err
	}
	return cmp.Or(strings.TrimSpace(line), "true"), env, nil
}

// CheckCommand reports, before any value is known, whether a shell line has one where the shell would evaluate
// it. A line whose shape depends on its values passes, and is checked by [Template.Command].
func CheckCommand(source string) error {
	printsNoValue := regexp.MustCompile(`\{\{[-\s]*(if|range|with|/\*|\$\w* *:?=)`)
	if printsNoValue.MatchString(source) {
		return nil
	}

	withConstants := regexp.MustCompile(actionPattern).ReplaceAllLiteralString(source, `{{"x"}}`)
	t, err := Parse(withConstants)
	if err != nil {
		return err
	}
	_, _, err = t.Command(nil)
	return err
}
