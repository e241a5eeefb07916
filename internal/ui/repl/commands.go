package repl

import (
	"context"
	_ "embed" // for the request behind /init
	"fmt"
	"slices"

	"github.com/bamboo/bamboo/internal/slash"
	"github.com/bamboo/bamboo/internal/text"
)

//go:embed init.md
var initRequest string

// builtIn is a slash command of the REPL's own.
type builtIn struct {
	name      string
	arguments string
	help      string
	// needsAgent is false if it works before there is a model.
	needsAgent bool
	// reserved is true if no command of the user's can take its name. Any other gives way to one.
	reserved bool
	run      func(c *conversation, ctx context.Context, argument string) error
}

// builtIns are in the order of the menu.
func builtIns() []builtIn {
	return slices.Concat(settingCommands(), sessionCommands(), reportCommands(), []builtIn{
		{name: "init", arguments: "[WORDS]", help: "write an AGENTS.md for this project", run: (*conversation).init},
		{name: "exit", help: "leave", reserved: true, run: (*conversation).exit},
		{name: "quit", help: "leave", run: (*conversation).exit},
	})
}

// availableBuiltIns leaves out those whose names the user's own commands have taken.
func availableBuiltIns(own []slash.Command) []builtIn {
	return slices.DeleteFunc(builtIns(), func(known builtIn) bool {
		hasName := func(command slash.Command) bool { return command.Name == known.name }
		return !known.reserved && slices.ContainsFunc(own, hasName)
	})
}

// findBuiltIn returns the command that a line names, or nil.
func findBuiltIn(line string, own []slash.Command) (found *builtIn, argument string) {
	name, argument := slash.Split(line)
	for _, known := range availableBuiltIns(own) {
		if known.name == name {
			return &known, argument
		}
	}
	return nil, ""
}

// commandItems lists every command. The value of each is its name, with the slash.
func commandItems(own []slash.Command) []item {
	var items []item
	add := func(name, arguments, help string) {
		items = append(items, item{value: "/" + name, label: "/" + name + " " + arguments, description: help})
	}
	for _, known := range availableBuiltIns(own) {
		add(known.name, known.arguments, known.help)
	}
	for _, command := range own {
		add(command.Name, command.Hint, command.Description)
	}
	return items
}

func (c *conversation) runBuiltIn(ctx context.Context, known *builtIn, argument string) error {
	if known.needsAgent {
		if err := c.requireAgent(ctx); err != nil {
			return err
		}
	}
	return known.run(c, ctx, argument)
}

// checkCommand catches a misspelling of any command. The agent knows only its own.
func (c *conversation) checkCommand(line string) error {
	name, _ := slash.Split(line)
	names := valuesOf(commandItems(slash.List(c.agent.Toolbox())))
	if name == "" || slash.IsPath(name) || slices.Contains(names, "/"+name) {
		return nil
	}
	if meant, isNear := text.Nearest("/"+name, names); isNear {
		return fmt.Errorf("unknown command /%s; did you mean %q?", name, meant)
	}
	return fmt.Errorf("unknown command /%s; /help lists them", name)
}

func (c *conversation) init(ctx context.Context, words string) error {
	return c.send(ctx, initRequest+"\n"+words)
}

func (c *conversation) exit(context.Context, string) error {
	c.leave = true
	return nil
}
