package guards

import (
	"regexp/syntax"
	"slices"

	"github.com/bamboo/bamboo/internal/tools"
)

// ScreensByLine reports whether the output guardrails treat each line by itself as they would in the whole. One that
// blocks does not, nor does one that can match across lines, and of one written in Go nothing is known.
func (g *Guards) ScreensByLine() bool {
	if len(g.options.Guardrails) > 0 {
		return false
	}
	for _, written := range g.config.Profile.Guardrails {
		if tools.Stage(written.On) == tools.OnInput {
			continue
		}
		pattern, err := syntax.Parse(written.Match.Text, syntax.Perl)
		if written.Action == "block" || err != nil || mayMatchNewline(pattern) {
			return false
		}
	}
	return g.options.Caller == nil || g.options.Caller.ScreensByLine()
}

func mayMatchNewline(pattern *syntax.Regexp) bool {
	switch pattern.Op {
	case syntax.OpAnyChar:
		return true
	case syntax.OpLiteral:
		return slices.Contains(pattern.Rune, '\n')
	case syntax.OpCharClass:
		for bounds := range slices.Chunk(pattern.Rune, 2) {
			if bounds[0] <= '\n' && '\n' <= bounds[1] {
				return true
			}
		}
		return false
	default:
		return slices.ContainsFunc(pattern.Sub, mayMatchNewline)
	}
}
