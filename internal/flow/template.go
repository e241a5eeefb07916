package flow

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/shellword"
	"github.com/bamboo/bamboo/internal/text"
)

// maxShellValue is just under Linux's limit for one variable.
const maxShellValue = 128_000

// values is what a template sees: decoded JSON, whose shape only the user knows.
type values = map[string]any

// pattern is a Go template in which every value prints as text or as JSON.
type pattern struct {
	root *parse.ListNode
	// references are the chains of names that it reads from the top, such as steps, notes, text.
	references [][]string
}

func parsePattern(source string) (*pattern, error) {
	// A template's names cannot hold a dash, and ids often do.
	source = regexp.MustCompile(`(?s)\{\{.*?\}\}`).ReplaceAllStringFunc(source, func(action string) string {
		return regexp.MustCompile(`\.(steps|inputs)\.\w+(-\w+)+`).ReplaceAllStringFunc(action, identifier)
	})
	trees, tree := map[string]*parse.Tree{}, parse.New("")
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(source, "", "", trees); err != nil {
		return nil, errors.New(regexp.MustCompile(`^template: [\d:]*: `).ReplaceAllString(err.Error(), ""))
	} else if len(trees) > 1 {
		return nil, errors.New("a template cannot define others")
	}
	p := &pattern{root: tree.Root}
	return p, p.walk(p.root, true)
}

func identifier(name string) string { return strings.ReplaceAll(name, "-", "_") }

// walk notes the references, and finds what cannot be evaluated. Top is true where the dot is the data.
func (p *pattern) walk(node parse.Node, top bool) (err error) {
	branch := func(b *parse.BranchNode, insideIsTop bool) error {
		if err := cmp.Or(p.walk(b.Pipe, top), p.walk(b.List, insideIsTop)); err != nil || b.ElseList == nil {
			return err
		}
		return p.walk(b.ElseList, top)
	}
	switch n := node.(type) {
	case *parse.ListNode:
		for _, child := range n.Nodes {
			err = cmp.Or(err, p.walk(child, top))
		}
	case *parse.ActionNode:
		return p.walk(n.Pipe, top)
	case *parse.ChainNode:
		return p.walk(n.Node, top)
	case *parse.PipeNode:
		for _, command := range n.Cmds {
			if name, ok := command.Args[len(command.Args)-1].(*parse.StringNode); ok && top && command.String() == "index . "+name.Quoted {
				p.references = append(p.references, []string{name.Text})
			}
			for _, arg := range command.Args {
				err = cmp.Or(err, p.walk(arg, top))
			}
		}
	case *parse.IfNode:
		return branch(&n.BranchNode, top)
	case *parse.RangeNode:
		return branch(&n.BranchNode, false)
	case *parse.WithNode:
		return branch(&n.BranchNode, false)
	case *parse.FieldNode:
		if top {
			p.references = append(p.references, n.Ident)
		}
	case *parse.VariableNode:
		if n.Ident[0] == "$" && len(n.Ident) > 1 {
			p.references = append(p.references, n.Ident[1:])
		}
	case *parse.IdentifierNode:
		if _, known := functions[n.Ident]; !known {
			return fmt.Errorf("there is no function %q; %s", n.Ident, text.Suggest(n.Ident, slices.Sorted(maps.Keys(functions))))
		}
	case *parse.TemplateNode, *parse.BreakNode, *parse.ContinueNode:
		return fmt.Errorf("%s cannot be used here", n)
	}
	return err
}

func show(v any) string {
	if s, ok := v.(string); ok || v == nil {
		return s
	}
	return string(llm.JSON(v))
}

// decode gives JSON to a template with every digit, and with 0 still false.
func decode(data json.RawMessage) any {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // what is absent is nil
	var settle func(any) any
	settle = func(value any) any {
		switch v := value.(type) {
		case json.Number:
			if n, err := v.Int64(); err == nil {
				return n
			}
		case []any:
			for i := range v {
				v[i] = settle(v[i])
			}
		case values:
			for key := range v {
				v[key] = settle(v[key])
			}
		}
		return value
	}
	return settle(value)
}

// text fills the pattern in.
func (p *pattern) text(data values) (string, error) {
	return fill(p.root, data, func(v any) (string, error) { return show(v), nil })
}

// command fills in a shell line. Each value goes into a variable, so none is ever read as shell.
func (p *pattern) command(data values) (line string, env []string, err error) {
	var l shellword.Line
	source, err := fill(p.root, data, func(v any) (string, error) {
		if value := show(v); len(value) > maxShellValue || strings.Contains(value, "\x00") {
			return "", fmt.Errorf("a value in a command can be %s, with no NUL byte; pass a larger one through a file", text.Size(maxShellValue))
		}
		return l.Slot(show(v)), nil
	})
	if err != nil {
		return "", nil, err
	}
	line, env, err = l.Bind(source)
	return cmp.Or(strings.TrimSpace(line), "true"), env, err
}
