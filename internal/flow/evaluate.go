package flow

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/text"
)

// maxRounds bounds nested ranges, which might otherwise go on for hours and print nothing.
const maxRounds = 1_000_000

// evaluator fills in a parsed Go template over JSON values. It stands in for text/template's own, which
// calls methods by name and so makes the linker keep every method of every package: a quarter of the program.
type evaluator struct {
	out       strings.Builder
	print     func(any) (string, error)
	variables []variable // the innermost last
	rounds    int
}

type variable struct {
	name  string
	value any
}

func fill(root *parse.ListNode, data values, print func(any) (string, error)) (string, error) {
	e := evaluator{print: print, variables: []variable{{"$", data}}}
	err := e.list(root, data)
	return e.out.String(), err
}

func (e *evaluator) list(list *parse.ListNode, dot any) error {
	for i := 0; list != nil && i < len(list.Nodes); i++ {
		if err := e.node(list.Nodes[i], dot); err != nil {
			return err
		} else if e.out.Len() > agent.MaxInput {
			return fmt.Errorf("it comes to over the limit of %s", text.Size(agent.MaxInput))
		}
	}
	return nil
}

func (e *evaluator) node(node parse.Node, dot any) error {
	switch n := node.(type) {
	case *parse.TextNode:
		e.out.Write(n.Text)
	case *parse.ActionNode:
		value, err := e.value(n.Pipe, dot)
		if err != nil || len(n.Pipe.Decl) > 0 {
			return err
		}
		printed, err := e.print(value)
		e.out.WriteString(printed)
		return err
	case *parse.IfNode:
		return e.branch(&n.BranchNode, dot, func(any) error { return e.list(n.List, dot) })
	case *parse.WithNode:
		return e.branch(&n.BranchNode, dot, func(value any) error { return e.list(n.List, value) })
	case *parse.RangeNode:
		return e.branch(&n.BranchNode, dot, func(value any) error { return e.each(n, value) })
	}
	return nil
}

// branch takes one arm or the other, and ends the life of the variables that either declares.
func (e *evaluator) branch(b *parse.BranchNode, dot any, then func(value any) error) error {
	defer func(outer int) { e.variables = e.variables[:outer] }(len(e.variables))
	value, err := e.value(b.Pipe, dot)
	if err != nil {
		return err
	} else if !truth(value) {
		return e.list(b.ElseList, dot)
	}
	return then(value)
}

func (e *evaluator) each(n *parse.RangeNode, value any) error {
	var keys []any
	switch v := value.(type) {
	case []any:
		for i := range v {
			keys = append(keys, int64(i))
		}
	case values:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			keys = append(keys, key)
		}
	default:
		return fmt.Errorf("%s is not a list or an object", n.Pipe)
	}
	outer := len(e.variables)
	for _, key := range keys {
		if e.rounds++; e.rounds > maxRounds {
			return fmt.Errorf("it goes round over %d times", maxRounds)
		}
		item, _ := index(value, key)
		e.variables = e.variables[:outer]
		for i, name := range n.Pipe.Decl { // one is the item; two are the key and the item
			e.set(name.Ident[0], []any{key, item}[2-len(n.Pipe.Decl)+i])
		}
		if err := e.list(n.List, item); err != nil {
			return err
		}
	}
	return nil
}

func (e *evaluator) find(name string) *variable {
	for i, v := range slices.Backward(e.variables) {
		if v.name == name {
			return &e.variables[i]
		}
	}
	return &variable{} // declared in an arm that was not taken
}

func (e *evaluator) set(name string, value any) { e.find(name).value = value }

func (e *evaluator) value(node parse.Node, dot any) (result any, err error) {
	var names []string
	switch n := node.(type) {
	case *parse.PipeNode:
		return e.pipe(n, dot)
	case *parse.IdentifierNode:
		return e.call(n.Ident, nil, nil, dot)
	case *parse.DotNode:
		return dot, nil
	case *parse.StringNode:
		return n.Text, nil
	case *parse.BoolNode:
		return n.True, nil
	case *parse.NumberNode:
		if n.IsInt {
			return n.Int64, nil
		}
		return n.Float64, nil
	case *parse.FieldNode:
		result, names = dot, n.Ident
	case *parse.VariableNode:
		result, names = e.find(n.Ident[0]).value, n.Ident[1:]
	case *parse.ChainNode:
		result, err = e.value(n.Node, dot)
		names = n.Field
	}
	for i := 0; err == nil && i < len(names); i++ {
		object, _ := result.(values)
		var found bool
		if result, found = object[names[i]]; !found {
			err = fmt.Errorf("at <%s>: there is no %q", node, names[i])
		}
	}
	return result, err
}

func (e *evaluator) pipe(p *parse.PipeNode, dot any) (result any, err error) {
	var piped []any
	for _, c := range p.Cmds {
		if name, ok := c.Args[0].(*parse.IdentifierNode); ok {
			result, err = e.call(name.Ident, c.Args[1:], piped, dot)
		} else if result, err = e.value(c.Args[0], dot); len(c.Args)+len(piped) > 1 {
			err = fmt.Errorf("%s is not a function", c.Args[0])
		}
		if err != nil {
			return nil, err
		}
		piped = []any{result}
	}
	for _, name := range p.Decl {
		if !p.IsAssign {
			e.variables = append(e.variables, variable{name: name.Ident[0]})
		}
		e.set(name.Ident[0], result)
	}
	return result, nil
}

func (e *evaluator) call(name string, nodes []parse.Node, piped []any, dot any) (any, error) {
	f := functions[name]
	if given := len(nodes) + len(piped); given < f.least || given > f.least && !f.more {
		return nil, fmt.Errorf("%s takes %s, not %d", name, text.Count(f.least, "argument"), given)
	}
	var args []any
	for _, node := range nodes {
		arg, err := e.value(node, dot)
		if err != nil || name == "and" && !truth(arg) || name == "or" && truth(arg) {
			return arg, err
		}
		args = append(args, arg)
	}
	result := f.do(append(args, piped...))
	if err, failed := result.(error); failed {
		return nil, fmt.Errorf("%s: %w", name, err)
	} else if s, _ := result.(string); len(s) > agent.MaxInput {
		return nil, fmt.Errorf("%s comes to over the limit of %s", name, text.Size(agent.MaxInput))
	}
	return result, nil
}
