package repl

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/slash"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
	"github.com/bamboo/bamboo/internal/undo"
)

const (
	maxListedSessions = 10
	// maxOwnOutput and ownTimeout bound a command that the user runs with "!".
	maxOwnOutput = 50_000
	ownTimeout   = time.Hour
)

// builtIn is a slash command of the REPL's own.
type builtIn struct {
	name      string
	arguments string
	help      string
	// needsAgent is false if it works before there is a model.
	needsAgent bool
	run        func(c *conversation, ctx context.Context, argument string) error
}

func builtIns() []builtIn {
	return []builtIn{
		{name: "/help", help: "show this", run: (*conversation).help},
		{name: "/model", arguments: "[PROVIDER/ID]", help: "show or change the model", run: (*conversation).model},
		{
			name: "/thinking", arguments: "[LEVEL]", help: "none, low, medium or high",
			needsAgent: true, run: (*conversation).thinking,
		},
		{
			name: "/mode", arguments: "[MODE]", help: "read-only, ask, auto or full",
			needsAgent: true, run: (*conversation).mode,
		},
		{
			name: "/network", arguments: "[on|off]", help: "let commands use the network",
			needsAgent: true, run: (*conversation).network,
		},
		{name: "/compact", help: "make room in the context", needsAgent: true, run: (*conversation).compact},
		{
			name: "/undo", arguments: "[force]", help: "take back the last changes",
			needsAgent: true, run: (*conversation).undo,
		},
		{name: "/diff", help: "show the last changes", needsAgent: true, run: (*conversation).diff},
		{name: "/cost", help: "tokens and cost so far", run: (*conversation).cost},
		{name: "/tools", help: "list the tools", needsAgent: true, run: (*conversation).tools},
		{name: "/resume", arguments: "[ID]", help: "list sessions, or open one", run: (*conversation).reopen},
		{name: "/clear", help: "start a new session", run: (*conversation).clear},
		{name: "/exit", help: "leave", run: (*conversation).exit},
	}
}

// findBuiltIn returns the command that a line names, or nil.
func findBuiltIn(line string) (found *builtIn, argument string) {
	name, argument := slash.Split(line)
	for _, known := range builtIns() {
		if known.name == "/"+name {
			return &known, argument
		}
	}
	return nil, ""
}

// commandNames lists the built-in commands and the agent's, each with its slash.
func commandNames(ofAgent []slash.Command) []string {
	var names []string
	for _, known := range builtIns() {
		names = append(names, known.name)
	}
	for _, known := range ofAgent {
		names = append(names, "/"+known.Name)
	}
	return names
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
	names := commandNames(slash.List(c.agent.Toolbox()))
	if name == "" || slash.IsPath(name) || slices.Contains(names, "/"+name) {
		return nil
	}
	return fmt.Errorf("unknown command /%s; %s", name, text.Suggest("/"+name, names))
}

// tell shows text from anywhere.
func (c *conversation) tell(style ui.Style, message string) {
	lines := strings.Split(strings.TrimRight(text.Printable(message), "\n"), "\n")
	for i, line := range lines {
		lines[i] = c.out.Paint(style, line)
	}
	c.screen.say(lines...)
}

const keysHelp = `!COMMAND              run it yourself, unsandboxed
@FILE                 attach a file; Tab completes
Ctrl-J, Alt-Enter     new line
Up, Down, Ctrl-R      history, and search in it
Ctrl-G                write in $EDITOR
Esc, Ctrl-C           stop the turn
Ctrl-D                leave`

func (c *conversation) help(context.Context, string) error {
	var lines strings.Builder
	for _, known := range builtIns() {
		fmt.Fprintf(&lines, "%-22s%s\n", known.name+" "+known.arguments, known.help)
	}
	for _, found := range c.state.commands {
		usage := text.OneLine("/" + found.Name + " " + found.Hint)
		fmt.Fprintf(&lines, "%-21s %s\n", usage, text.Clip(text.OneLine(found.Description), 50))
	}
	c.tell(ui.Plain, lines.String()+keysHelp)
	return nil
}

func (c *conversation) model(ctx context.Context, value string) error {
	return c.setting(ctx, "model", value, func() string { return c.agent.Model().Name })
}

func (c *conversation) thinking(ctx context.Context, value string) error {
	return c.setting(ctx, "thinking", value, func() string {
		return cmp.Or(c.agent.Config().Profile.Thinking, "the model's own")
	})
}

func (c *conversation) mode(ctx context.Context, value string) error {
	return c.setting(ctx, "permissions.mode", value, func() string { return string(c.agent.Toolbox().Rights.Mode()) })
}

func (c *conversation) network(ctx context.Context, value string) error {
	return c.setting(ctx, "sandbox.network", value, func() string {
		return strconv.FormatBool(c.agent.Toolbox().Rights.Sandbox.Network)
	})
}

// setting shows a profile key, after changing it if it is given a value. A change that fails is taken back.
func (c *conversation) setting(ctx context.Context, key, value string, present func() string) error {
	before := maps.Clone(c.settings)
	if value != "" {
		c.settings[key] = value
	}
	if value != "" || c.agent == nil {
		if err := c.connect(ctx); err != nil {
			c.settings = before
			return err
		}
	}
	c.tell(ui.Dim, key+": "+present())
	return nil
}

func (c *conversation) compact(ctx context.Context, _ string) error {
	shrank, err := c.agent.Compact(ctx)
	if err == nil && !shrank {
		c.tell(ui.Dim, "there is nothing to compact")
	}
	return err
}

func (c *conversation) undo(_ context.Context, argument string) error {
	report, err := c.agent.Undo(undo.Options{
		Here:       c.workspace,
		Force:      strings.TrimLeft(argument, "-") == "force",
		HowToForce: "type /undo force",
	})
	if err != nil {
		return err
	}
	c.screen.say(c.out.DescribeUndo(report)...)
	return nil
}

func (c *conversation) diff(_ context.Context, _ string) error {
	diff, err := c.agent.LastChanges()
	if err != nil {
		return err
	}
	c.screen.say(c.out.Diff(cmp.Or(diff, "no files have been changed"))...)
	return nil
}

func (c *conversation) cost(context.Context, string) error {
	c.tell(ui.Plain, fmt.Sprintf("%s tokens in (%s cached), %s out, %s",
		ui.Tokens(c.used.Prompt()), ui.Tokens(c.used.CacheRead), ui.Tokens(c.used.Output), ui.Cost(c.state.cost)))
	return nil
}

func (c *conversation) tools(context.Context, string) error {
	names := c.agent.Toolbox().Gate.Tools.Names()
	c.tell(ui.Plain, cmp.Or(strings.Join(names, "\n"), "this profile has no tools"))
	return nil
}

func (c *conversation) reopen(ctx context.Context, prefix string) error {
	if prefix == "" {
		return c.listSessions()
	}
	session, err := journal.Find(prefix)
	if err != nil {
		return err
	}
	if c.agent != nil && c.agent.ID() == session {
		return nil
	}
	if err := c.switchTo(ctx, session); err != nil {
		return err
	}
	c.tell(ui.Dim, "resumed session "+session)
	return nil
}

// listSessions shows the latest that a person started in this folder.
func (c *conversation) listSessions() error {
	sessions, err := journal.List()
	if err != nil {
		return err
	}
	var lines []string
	for _, session := range sessions {
		if session.Cwd == c.workspace && session.Origin == "" && len(lines) < maxListedSessions {
			updated := session.Updated.Local().Format("Jan 02 15:04")
			title := text.Clip(session.Title, 40)
			lines = append(lines, fmt.Sprintf("/resume %.8s  %s  %s", session.ID, updated, title))
		}
	}
	c.tell(ui.Plain, cmp.Or(strings.Join(lines, "\n"), "no session has been saved in this folder"))
	return nil
}

func (c *conversation) clear(ctx context.Context, _ string) error {
	if err := c.switchTo(ctx, ""); err != nil {
		return err
	}
	c.tell(ui.Dim, "started a new session")
	return nil
}

// switchTo opens another session, or a new one. If that fails, the present one goes on.
func (c *conversation) switchTo(ctx context.Context, session string) error {
	present := c.agent
	c.agent = nil
	c.resume = session
	if err := c.connect(ctx); err != nil {
		c.agent = present
		c.resume = ""
		return err
	}
	if present != nil {
		present.Close()
	}
	return nil
}

func (c *conversation) exit(context.Context, string) error {
	c.leave = true
	return nil
}

// runOwn runs the user's own command, with all their rights. The model is not told.
func (c *conversation) runOwn(ctx context.Context, line string) error {
	command := proc.Command{Argv: proc.Shell("exec 2>&1\n" + line), Dir: c.workspace, Env: os.Environ()}
	ran, err := proc.Capture(ctx, command, nil, ownTimeout)
	if ran.Stdout != "" {
		c.tell(ui.Plain, text.Abridge(text.Valid(ran.Stdout), maxOwnOutput))
	}
	if err == nil && ran.Code != 0 {
		return fmt.Errorf("exit code %d", ran.Code)
	}
	return err
}
