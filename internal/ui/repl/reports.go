package repl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
)

func reportCommands() []builtIn {
	return []builtIn{
		{name: "copy", help: "copy the last answer", needsAgent: true, run: (*conversation).copyAnswer},
		{name: "status", help: "the session and its settings", needsAgent: true, run: (*conversation).showStatus},
		{name: "context", help: "what takes up the window", needsAgent: true, run: (*conversation).showContext},
		{name: "cost", help: "tokens and cost so far", reserved: true, run: (*conversation).cost},
		{
			name: "jobs", arguments: "[N | stop N]", help: "list, read or stop background jobs",
			needsAgent: true, run: (*conversation).jobs,
		},
		{name: "tools", help: "list the tools", reserved: true, needsAgent: true, run: (*conversation).tools},
		{name: "mcp", help: "list the MCP servers", needsAgent: true, run: (*conversation).mcp},
		{name: "help", help: "list the commands and the keys", reserved: true, run: (*conversation).help},
	}
}

// tellTable shows names and their values in two columns.
func (c *conversation) tellTable(rows [][]string) {
	nameWidth := 0
	for _, row := range rows {
		nameWidth = max(nameWidth, ansi.StringWidth(text.OneLine(row[0])))
	}
	nameWidth = min(nameWidth, c.out.Width()/2)
	margin := strings.Repeat(" ", nameWidth+2)

	var lines []string
	for _, row := range rows {
		name := c.out.Paint(ui.Dim, fitTo(text.OneLine(row[0]), nameWidth)) + "  "
		value := ui.Wrap(text.OneLine(row[1]), c.out.Width()-len(margin)-1)
		lines = append(lines, ui.Indent(value, name, margin)...)
	}
	c.screen.say(lines...)
}

func (c *conversation) help(context.Context, string) error {
	var rows [][]string
	for _, command := range commandItems(c.status().commands) {
		rows = append(rows, []string{command.label, text.Clip(command.description, 100)})
	}
	c.tellTable(append(rows, [][]string{
		{"", ""},
		{"@FILE", "attach a file"},
		{"!COMMAND", "run it yourself, unsandboxed"},
		{"!!COMMAND", "and give the model its output"},
		{"Shift-Enter, Ctrl-J", "new line"},
		{"Shift-Tab", "plan mode"},
		{"Ctrl-O", "a call's whole output or diff"},
		{"Up, Down, Ctrl-R", "history, and search in it"},
		{"Ctrl-G", "write in $EDITOR"},
		{"Ctrl-Y", "bring back what was cut"},
		{"Ctrl-L, Ctrl-Z", "clear the screen; suspend"},
		{"Esc, Ctrl-C", "stop the turn"},
		{"Ctrl-D", "leave"},
	}...))
	return nil
}

func (c *conversation) showStatus(context.Context, string) error {
	current := c.status()
	settings := c.agent.Config()
	c.tellTable([][]string{
		{"session", cmp.Or(c.agent.SavedID(), "nothing is saved yet")},
		{"folder", c.workspace},
		{"agent", settings.Name},
		{"model", c.agent.Model().Name},
		{"thinking", cmp.Or(settings.Profile.Thinking, "the model's own")},
		{"mode", current.modeName()},
		{"sandbox", c.describeSandbox()},
		{"context", ui.Tokens(c.agent.Tokens()) + " of " + ui.Tokens(c.agent.Model().ContextWindow) + " tokens"},
		{"spent", current.describeSpending()},
		{"jobs", fmt.Sprintf("%d running", current.jobs)},
	})
	return nil
}

func (c *conversation) describeSandbox() string {
	box := c.agent.Toolbox()
	if !box.Rights.Confines("") {
		return "none"
	}
	support, err := box.ProbeSandbox()
	switch {
	case err != nil:
		return "not available: " + err.Error()
	case box.Rights.Sandbox.Network:
		return support.Backend + ", with the network open"
	default:
		return support.Backend + ", with the network limited to allowed hosts"
	}
}

func (c *conversation) showContext(context.Context, string) error {
	window := c.agent.Model().ContextWindow
	row := func(name string, tokens int) []string {
		return []string{name, fmt.Sprintf("%s tokens, %d%%", ui.Tokens(tokens), percent(tokens, window))}
	}
	use := c.agent.ContextUse()
	c.tellTable([][]string{
		row("instructions", use.System),
		row("tools", use.Tools),
		row("requests", use.Requests),
		row("replies", use.Replies),
		row("results", use.Results),
		row("used", c.agent.Tokens()),
		row("free", max(window-c.agent.Tokens(), 0)),
	})
	c.tell(ui.Dim, "The parts are estimates. /compact makes room.")
	return nil
}

func percent(part, whole int) int {
	return 100 * part / max(whole, 1)
}

func (c *conversation) cost(context.Context, string) error {
	c.tell(ui.Plain, c.status().describeSpending())
	return nil
}

func (s status) describeSpending() string {
	used := s.spent.Usage
	return fmt.Sprintf("%s tokens in (%s cached), %s out, %s",
		ui.Tokens(used.Prompt()), ui.Tokens(used.CacheRead), ui.Tokens(used.Output), ui.Cost(s.spent.CostUSD()))
}

func (s status) modeName() string {
	if s.planning {
		return "plan mode"
	}
	return s.mode
}

func (c *conversation) tools(context.Context, string) error {
	names := c.agent.Toolbox().Gate.Tools.Names()
	c.tell(ui.Plain, cmp.Or(strings.Join(names, "\n"), "this profile has no tools"))
	return nil
}

func (c *conversation) mcp(context.Context, string) error {
	var rows [][]string
	for _, server := range c.agent.Toolbox().ServerStates() {
		rows = append(rows, []string{server.Name, server.State})
	}
	if len(rows) == 0 {
		c.tell(ui.Dim, "no MCP servers are set up; `bamboo mcp add` adds one")
		return nil
	}
	c.tellTable(rows)
	return nil
}

func (c *conversation) copyAnswer(context.Context, string) error {
	for _, message := range slices.Backward(c.agent.Messages()) {
		if answer := message.Answer(); message.Role == llm.Assistant && answer != "" {
			// It may well be pasted into a terminal.
			c.screen.setClipboard(text.Printable(text.LF(answer)))
			return nil
		}
	}
	return errors.New("there is no answer to copy yet")
}
