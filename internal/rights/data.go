package rights

import (
	"slices"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/tools"
)

// JudgeRowCommand judges a command that came with a batch's row. The mode has no say,
// just as it has none in the user's own check. But whoever wrote the data is not the user, so deny and ask
// rules and allowed_commands bind it. In a workspace that holds credentials, as a home folder does, it is
// judged like a command of the model's.
func (r *Rights) JudgeRowCommand(line string) policy.Judgement {
	workspace := r.parser.workspace
	action := &tools.Action{
		Command: &tools.Command{Line: line, Dir: tools.Path{Named: workspace, Real: workspace}},
		Writes:  true,
	}
	if r.holdsCredentials() {
		return r.Policy.Judge("shell", action)
	}

	var rulesAlone *policy.Policy
	for _, held := range r.policies() {
		rulesAlone = &policy.Policy{
			Mode:       policy.Full,
			Sandbox:    policy.Off,
			Workspaces: held.Workspaces,
			Ask:        held.Ask,
			Deny:       held.Deny,
			Commands:   held.Commands,
			Ceiling:    rulesAlone,
		}
	}
	return rulesAlone.Judge("shell", action)
}

// holdsCredentials reports whether the workspace has in it a place where credentials are kept.
func (r *Rights) holdsCredentials() bool {
	workspace := r.parser.workspace
	return slices.ContainsFunc(r.Policy.Credentials, func(place string) bool {
		return paths.Within(workspace, place)
	})
}
