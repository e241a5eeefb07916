package repl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
)

// command is something that the user can type after a slash.
type command struct {
	name, args, help string
	// early is true if it works before there is a model.
	early bool
	run   func(c *conversation, ctx context.Context, arg string) error
}

func commands() []command {
	return []command{
		{"/help", "", "show this", true, (*conversation).help},
		{"/model", "[PROVIDER/ID]", "show or change the model", true, setting("model", func(a *agent.Agent) string { return a.Model().Name })},
		{"/thinking", "[LEVEL]", "none, low, medium or high", false, setting("thinking", func(a *agent.Agent) string { return cmp.Or(a.Profile.Thinking, "the model's own") })},
		{"/mode", "[MODE]", "read-only, ask, auto or full", false, setting("permissions.mode", func(a *agent.Agent) string { return a.Profile.Permissions.Mode })},
		{"/network", "[on|off]", "let commands use the network", false, setting("sandbox.network", func(a *agent.Agent) string { return fmt.Sprint(a.Profile.Sandbox.Network) })},
		{"/compact", "", "make room in the context", false, (*conversation).compact},
		{"/undo", "[force]", "take back the last changes", false, (*conversation).undo},
		{"/diff", "", "show the last changes", false, (*conversation).diff},
		{"/cost", "", "tokens and cost so far", true, (*conversation).cost},
		{"/tools", "", "list the tools", false, (*conversation).tools},
		{"/resume", "[ID]", "list sessions, or open one", true, (*conversation).reopen},
		{"/clear", "", "start a new session", true, func(c *conversation, ctx context.Context, _ string) error { return c.switchTo(ctx, "") }},
		{"/exit", "", "leave", true, func(c *conversation, _ context.Context, _ string) error { c.leave = true; return nil }},
	}
}

// builtIn returns the command that a line names, or nil.
func builtIn(line string) (_ *command, arg string) {
	name, arg := agent.SplitCommand(line)
	for _, known := range commands() {
		if known.name == "/"+name {
			return &known, arg
		}
	}
	return nil, ""
}

func commandNames(found []agent.Command) (names []string) {
	for _, known := range commands() {
		names = append(names, known.name)
	}
	for _, known := range found {
		names = append(names, "/"+known.Name)
	}
	return names
}

func (c *conversation) command(ctx context.Context, known *command, arg string) error {
	if c.agent == nil && !known.early {
		if err := c.connect(ctx); err != nil {
			return err
		}
	}
	return known.run(c, ctx, arg)
}

// checkCommand catches a misspelling of any command. The agent knows only its own.
func (c *conversation) checkCommand(line string) error {
	name, _ := agent.SplitCommand(line)
	names := commandNames(c.agent.Commands())
	if _, err := os.Stat("/" + name); err == nil || slices.Contains(names, "/"+name) {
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

func (c *conversation) help(context.Context, string) error {
	var b strings.Builder
	for _, known := range commands() {
		fmt.Fprintf(&b, "%-22s%s\n", known.name+" "+known.args, known.help)
	}
	for _, found := range c.state.commands {
		fmt.Fprintf(&b, "%-21s %s\n", text.OneLine("/"+found.Name+" "+found.Hint), text.Clip(text.OneLine(found.Description), 50))
	}
	c.tell(ui.Plain, b.String()+`!COMMAND              run it yourself, unsandboxed
@FILE                 attach a file; Tab completes
Ctrl-J, Alt-Enter     new line
Up, Down, Ctrl-R      history, and search in it
Ctrl-G                write in $EDITOR
Esc, Ctrl-C           stop the turn
Ctrl-D                leave`)
	return nil
}

// setting is a command that shows a profile key, after changing it if given a value.
func setting(key string, show func(*agent.Agent) string) func(*conversation, context.Context, string) error {
	return func(c *conversation, ctx context.Context, value string) error {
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
		c.tell(ui.Dim, key+": "+show(c.agent))
		return nil
	}
}

func (c *conversation) compact(ctx context.Context, _ string) error {
	shrank, err := c.agent.Compact(ctx)
	if err == nil && !shrank {
		c.tell(ui.Dim, "there is nothing to compact")
	}
	return err
}

// released runs f while the session is closed, since undo must have it to itself.
func (c *conversation) released(ctx context.Context, f func(session string) error) error {
	session := c.agent.SavedID()
	if session == "" {
		return errors.New("nothing has been saved in this session")
	}
	c.agent.Close()
	c.agent, c.resume = nil, session
	return errors.Join(f(session), c.connect(context.WithoutCancel(ctx)))
}

func (c *conversation) undo(ctx context.Context, arg string) error {
	return c.released(ctx, func(session string) error {
		report, err := c.Undo(ctx, session, strings.TrimLeft(arg, "-") == "force")
		if err == nil {
			c.screen.say(strings.Split(strings.ReplaceAll(report, "pass --force", "type /undo force"), "\n")...)
		}
		return err
	})
}

func (c *conversation) diff(ctx context.Context, _ string) error {
	diff, err := c.agent.LastChanges(ctx)
	if err == nil {
		c.screen.say(c.out.Diff(cmp.Or(diff, "no files have been changed"))...)
	}
	return err
}

func (c *conversation) cost(context.Context, string) error {
	c.tell(ui.Plain, fmt.Sprintf("%s tokens in (%s cached), %s out, %s", ui.Tokens(c.used.Prompt()), ui.Tokens(c.used.CacheRead), ui.Tokens(c.used.Output), ui.Cost(c.state.cost)))
	return nil
}

func (c *conversation) tools(context.Context, string) error {
	c.tell(ui.Plain, cmp.Or(strings.Join(c.agent.Tools().Names(), "\n"), "this profile has no tools"))
	return nil
}

func (c *conversation) reopen(ctx context.Context, prefix string) error {
	if prefix != "" {
		id, err := journal.Find(prefix)
		if err != nil {
			return err
		}
		return c.switchTo(ctx, id)
	}
	all, err := journal.List()
	var lines []string
	for _, s := range all {
		if s.Cwd == c.workspace && s.Origin == "" && len(lines) < 10 {
			lines = append(lines, fmt.Sprintf("/resume %.8s  %s  %s", s.ID, s.Updated.Local().Format("Jan 02 15:04"), text.Clip(s.Title, 40)))
		}
	}
	c.tell(ui.Plain, cmp.Or(strings.Join(lines, "\n"), "no session has been saved in this folder"))
	return err
}

// switchTo opens another session, or a new one. If that fails, the present one goes on.
func (c *conversation) switchTo(ctx context.Context, session string) error {
	present := c.agent
	if present != nil && present.ID() == session {
		return nil
	}
	c.agent, c.resume = nil, session
	if err := c.connect(ctx); err != nil {
		c.agent, c.resume = present, ""
		return err
	}
	if present != nil {
		present.Close()
	}
	c.tell(ui.Dim, map[bool]string{true: "started a new session", false: "resumed session " + session}[session == ""])
	return nil
}

// runOwn runs the user's own command, with all their rights. The model is not told.
func (c *conversation) runOwn(ctx context.Context, line string) error {
	ran, err := proc.Capture(ctx, proc.Command{Argv: proc.Shell("exec 2>&1\n" + line), Dir: c.workspace, Env: os.Environ()}, nil, time.Hour)
	if ran.Stdout != "" {
		c.tell(ui.Plain, text.Abridge(text.Valid(ran.Stdout), 50_000))
	}
	if err == nil && ran.Code != 0 {
		return fmt.Errorf("exit code %d", ran.Code)
	}
	return err
}
