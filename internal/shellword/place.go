package shellword

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// place is the quoting around a slot, written as what leaves and re-enters it.
type place string

const (
	bare       place = ""
	inSingle   place = "'"
	inDouble   place = `"`
	inDocument place = "<<"
	unsafe     place = "unsafe"
)

// placeOf finds the quoting at an offset.
func placeOf(file *syntax.File, offset uint) place {
	in := bare
	holds := func(n syntax.Node) bool { return n.Pos().Offset() <= offset && offset < n.End().Offset() }
	syntax.Walk(file, func(node syntax.Node) bool {
		if s, ok := node.(*syntax.Stmt); ok && isBareShell(s) && slices.ContainsFunc(s.Redirs, func(r *syntax.Redirect) bool {
			return r.Hdoc != nil && holds(r.Hdoc) || r.Op == syntax.WordHdoc && holds(r.Word)
		}) {
			in = unsafe
		} else if pipe, ok := node.(*syntax.BinaryCmd); ok && pipe.Op == syntax.Pipe && holds(pipe.X) && isBareShell(pipe.Y) {
			in = unsafe
		}
		if r, ok := node.(*syntax.Redirect); ok && in != unsafe && r.Hdoc != nil && holds(r.Hdoc) {
			if in = inDocument; r.Word.Lit() == "" || strings.Contains(r.Word.Lit(), `\`) {
				in = unsafe
			}
		}
		if node == nil || in == unsafe || !holds(node) {
			return true
		}
		switch n := node.(type) {
		case *syntax.SglQuoted:
			if in = inSingle; n.Dollar {
				in = unsafe
			}
		case *syntax.DblQuoted:
			in = inDouble
		case *syntax.CmdSubst:
			if in = bare; n.Backquotes {
				in = unsafe
			}
		case *syntax.CallExpr:
			if i := slices.IndexFunc(n.Args, func(w *syntax.Word) bool { return holds(w) }); i > 0 && evaluatesNext(n.Args[:i]) {
				in = unsafe
			}
		case *syntax.DeclClause:
			if slices.ContainsFunc(n.Args, func(a *syntax.Assign) bool {
				return a.Naked && holds(a) || a.Name == nil && strings.ContainsAny(a.Value.Lit(), "in")
			}) {
				in = unsafe // as a name, or the value of an integer or of a reference
			}
		case *syntax.Assign:
			if n.Index != nil && holds(n.Index) {
				in = unsafe
			}
		case *syntax.BinaryTest: // its comparisons of numbers evaluate their operands
			if strings.HasPrefix(n.Op.String(), "-") {
				in = unsafe
			}
		case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop, *syntax.ParamExp, *syntax.Comment:
			in = unsafe
		}
		return true
	})
	return in
}

func isShell(w *syntax.Word) bool {
	return slices.Contains([]string{"sh", "bash", "dash", "zsh", "ksh"}, path.Base(w.Lit()))
}

// isBareShell reports whether a statement is a shell that runs its standard input.
func isBareShell(s *syntax.Stmt) bool {
	call, ok := s.Cmd.(*syntax.CallExpr)
	return ok && len(call.Args) > 0 && isShell(call.Args[0]) &&
		!slices.ContainsFunc(call.Args[1:], func(w *syntax.Word) bool { return !strings.HasPrefix(w.Lit(), "-") })
}

// evaluatesNext reports whether a command that starts with these words takes the next one for code, or for the
// name of a variable, whose subscript bash evaluates.
func evaluatesNext(words []*syntax.Word) bool {
	last := words[len(words)-1].Lit()
	switch words[0].Lit() {
	case "eval", "trap", "read", "unset":
		return true
	case "test", "[", "printf":
		return last == "-v"
	}
	return slices.ContainsFunc(words, isShell) && strings.HasPrefix(last, "-") && strings.HasSuffix(last, "c")
}
