package shellword

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// place is the kind of quoting around a slot.
type place int

const (
	unquoted place = iota
	inSingleQuotes
	inDoubleQuotes
	inHereDocument
	unsafePlace // The shell could run a value that stood there, or would not read it.
)

// outsideQuotes closes the quotes around a slot before the word, and opens them again after it.
func (p place) outsideQuotes(word string) string {
	switch p {
	case inSingleQuotes:
		return "'" + word + "'"
	case inDoubleQuotes:
		return `"` + word + `"`
	default:
		return word
	}
}

// placeOf finds the quoting at an offset in source, of which file is the parsed form.
func placeOf(file *syntax.File, source string, offset int) place {
	slot := position(offset)
	where := unquoted

	// The walk goes from the outside in, so the innermost quoting has the last word. It enters every node,
	// since the body of a here-document lies outside the nodes that it belongs to.
	syntax.Walk(file, func(node syntax.Node) bool {
		if node == nil || where == unsafePlace {
			return false
		}
		if slot.isInputOfShell(node) || slot.isEvaluatedBy(node) {
			where = unsafePlace
		} else if quoting, ok := slot.quotingBy(node); ok {
			where = quoting
		}
		return true
	})

	// Either of these characters would combine with the quote that a value starts with.
	before := source[:offset]
	afterSpecial := strings.HasSuffix(before, `\`) || strings.HasSuffix(before, "$")
	if afterSpecial && where != inSingleQuotes {
		return unsafePlace
	}
	return where
}

// position is the byte offset of a slot in a line.
type position uint

// isIn reports whether the slot lies within a node's text.
func (p position) isIn(node syntax.Node) bool {
	return node.Pos().Offset() <= uint(p) && uint(p) < node.End().Offset()
}

func (p position) isInHereDocument(redirect *syntax.Redirect) bool {
	return redirect.Hdoc != nil && p.isIn(redirect.Hdoc)
}

// quotingBy returns the quoting that a node puts the slot in, if the node changes it.
func (p position) quotingBy(node syntax.Node) (place, bool) {
	switch node := node.(type) {
	case *syntax.Redirect:
		if !p.isInHereDocument(node) {
			return unquoted, false
		}
		// Nothing is expanded in a here-document whose delimiter is quoted.
		delimiter := node.Word.Lit()
		if delimiter == "" || strings.Contains(delimiter, `\`) {
			return unsafePlace, true
		}
		return inHereDocument, true

	case *syntax.SglQuoted:
		if node.Dollar {
			return unsafePlace, p.isIn(node)
		}
		return inSingleQuotes, p.isIn(node)

	case *syntax.DblQuoted:
		return inDoubleQuotes, p.isIn(node)

	case *syntax.CmdSubst:
		if node.Backquotes {
			return unsafePlace, p.isIn(node)
		}
		return unquoted, p.isIn(node)

	case *syntax.Comment:
		return unsafePlace, p.isIn(node)

	default:
		return unquoted, false
	}
}

// isInputOfShell reports whether a node feeds the slot to a shell as its script: through a pipe, a
// here-document or a here-string.
func (p position) isInputOfShell(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.BinaryCmd:
		return node.Op == syntax.Pipe && p.isIn(node.X) && runsStandardInput(node.Y)

	case *syntax.Stmt:
		return runsStandardInput(node) && slices.ContainsFunc(node.Redirs, func(redirect *syntax.Redirect) bool {
			inHereString := redirect.Op == syntax.WordHdoc && p.isIn(redirect.Word)
			return inHereString || p.isInHereDocument(redirect)
		})

	default:
		return false
	}
}

// isEvaluatedBy reports whether a node could take the slot for code, arithmetic or the name of a variable.
func (p position) isEvaluatedBy(node syntax.Node) bool {
	if !p.isIn(node) {
		return false
	}

	switch node := node.(type) {
	case *syntax.CallExpr:
		index := slices.IndexFunc(node.Args, func(word *syntax.Word) bool { return p.isIn(word) })
		return index > 0 && evaluatesNextWord(node.Args[:index])
	case *syntax.DeclClause:
		return p.isEvaluatedByDeclaration(node)
	case *syntax.Assign:
		return node.Index != nil && p.isIn(node.Index)
	case *syntax.BinaryTest:
		// Comparisons of numbers, such as -eq, evaluate their operands.
		return strings.HasPrefix(node.Op.String(), "-")
	case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop, *syntax.ParamExp:
		return true
	default:
		return false
	}
}

// isEvaluatedByDeclaration reports whether declare, or its like, takes the slot as a name, or as the
// value of an integer (-i) or of a reference (-n).
func (p position) isEvaluatedByDeclaration(clause *syntax.DeclClause) bool {
	for _, arg := range clause.Args {
		if arg.Naked && p.isIn(arg) {
			return true
		}
		mayBeOption := arg.Name == nil
		if mayBeOption && strings.ContainsAny(arg.Value.Lit(), "in") {
			return true
		}
	}
	return false
}

// evaluatesNextWord reports whether a command that starts with these words takes the next one for code,
// or for the name of a variable, whose subscript bash evaluates.
func evaluatesNextWord(words []*syntax.Word) bool {
	last := words[len(words)-1].Lit()
	switch words[0].Lit() {
	case "eval", "trap", "read", "unset":
		return true
	case "test", "[", "printf":
		return last == "-v"
	default:
		introducesScript := strings.HasPrefix(last, "-") && strings.HasSuffix(last, "c")
		return introducesScript && slices.ContainsFunc(words, isShell)
	}
}

// runsStandardInput reports whether a statement is a shell that is given only options, and so runs its
// standard input.
func runsStandardInput(stmt *syntax.Stmt) bool {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 || !isShell(call.Args[0]) {
		return false
	}
	for _, arg := range call.Args[1:] {
		if !strings.HasPrefix(arg.Lit(), "-") {
			return false
		}
	}
	return true
}

func isShell(word *syntax.Word) bool {
	switch path.Base(word.Lit()) {
	case "sh", "bash", "dash", "zsh", "ksh":
		return true
	default:
		return false
	}
}
