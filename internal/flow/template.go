package flow

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strings"
	"text/template"
	"text/template/parse"

	"github.com/bamboo/bamboo/internal/agent"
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
	*template.Template
	// references are the chains of names that it reads from the top, such as steps, notes, text.
	references [][]string
}

func parsePattern(source string) (*pattern, error) {
	// A template's names cannot hold a dash, and ids often do.
	source = regexp.MustCompile(`(?s)\{\{.*?\}\}`).ReplaceAllStringFunc(source, func(action string) string {
		return regexp.MustCompile(`\.(steps|inputs)\.\w+(-\w+)+`).ReplaceAllStringFunc(action, identifier)
	})
	t, err := template.New("").Option("missingkey=error").Funcs(functions).Parse(source)
	if err != nil {
		return nil, templateError(err)
	} else if len(t.Templates()) > 1 {
		return nil, errors.New("a template cannot define others")
	}
	p := &pattern{Template: t}
	if t.Tree != nil {
		p.walk(t.Root, true)
	}
	return p, nil
}

func identifier(name string) string { return strings.ReplaceAll(name, "-", "_") }

func templateError(err error) error {
	said := regexp.MustCompile(`^template: [\d:]*: (executing "" )?`).ReplaceAllString(err.Error(), "")
	return errors.New(strings.Replace(said, "map has no entry for key", "there is no", 1))
}

// walk notes the references, and sends whatever is printed through the function show. Top is true where the dot is the data.
func (p *pattern) walk(node parse.Node, top bool) {
	branch := func(b *parse.BranchNode, insideIsTop bool) {
		p.walk(b.Pipe, top)
		if p.walk(b.List, insideIsTop); b.ElseList != nil {
			p.walk(b.ElseList, top)
		}
	}
	switch n := node.(type) {
	case *parse.ListNode:
		for _, child := range n.Nodes {
			p.walk(child, top)
		}
	case *parse.ActionNode:
		if p.walk(n.Pipe, top); len(n.Pipe.Decl) == 0 {
			n.Pipe.Cmds = append(n.Pipe.Cmds, &parse.CommandNode{NodeType: parse.NodeCommand, Args: []parse.Node{parse.NewIdentifier("show").SetTree(p.Tree)}})
		}
	case *parse.PipeNode:
		for _, command := range n.Cmds {
			for _, arg := range command.Args {
				p.walk(arg, top)
			}
		}
	case *parse.IfNode:
		branch(&n.BranchNode, top)
	case *parse.RangeNode:
		branch(&n.BranchNode, false)
	case *parse.WithNode:
		branch(&n.BranchNode, false)
	case *parse.FieldNode:
		if top {
			p.references = append(p.references, n.Ident)
		}
	case *parse.VariableNode:
		if n.Ident[0] == "$" && len(n.Ident) > 1 {
			p.references = append(p.references, n.Ident[1:])
		}
	}
}

var functions = template.FuncMap{
	"show": show, "json": func(v any) string { return string(llm.JSON(v)) }, "trim": strings.TrimSpace, "lower": strings.ToLower,
	"contains": func(whole, part any) bool { return strings.Contains(show(whole), show(part)) },
	"eq":       comparison(0), "ne": comparison(-1, 1), "lt": comparison(-1), "le": comparison(-1, 0), "gt": comparison(1), "ge": comparison(0, 1),
}

func show(v any) string {
	if s, ok := v.(string); ok || v == nil {
		return s
	}
	return string(llm.JSON(v))
}

// comparison replaces the template package's, which refuse to compare 1 with 1.5, or with the "1" of a CSV file.
func comparison(wanted ...int) func(a, b any) bool {
	return func(a, b any) bool {
		order := strings.Compare(show(a), show(b))
		if x, _, err := big.ParseFloat(show(a), 10, 256, big.ToNearestEven); err == nil {
			if y, _, err := big.ParseFloat(show(b), 10, 256, big.ToNearestEven); err == nil {
				order = x.Cmp(y)
			}
		}
		return order == wanted[0] || order == wanted[len(wanted)-1]
	}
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

type boundedText struct{ strings.Builder }

func (b *boundedText) Write(p []byte) (int, error) {
	if b.Len()+len(p) > agent.MaxInput {
		return 0, fmt.Errorf("it comes to over the limit of %s", text.Size(agent.MaxInput))
	}
	return b.Builder.Write(p)
}

// text fills the pattern in.
func (p *pattern) text(data values) (string, error) {
	var out boundedText
	if p.Tree == nil {
		return "", nil
	} else if err := p.Execute(&out, data); err != nil {
		return "", templateError(err)
	}
	return out.String(), nil
}

// command fills in a shell line. Each value goes into a variable, so none is ever read as shell.
func (p *pattern) command(data values) (line string, env []string, err error) {
	var l shellword.Line
	clone, _ := p.Clone() // fails only for HTML templates
	source, err := (&pattern{Template: clone.Funcs(template.FuncMap{"show": func(v any) (string, error) {
		if value := show(v); len(value) > maxShellValue || strings.Contains(value, "\x00") {
			return "", fmt.Errorf("a value in a command can be %s, with no NUL byte; pass a larger one through a file", text.Size(maxShellValue))
		}
		return l.Slot(show(v)), nil
	}})}).text(data)
	if err != nil {
		return "", nil, err
	}
	line, env, err = l.Bind(source)
	return cmp.Or(strings.TrimSpace(line), "true"), env, err
}
