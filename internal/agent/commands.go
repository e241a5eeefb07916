package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/foreign"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/mcp"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/shellword"
	"github.com/bamboo/bamboo/internal/text"
)

// Command is a request that the user can make with a slash: a Markdown command, a skill or an MCP prompt.
type Command struct{ Name, Hint, Description string }

// Commands lists them.
func (b *Toolbox) Commands() (all []Command) {
	for _, k := range b.Setup.Skills {
		if k.ForUser {
			all = append(all, Command{k.Name, k.Hint, k.Description})
		}
	}
	for _, p := range b.prompts {
		all = append(all, Command{p.Name, p.Usage(), p.Description})
	}
	return all
}

// SplitCommand returns the name and the arguments of a line like "/name arguments". The name is
// empty for any other line, such as one that starts with a path.
func SplitCommand(line string) (name, arguments string) {
	if !strings.HasPrefix(line, "/") {
		return "", ""
	}
	m := regexp.MustCompile(`(?s)^/([\pL\pN_][\pL\pN_:.-]*)(?:\s+(.*))?$`).FindStringSubmatch(line)
	if m == nil {
		return "", ""
	}
	return m[1], strings.TrimSpace(m[2])
}

// expand replaces a slash command at the start of a request with what it stands for.
func (t *turn) expand(ctx context.Context, request *llm.Message) (err error) {
	if !t.SlashCommands || len(request.Parts) == 0 {
		return nil
	}
	name, arguments := SplitCommand(request.Parts[0].Text)
	var parts []llm.Part
	if k := t.Setup.Skill(name); k != nil && k.ForUser {
		parts, err = t.expandSkill(ctx, k, arguments)
	} else if i := slices.IndexFunc(t.prompts, func(p mcp.Prompt) bool { return p.Name == name }); i >= 0 {
		parts, err = t.prompts[i].Get(ctx, shellword.Split(arguments))
	} else if _, missing := os.Stat("/" + name); missing != nil {
		return t.unknownCommand(name)
	} else {
		return nil
	}
	if err == nil && strings.TrimSpace(parts[0].Text) == "" {
		err = errors.New("it comes to no text; give it arguments")
	}
	if err != nil {
		return fmt.Errorf("/%s: %w", name, err)
	}
	request.Parts = append(parts, request.Parts[1:]...)
	return nil
}

func (b *Toolbox) unknownCommand(name string) error {
	var names []string
	for _, c := range b.Commands() {
		names = append(names, c.Name)
	}
	if meant, ok := text.Nearest(name, names); ok {
		return fmt.Errorf("unknown command /%s; did you mean /%s?", name, meant)
	}
	return fmt.Errorf("unknown command /%s; `bamboo doctor` lists those found and left out, and a prompt that starts with a space is sent as it is", name)
}

func (t *turn) expandSkill(ctx context.Context, k *foreign.Skill, arguments string) ([]llm.Part, error) {
	if t.gate.Policy.Mode != policy.ReadOnly {
		rules := t.parseQuietly(k.Allow, k.Path)
		for i := range rules {
			rules[i].Foreign = true
		}
		t.gate.Policy.Lend(rules)
	}
	t.gate.Journal, t.gate.BeforeRun = (*journal.Writer)(nil), nil // no turn has begun
	body, err := k.Expand(t.use(arguments, func(line string) (string, error) {
		call := llm.Call{ID: "command", Name: "shell", Input: llm.JSON(map[string]string{"command": line})}
		if d, err := t.Judge(call); err != nil || d.Verdict != policy.Allow {
			return "", errors.New(strings.TrimSuffix("it is not allowed unasked ("+d.Rule+"); pass "+d.Flag, "; pass "))
		}
		ran := t.Call(ctx, call)
		if ran.IsError {
			return "", errors.New(ran.Output)
		}
		return strings.TrimPrefix(ran.Output, "[no output]"), nil
	}))
	if err != nil {
		return nil, err
	}
	written, _ := k.Expand(t.use(arguments, func(string) (string, error) { return "", nil })) // what a command prints attaches nothing
	attach := slices.DeleteFunc(Mentions(t.Workspace, written), func(path string) bool { return !t.mayRead(path) })
	request, err := NewRequest("", attach)
	if err != nil {
		return nil, err
	}
	return append([]llm.Part{{Text: withFolder(k, body)}}, request.attached...), nil
}
