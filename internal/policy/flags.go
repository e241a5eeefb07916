package policy

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/bamboo/bamboo/internal/shellword"
	"github.com/bamboo/bamboo/internal/tools"
)

// JoinFlags merges the flags of several judgements into one list, with each option and value once.
func JoinFlags(flags ...string) string {
	var joined []string
	for _, flag := range flags {
		for _, option := range splitOptions(flag) {
			if !slices.Contains(joined, option) {
				joined = append(joined, option)
			}
		}
	}
	return strings.Join(joined, " ")
}

// splitOptions splits a piece of a command line before each long option, and keeps its quoting.
func splitOptions(flag string) []string {
	var options []string
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(flag)) {
		if err != nil {
			return []string{flag}
		}
		written := flag[word.Pos().Offset():word.End().Offset()]
		if strings.HasPrefix(written, "--") || len(options) == 0 {
			options = append(options, written)
		} else {
			options[len(options)-1] += " " + written
		}
	}
	return options
}

// jointRemedy returns the flag and the grants that satisfy both of two policies. They are empty if
// one of the policies has an objection that no flag lifts.
func jointRemedy(own, ceiling Judgement) (flag string, grants []string) {
	for _, judgement := range []Judgement{own, ceiling} {
		if judgement.Verdict == Allow {
			continue
		}
		if judgement.Flag == "" {
			return "", nil
		}
		flag = JoinFlags(flag, judgement.Flag)
		for _, grant := range judgement.Grants {
			if !slices.Contains(grants, grant) {
				grants = append(grants, grant)
			}
		}
	}
	return flag, grants
}

// exceptFlag returns the flag that would let a line run outside the sandbox unasked, or "" if none would.
func (p *Policy) exceptFlag(tool string, call *tools.Command, l *line) string {
	trial := p.Clone()
	var flags []string
	for _, c := range l.commands {
		if c.words[0] != unknown && !c.listedIn(trial.Except) {
			trial.Except = append(slices.Clip(trial.Except), c.pattern())
			flags = append(flags, "--sandbox-except "+shellword.Quote(c.pattern()))
		}
	}
	if call.Language != "" || !trial.exceptsLine(l) {
		return ""
	}

	remaining := trial.judgeCommand(tool, call)
	if remaining.Verdict != Allow && remaining.Flag == "" {
		return ""
	}
	return JoinFlags(append(flags, remaining.Flag)...)
}
