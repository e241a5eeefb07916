package toolbox

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/foreign"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

type skillArgs struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments,omitempty"`
}

// skillTool lists the skills by name and description, and gives the rest of one when it is called.
// There is no tool if there is no skill for the model.
func (b *Toolbox) skillTool() tools.Set {
	var names []string
	lines := []string{"Load a skill's instructions. When a task fits one of these, load it before you start:"}
	for _, skill := range b.Config.Foreign.Skills {
		if skill.ForModel {
			names = append(names, skill.Name)
			lines = append(lines, "- "+skill.Name+": "+skill.Description)
		}
	}
	if len(names) == 0 {
		return nil
	}

	description := strings.Join(lines, "\n")
	return tools.Set{tools.Typed("skill", description, func(args skillArgs) (*tools.Action, error) {
		if !slices.Contains(names, args.Name) {
			return nil, fmt.Errorf("there is no skill %q; %s", args.Name, text.Suggest(args.Name, names))
		}
		skill := b.Config.Foreign.Skill(args.Name)
		return &tools.Action{
			Subject: skill.Name,
			Run: func(context.Context, tools.Permit) (tools.Result, error) {
				return b.loadSkill(skill, args.Arguments)
			},
		}, nil
	})}
}

// loadSkill runs none of the skill's commands. The model can run them itself, and so through the gate.
func (b *Toolbox) loadSkill(skill *foreign.Skill, arguments string) (tools.Result, error) {
	instructions, err := b.ExpandSkill(skill, foreign.Use{
		Arguments: arguments,
		ByModel:   true,
		Run:       func(line string) (string, error) { return "(run `" + line + "` to see this)", nil },
	})
	if err != nil {
		return tools.Result{}, err
	}
	b.options.Reminders.add(instructions)
	return tools.Result{Text: instructions}, nil
}

// ExpandSkill returns a skill's instructions for a use, to which it adds the workspace and the session.
func (b *Toolbox) ExpandSkill(skill *foreign.Skill, use foreign.Use) (string, error) {
	use.Workspace = b.Config.Workspace
	use.Session = b.options.Session
	body, err := skill.Expand(use)
	if err != nil {
		return "", err
	}
	if filepath.Base(skill.Path) != "SKILL.md" { // It is a command, which has no folder of its own.
		return body, nil
	}
	return fmt.Sprintf("The skill %s, whose files are in %s:\n\n%s", skill.Name, filepath.Dir(skill.Path), body), nil
}
