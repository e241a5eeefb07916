package template

import (
	"fmt"
	"maps"
	"slices"
	"text/template/parse"

	"github.com/bamboo/bamboo/internal/text"
)

// Reference is a chain of one or more names that a template reads from its data, such as steps, notes, text.
type Reference []string

// References lists what the template reads from the top of its data, in the order in which it is written.
func (t *Template) References() []Reference {
	return t.references
}

// inspect collects the references under a node, and reports the first thing there that cannot be evaluated.
// Inside range and with, the dot is no longer the template's data, so a field there is not a reference.
func (t *Template) inspect(node parse.Node, dotIsData bool) error {
	switch n := node.(type) {
	case *parse.ListNode:
		return t.inspectAll(n.Nodes, dotIsData)
	case *parse.ActionNode:
		if field, ok := onlyField(n.Pipe); ok && dotIsData {
			t.plain[n] = field.Ident
		}
		return t.inspect(n.Pipe, dotIsData)
	case *parse.ChainNode:
		return t.inspect(n.Node, dotIsData)
	case *parse.PipeNode:
		return t.inspectPipe(n, dotIsData)
	case *parse.IfNode:
		return t.inspectBranch(&n.BranchNode, dotIsData)
	case *parse.RangeNode:
		return t.inspectBranch(&n.BranchNode, dotIsData)
	case *parse.WithNode:
		return t.inspectBranch(&n.BranchNode, dotIsData)
	case *parse.FieldNode:
		if dotIsData {
			t.references = append(t.references, n.Ident)
		}
	case *parse.VariableNode:
		if n.Ident[0] == "$" && len(n.Ident) > 1 {
			t.references = append(t.references, n.Ident[1:])
		}
		t.readsAll = t.readsAll || n.String() == "$"
	case *parse.DotNode:
		t.readsAll = t.readsAll || dotIsData
	case *parse.IdentifierNode:
		if _, known := functions[n.Ident]; !known {
			names := slices.Sorted(maps.Keys(functions))
			return fmt.Errorf("there is no function %q; %s", n.Ident, text.Suggest(n.Ident, names))
		}
	case *parse.TemplateNode, *parse.BreakNode, *parse.ContinueNode:
		return fmt.Errorf("%s cannot be used here", n)
	}
	return nil
}

func onlyField(pipe *parse.PipeNode) (*parse.FieldNode, bool) {
	if len(pipe.Cmds) != 1 || len(pipe.Cmds[0].Args) != 1 {
		return nil, false
	}
	field, ok := pipe.Cmds[0].Args[0].(*parse.FieldNode)
	return field, ok
}

func (t *Template) inspectAll(nodes []parse.Node, dotIsData bool) error {
	for _, node := range nodes {
		if err := t.inspect(node, dotIsData); err != nil {
			return err
		}
	}
	return nil
}

func (t *Template) inspectPipe(pipe *parse.PipeNode, dotIsData bool) error {
	for _, command := range pipe.Cmds {
		if name, ok := fieldReadByIndex(command); ok && dotIsData {
			t.references = append(t.references, Reference{name})
		}
		if err := t.inspectAll(command.Args, dotIsData); err != nil {
			return err
		}
	}
	return nil
}

// fieldReadByIndex returns the name in a command of the form `index . "name"`.
func fieldReadByIndex(command *parse.CommandNode) (string, bool) {
	name, ok := command.Args[len(command.Args)-1].(*parse.StringNode)
	if !ok || command.String() != "index . "+name.Quoted {
		return "", false
	}
	return name.Text, true
}

func (t *Template) inspectBranch(branch *parse.BranchNode, dotIsData bool) error {
	if err := t.inspect(branch.Pipe, dotIsData); err != nil {
		return err
	}
	bodyKeepsDot := branch.NodeType == parse.NodeIf
	if err := t.inspect(branch.List, dotIsData && bodyKeepsDot); err != nil {
		return err
	}
	if branch.ElseList == nil {
		return nil
	}
	return t.inspect(branch.ElseList, dotIsData)
}
