package syntax

import (
	"cmp"
	"errors"
	"go/parser"
	"go/scanner"
	"go/token"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// goTemplateAction matches the start of an action, and not that of a nested composite literal.
var goTemplateAction = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\{\{-? *(\.[A-Za-z ]|\$|/\*|(if|range|with|define|template) )|(^|[\s(])\{\{ *\w|\{%|<%`)
})

func brokenGo(_, before, after string) *Fault {
	fault := parseGo(after)
	if fault == nil || strings.Contains(fault.Problem, "exceeded max nesting depth") {
		return nil
	}
	if !isBlank(before) && parseGo(before) != nil {
		return nil
	}
	if goTemplateAction().MatchString(strings.Split(after, "\n")[fault.Line-1]) {
		return nil
	}
	return fault
}

func parseGo(source string) *Fault {
	_, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	faults, ok := errors.AsType[scanner.ErrorList](err)
	if !ok {
		return nil
	}
	// Offsets are used because a //line comment changes the lines that the parser reports.
	first := slices.MinFunc(faults, func(a, b *scanner.Error) int { return cmp.Compare(a.Pos.Offset, b.Pos.Offset) })
	return &Fault{Language: "Go", Line: lineAt(source, first.Pos.Offset), Problem: first.Msg}
}
