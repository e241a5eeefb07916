package template

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/bamboo/bamboo/internal/text"
)

const (
	// maxSize bounds a template's result, and each string on the way to it.
	maxSize = 10_000_000
	// maxRounds bounds nested ranges, which might otherwise go on for hours and print nothing.
	maxRounds = 1_000_000
)

func resultTooLarge() error {
	return fmt.Errorf("the result is over the limit of %s", text.Size(maxSize))
}

// evaluator fills in a parsed Go template over JSON values. It stands in for text/template's own, which calls
// methods by name and so makes the linker keep every method of every package: a quarter of the program.
type evaluator struct {
	out       strings.Builder
	print     printFunc
	variables []variable // the innermost is last
	rounds    int        // of all ranges together
}

// printFunc returns the text that stands for the value of an action in the result.
type printFunc func(action *parse.ActionNode, value any) (string, error)

type variable struct {
	name  string
	value any
}

func evaluate(root *parse.ListNode, data Values, print printFunc) (string, error) {
	e := evaluator{
		print:     print,
		variables: []variable{{name: "$", value: data}},
	}
	if err := e.writeList(root, data); err != nil {
		return "", err
	}
	return e.out.String(), nil
}

// writeList writes each node of a list. The list is nil for an else that was left out.
func (e *evaluator) writeList(list *parse.ListNode, dot any) error {
	if list == nil {
		return nil
	}
	for _, node := range list.Nodes {
		if err := e.writeNode(node, dot); err != nil {
			return err
		}
		if e.out.Len() > maxSize {
			return resultTooLarge()
		}
	}
	return nil
}

func (e *evaluator) writeNode(node parse.Node, dot any) error {
	switch n := node.(type) {
	case *parse.TextNode:
		e.out.Write(n.Text)
	case *parse.ActionNode:
		return e.writeAction(n, dot)
	case *parse.IfNode:
		return e.writeBranch(&n.BranchNode, dot)
	case *parse.WithNode:
		return e.writeBranch(&n.BranchNode, dot)
	case *parse.RangeNode:
		return e.writeBranch(&n.BranchNode, dot)
	}
	return nil
}

func (e *evaluator) writeAction(action *parse.ActionNode, dot any) error {
	value, err := e.pipe(action.Pipe, dot)
	if err != nil {
		return err
	}
	if len(action.Pipe.Decl) > 0 {
		return nil // setting a variable prints nothing
	}

	printed, err := e.print(action, value)
	if err != nil {
		return err
	}
	e.out.WriteString(printed)
	return nil
}

// writeBranch writes one arm of an if, a with or a range. The variables that it declares end with it.
func (e *evaluator) writeBranch(branch *parse.BranchNode, dot any) error {
	defer e.dropVariablesAfter(len(e.variables))

	value, err := e.pipe(branch.Pipe, dot)
	if err != nil {
		return err
	}
	if !isTruthy(value) {
		return e.writeList(branch.ElseList, dot)
	}
	switch branch.NodeType {
	case parse.NodeRange:
		return e.writeRange(branch, value)
	case parse.NodeWith:
		return e.writeList(branch.List, value)
	default:
		return e.writeList(branch.List, dot)
	}
}

// writeRange writes the body once for each item of a list, or for each field of an object in order of name.
func (e *evaluator) writeRange(loop *parse.BranchNode, container any) error {
	switch v := container.(type) {
	case []any:
		for i, item := range v {
			if err := e.writeRound(loop, int64(i), item); err != nil {
				return err
			}
		}
	case Values:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			if err := e.writeRound(loop, name, v[name]); err != nil {
				return err
			}
		}
	default:
		return fmt.Errorf("%s is not a list or an object", loop.Pipe)
	}
	return nil
}

func (e *evaluator) writeRound(loop *parse.BranchNode, key, item any) error {
	defer e.dropVariablesAfter(len(e.variables))

	e.rounds++
	if e.rounds > maxRounds {
		return fmt.Errorf("the template's loops ran more than %d times; use a shorter list", maxRounds)
	}
	switch declared := loop.Pipe.Decl; len(declared) {
	case 1:
		e.lookUp(declared[0]).value = item
	case 2:
		e.lookUp(declared[0]).value = key
		e.lookUp(declared[1]).value = item
	}
	return e.writeList(loop.List, item)
}

func (e *evaluator) dropVariablesAfter(count int) {
	e.variables = e.variables[:count]
}

// lookUp returns the innermost variable with the node's name.
func (e *evaluator) lookUp(node *parse.VariableNode) *variable {
	for i, v := range slices.Backward(e.variables) {
		if v.name == node.Ident[0] {
			return &e.variables[i]
		}
	}
	return &variable{} // it was declared in an arm that was not taken
}

// pipe evaluates a pipeline, and sets the variables that it names to the result.
func (e *evaluator) pipe(pipe *parse.PipeNode, dot any) (any, error) {
	var result any
	var piped []any // the previous command's result, if there is one
	for _, command := range pipe.Cmds {
		var err error
		result, err = e.command(command, piped, dot)
		if err != nil {
			return nil, err
		}
		piped = []any{result}
	}

	for _, declared := range pipe.Decl {
		if pipe.IsAssign {
			e.lookUp(declared).value = result
		} else {
			e.variables = append(e.variables, variable{name: declared.Ident[0], value: result})
		}
	}
	return result, nil
}

func (e *evaluator) command(command *parse.CommandNode, piped []any, dot any) (any, error) {
	first, rest := command.Args[0], command.Args[1:]
	if name, ok := first.(*parse.IdentifierNode); ok {
		return e.call(name.Ident, rest, piped, dot)
	}
	if len(rest) > 0 || len(piped) > 0 {
		return nil, fmt.Errorf("%s is not a function", first)
	}
	return e.value(first, dot)
}

func (e *evaluator) call(name string, written []parse.Node, piped []any, dot any) (any, error) {
	f := functions[name]
	if given := len(written) + len(piped); !f.accepts(given) {
		return nil, fmt.Errorf("%s takes %s, not %d", name, text.Count(f.minArgs, "argument"), given)
	}

	var args []any
	for _, node := range written {
		arg, err := e.value(node, dot)
		if err != nil {
			return nil, err
		}
		if shortCircuits(name, arg) {
			return arg, nil
		}
		args = append(args, arg)
	}

	result, err := f.call(append(args, piped...))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if s, ok := result.(string); ok && len(s) > maxSize {
		return nil, fmt.Errorf("%s: %w", name, resultTooLarge())
	}
	return result, nil
}

// shortCircuits reports whether an argument decides a call, so that those after it must not be evaluated.
func shortCircuits(functionName string, arg any) bool {
	switch functionName {
	case "and":
		return !isTruthy(arg)
	case "or":
		return isTruthy(arg)
	default:
		return false
	}
}

// value evaluates an operand.
func (e *evaluator) value(node parse.Node, dot any) (any, error) {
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
		return numberLiteral(n), nil
	case *parse.FieldNode:
		return readFields(n, dot, n.Ident)
	case *parse.VariableNode:
		return readFields(n, e.lookUp(n).value, n.Ident[1:])
	case *parse.ChainNode:
		start, err := e.value(n.Node, dot)
		if err != nil {
			return nil, err
		}
		return readFields(n, start, n.Field)
	default: // the constant nil
		return nil, nil
	}
}

// numberLiteral returns a number in a template as Go reads it, unless that would lose some of its digits.
func numberLiteral(node *parse.NumberNode) any {
	var parsed any = node.Float64
	if node.IsInt {
		parsed = node.Int64
	}
	isDecimal := json.Valid([]byte(node.Text)) // and not, for one, 0x1F or 'a'
	if isDecimal && compare(parsed, node.Text) != 0 {
		return json.Number(node.Text)
	}
	return parsed
}

// readFields goes down from a value by each name in turn. The node is only for the error.
func readFields(node parse.Node, value any, names []string) (any, error) {
	for _, name := range names {
		object, _ := value.(Values) // any other value has no fields
		field, found := object[name]
		if !found {
			return nil, fmt.Errorf("at <%s>: there is no %q", node, name)
		}
		value = field
	}
	return value, nil
}
