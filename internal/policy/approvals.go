package policy

import (
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/approval"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/tools"
)

// ownApprovalNeed is the need of a call that would answer for a person. No mode or rule allows it, and nobody is asked.
func (p *Policy) ownApprovalNeed() need {
	return p.unliftableNeed(Deny, "only a person can answer an approval", "")
}

// answersApproval reports whether a line plainly runs `bamboo approvals allow` or `deny`. That command has its own
// check for the lines that hide it.
func answersApproval(l *line) bool {
	return slices.ContainsFunc(l.commands, func(c command) bool {
		answers := slices.Contains(c.words, "allow") || slices.Contains(c.words, "deny")
		return strings.HasPrefix(c.name(), "bamboo") && slices.Contains(c.words, "approvals") && answers
	})
}

func isApprovalFile(path tools.Path) bool {
	return paths.Within(paths.Real("", approval.Folder()), path.Real)
}
