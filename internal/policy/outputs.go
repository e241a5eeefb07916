package policy

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/bamboo/bamboo/internal/paths"
)

// This file knows what a few commands print, for the words that have them in $(...).

// freshName stands for the part of a name that is made up to be unlike any other.
const freshName = "XXXXXXXXXX"

// knownOutput returns what a command substitution gives, or a name like it. It returns "" if that is not known.
func knownOutput(substitution *syntax.CmdSubst, variables expand.Environ) string {
	if len(substitution.Stmts) != 1 || len(substitution.Stmts[0].Redirs) > 0 {
		return ""
	}
	call, isCall := substitution.Stmts[0].Cmd.(*syntax.CallExpr)
	if !isCall || len(call.Args) == 0 {
		return ""
	}
	if call.Args[0].Lit() == "mktemp" {
		return temporaryName(call.Args[1:])
	}

	var words []string
	for _, word := range call.Args {
		words = append(words, word.Lit())
	}
	dir := variables.Get("PWD").String()
	switch strings.Join(words, " ") {
	case "pwd":
		return dir
	case "git rev-parse --show-toplevel":
		if root, found := paths.RepoRoot(paths.Real("", dir)); found {
			return root
		}
	case "date +%s", "date +%s%N":
		return freshName
	}
	return ""
}

// temporaryName returns a name like that which mktemp makes. Wherever it is told to make it, nothing was there.
func temporaryName(args []*syntax.Word) string {
	onlyPrints := func(arg *syntax.Word) bool { return arg.Lit() == "--help" || arg.Lit() == "--version" }
	if slices.ContainsFunc(args, onlyPrints) {
		return ""
	}
	return filepath.Join(os.TempDir(), "tmp."+freshName)
}

// usesWorkingDir reports whether the value of a word may depend on the folder that the shell is in.
func usesWorkingDir(word *syntax.Word) bool {
	for node := range syntax.Preorder(word) {
		literal, ok := node.(*syntax.Lit)
		if ok && (strings.EqualFold(literal.Value, "pwd") || literal.Value == "--show-toplevel") {
			return true
		}
	}
	return false
}
