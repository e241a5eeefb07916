// Package slash expands the commands that a person can type: Markdown commands, skills and MCP prompts.
package slash

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/compose"
	"github.com/bamboo/bamboo/internal/foreign"
	"github.com/bamboo/bamboo/internal/gate"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/shellword"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/toolbox"
)

// Command describes something that can follow a slash.
type Command struct {
	Name string
	// Hint shows its arguments.
	Hint        string
	Description string
}

// List returns the commands that a toolbox has.
func List(box *toolbox.Toolbox) []Command {
	var commands []Command
	for _, skill := range box.Config.Foreign.Skills {
		if skill.ForUser {
			commands = append(commands, Command{Name: skill.Name, Hint: skill.Hint, Description: skill.Description})
		}
	}
	for _, prompt := range box.Prompts() {
		commands = append(commands, Command{Name: prompt.Name, Hint: prompt.Usage(), Description: prompt.Description})
	}
	return commands
}

// Split returns the name and the arguments of a line like "/name arguments". The name is
// empty for any other line, such as one that starts with a path.
func Split(line string) (name, arguments string) {
	if !strings.HasPrefix(line, "/") {
		return "", ""
	}
	match := regexp.MustCompile(`(?s)^/([\pL\pN_][\pL\pN_:.-]*)(?:\s+(.*))?$`).FindStringSubmatch(line)
	if match == nil {
		return "", ""
	}
	return match[1], strings.TrimSpace(match[2])
}

// IsPath reports whether what looks like a command's name is a file at the root, such as /tmp.
func IsPath(name string) bool {
	return paths.Exists("/" + name)
}

// Expand replaces a command at the start of a request with what it stands for. A skill may lend the
// agent allow rules, which hold until [rights.Rights.TakeBack] is called. Its commands run as calls of the turn.
func Expand(ctx context.Context, box *toolbox.Toolbox, request *llm.Message, turn gate.Turn) error {
	if len(request.Parts) == 0 {
		return nil
	}
	name, arguments := Split(request.Parts[0].Text)
	if name == "" {
		return nil
	}
	var names []string
	for _, command := range List(box) {
		names = append(names, command.Name)
	}
	if !slices.Contains(names, name) {
		if IsPath(name) {
			return nil
		}
		return unknown(name, names)
	}

	run := func(line string) (string, error) { return runUnasked(ctx, box.Gate, turn, line) }
	parts, err := expand(ctx, box, name, foreign.Use{Arguments: arguments, Run: run})
	if err != nil {
		return fmt.Errorf("/%s: %w", name, err)
	}
	if len(parts) == 0 || strings.TrimSpace(parts[0].Text) == "" {
		return fmt.Errorf("/%s expands to no text; give it arguments", name)
	}
	request.Parts = append(parts, request.Parts[1:]...)
	return nil
}

func unknown(name string, names []string) error {
	if meant, ok := text.Nearest(name, names); ok {
		return fmt.Errorf("unknown command /%s; did you mean /%s?", name, meant)
	}
	return fmt.Errorf("unknown command /%s; `bamboo doctor` lists those found and left out, "+
		"and a prompt that starts with a space is sent as it is", name)
}

// expand prefers a skill to an MCP prompt of the same name.
func expand(ctx context.Context, box *toolbox.Toolbox, name string, use foreign.Use) ([]llm.Part, error) {
	if skill := box.Config.Foreign.Skill(name); skill != nil && skill.ForUser {
		return expandSkill(box, skill, use)
	}
	for _, prompt := range box.Prompts() {
		if prompt.Name == name {
			return prompt.Get(ctx, shellword.Split(use.Arguments))
		}
	}
	return nil, nil
}

func expandSkill(box *toolbox.Toolbox, skill *foreign.Skill, use foreign.Use) ([]llm.Part, error) {
	box.Rights.Lend(skill.Allow, skill.Path)
	instructions, err := box.ExpandSkill(skill, use)
	if err != nil {
		return nil, err
	}

	// Only what the skill and the user wrote can attach a file, and not what a command has printed.
	use.Run = func(string) (string, error) { return "", nil }
	written, err := box.ExpandSkill(skill, use)
	if err != nil {
		return nil, err
	}
	var readable []string
	for _, path := range compose.Mentions(box.Config.Workspace, written) {
		if box.Rights.MayRead(path) {
			readable = append(readable, path)
		}
	}
	attached, err := compose.Attach(readable, box.Config.Charset())
	if err != nil {
		return nil, err
	}
	return append([]llm.Part{{Text: instructions}}, attached...), nil
}

// runUnasked passes a skill's command through the gate, if the policy lets it run without a question.
func runUnasked(ctx context.Context, through *gate.Gate, turn gate.Turn, line string) (string, error) {
	call := llm.Call{ID: "command", Name: "shell", Input: llm.JSON(map[string]string{"command": line})}
	judgement, _ := through.Judge(call) // A call that is not valid is denied, with the fault as its rule.
	if judgement.Verdict != policy.Allow {
		return "", errors.New("it is not allowed unasked " + gate.Explain(judgement.Rule, judgement.Flag))
	}

	outcomes, _ := through.Dispatch(ctx, turn, []llm.Call{call}) // What would end a turn is also in the outcome.
	outcome := outcomes[0]
	switch {
	case outcome.End.IsError:
		return "", errors.New(outcome.End.Output)
	case outcome.Silent:
		return "", nil
	}
	return outcome.End.Output, nil
}
