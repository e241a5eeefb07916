// Package shellword puts values into shell lines so that they stay text.
package shellword

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Quote makes s one word.
func Quote(s string) string {
	if s != "" && strings.Trim(s, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./=:,+@%") == "" {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// Split reads words as a person types arguments: apart at blanks, except inside quotes. Nothing is
// expanded, and a quote that opens no word or is never closed is just a character.
func Split(line string) (words []string) {
	for _, m := range regexp.MustCompile(`(\w+=)?(?:"([^"]*)"|'([^']*)')(?:\s|$)|(\S+)`).FindAllStringSubmatch(line, -1) {
		words = append(words, strings.Join(m[1:], ""))
	}
	return words
}

// Line is a shell line being built. Slot gives a stand-in for each value, and Fill or Bind replaces those.
type Line struct{ values []string }

const slotName = "BAMBOO_VALUE_"

// Slot returns what to write in the line where the value is to go.
func (l *Line) Slot(value string) string {
	l.values = append(l.values, value)
	return fmt.Sprintf("%s%d_", slotName, len(l.values)-1)
}

// Fill writes each value into the source, quoted for the place where it stands.
func (l *Line) Fill(source string) (string, error) {
	return l.replace(source, func(i int, in place) (string, error) {
		if in == inDocument {
			return "", errors.New("a value cannot go in a here-document")
		}
		return string(in) + "'" + strings.ReplaceAll(l.values[i], "'", `'\''`) + "'" + string(in), nil
	})
}

// Bind has the source refer to each value as a variable, and returns the variables to set.
func (l *Line) Bind(source string) (line string, env []string, err error) {
	line, err = l.replace(source, func(i int, in place) (string, error) {
		name := slotName + strconv.Itoa(i)
		if env = append(env, name+"="+l.values[i]); in == inDocument {
			return "${" + name + "}", nil
		}
		return string(in) + `"${` + name + `}"` + string(in), nil
	})
	return line, env, err
}

// IsBinding reports whether a variable, as NAME=VALUE, is one that [Line.Bind] could have returned.
func IsBinding(entry string) bool {
	ok, _ := regexp.MatchString(`^`+slotName+`\d+=`, entry)
	return ok
}

// Resolve undoes [Line.Bind], so that the line can be judged with its values in it.
func Resolve(line string, env []string) string {
	var pairs []string
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		pairs = append(pairs, `"${`+name+`}"`, "'"+strings.ReplaceAll(value, "'", `'\''`)+"'")
	}
	return strings.NewReplacer(pairs...).Replace(line)
}

// place is the quoting around a slot, written as what leaves and re-enters it.
type place string

const (
	bare       place = ""
	inSingle   place = "'"
	inDouble   place = `"`
	inDocument place = "<<"
	unsafe     place = "unsafe"
)

func (l *Line) replace(source string, with func(i int, in place) (string, error)) (string, error) {
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(source), "")
	if err != nil {
		return "", fmt.Errorf("the command is not valid shell: %w", err)
	}
	var out strings.Builder
	done := 0
	for _, m := range regexp.MustCompile(slotName+`(\d+)_`).FindAllStringSubmatchIndex(source, -1) {
		i, _ := strconv.Atoi(source[m[2]:m[3]])
		in := placeOf(file, uint(m[0]))
		if before := source[:m[0]]; in == unsafe || i >= len(l.values) || in != inSingle && (strings.HasSuffix(before, `\`) || strings.HasSuffix(before, "$")) {
			return "", errors.New("a value stands where the shell could run it, or would not read it (arithmetic, backquotes, ${...}, eval, sh -c, " +
				"a variable's name, a comment, a quoted here-document, or after $ or \\); pass it as an argument, as to test, expr or a script")
		}
		word, err := with(i, in)
		if err != nil {
			return "", err
		}
		out.WriteString(source[done:m[0]] + word)
		done = m[1]
	}
	return out.String() + source[done:], nil
}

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
