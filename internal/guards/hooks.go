package guards

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/foreign"
	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools/shell"
)

// addHooks registers hooks in the order in which they run: the caller's, commands, Go functions, watchers.
func (g *Guards) addHooks() error {
	g.Hooks = &hooks.Set{
		Run: hooks.Run{
			Session: g.options.Session,
			Cwd:     g.config.Workspace,
			Agent:   g.config.Name,
			Mode:    string(g.options.Rights.Mode()),
		},
		Warn: g.options.Warn,
	}
	caller := g.options.Caller
	if caller != nil {
		g.Hooks.Inherit(caller.Hooks)
	}

	if !g.config.NoHooks {
		if err := g.addCommandHooks(); err != nil {
			return err
		}
	}
	for _, entry := range g.options.Hooks {
		if err := g.Hooks.Add(entry); err != nil {
			return err
		}
	}
	if caller != nil {
		return nil // The watchers have come with the caller's hooks.
	}
	return g.addWatchers()
}

func (g *Guards) addWatchers() error {
	if g.options.Metrics != nil {
		g.Hooks.Watch("stats", g.options.Metrics)
	}
	if g.config.LogFile == "" {
		return nil
	}
	log, err := openLog(g.config.LogFile)
	if err != nil {
		return err
	}
	g.log = log
	g.Hooks.Watch("log", hooks.NewLog(log, g.Hide))
	return nil
}

// addCommandHooks adds the profile's hooks and Claude Code's, less those that have come from the caller.
func (g *Guards) addCommandHooks() error {
	if lapsed := g.config.Foreign.Lapsed; len(lapsed) > 0 {
		return fmt.Errorf("the hooks of %s were trusted, and something there has changed since; "+
			"read it and run `bamboo trust`, or pass --no-hooks to go on unguarded", lapsed[0])
	}
	written := g.config.Profile.Hooks
	for _, moment := range slices.Sorted(maps.Keys(written)) {
		for _, hook := range written[moment] {
			if g.inherits(moment, hook) {
				continue
			}
			if err := g.addProfileHook(moment, hook); err != nil {
				return fmt.Errorf("%s: %w", hook.Command.Source, err)
			}
		}
	}

	if g.options.Caller != nil {
		return nil
	}
	for _, hook := range g.config.Foreign.Hooks {
		if err := g.addForeignHook(hook); err != nil {
			return fmt.Errorf("%s: %w", hook.Source, err)
		}
	}
	return nil
}

// inherits reports whether the caller has the very same hook.
func (g *Guards) inherits(moment string, hook profile.Hook) bool {
	caller := g.options.Caller
	if caller == nil {
		return false
	}
	return slices.ContainsFunc(caller.config.Profile.Hooks[moment], func(theirs profile.Hook) bool {
		return theirs.Command == hook.Command && theirs.Matcher == hook.Matcher
	})
}

func (g *Guards) addProfileHook(moment string, hook profile.Hook) error {
	event, err := hooks.ParseEvent(moment)
	if err != nil {
		return err
	}
	command := &hooks.Command{
		Line:    hook.Command.Text,
		Dir:     folderOf(g.config, hook),
		Env:     shell.Environ(g.options.Secrets.Environ(), profile.Assignments(hook.Env)),
		Timeout: time.Duration(hook.Timeout),
	}
	g.pinScripts(command)

	entry := hooks.Entry{
		Hook:     command,
		Name:     hookName(command.Line),
		Event:    event,
		Matcher:  hook.Matcher,
		FailOpen: hook.OnError == "continue",
	}
	if err := g.Hooks.Add(entry); err != nil {
		return err
	}
	if !entry.MatchesAny(g.options.ToolNames) { // A guard that can never fire guards nothing.
		g.options.Warn(fmt.Sprintf("%s: the matcher %q matches no tool; `bamboo tools list` names them",
			hook.Command.Source, hook.Matcher))
	}
	return nil
}

// folderOf returns where a hook runs: in the project whose config names it, or else in the workspace. But a hook
// that names a script of the run's own workspace stays there, or a task could choose the script by naming a folder.
func folderOf(c *config.Config, hook profile.Hook) string {
	if hook.Command.Base != "" {
		return hook.Command.Base
	}
	workspace := c.Workspace
	runWorkspace := c.RunWorkspace()
	if runWorkspace == "" {
		return workspace
	}
	foundInTask := policy.Scripts(hook.Command.Text, workspace)
	for _, script := range policy.Scripts(hook.Command.Text, runWorkspace) {
		if !slices.Contains(foundInTask, script) {
			return runWorkspace
		}
	}
	return workspace
}

func (g *Guards) addForeignHook(written foreign.Hook) error {
	hook, err := hooks.NewClaude(written.Event, written.Matcher)
	if err != nil {
		return err
	}
	hook.Line = written.Line
	hook.Dir = written.Project
	hook.Env = shell.Environ(g.options.Secrets.Environ(), []string{"CLAUDE_PROJECT_DIR=" + written.Project})
	hook.Timeout = written.Timeout
	hook.Async = written.Async
	hook.Transcript = journal.Path(g.options.Session)
	hook.Resumed = g.options.Resumed
	if len(written.If) > 0 {
		hook.Applies = g.matchesAnyOf(written.If, written.Source)
	}
	g.pinScripts(&hook.Command)

	for _, entry := range hook.Entries(hookName(written.Line)) {
		if err := g.Hooks.Add(entry); err != nil {
			return err
		}
	}
	return nil
}

// matchesAnyOf returns a test for the calls that one of the rules might match. In doubt it says yes.
func (g *Guards) matchesAnyOf(rules []string, source string) func(llm.Call) bool {
	matcher := g.options.Rights.Matcher(rules, source)
	return func(call llm.Call) bool {
		action, err := g.options.Tools().Prepare(call)
		return err != nil || matcher.Judge(call.Name, action).Verdict != policy.Allow
	}
}

// ScriptsOf lists the scripts that a profile's hooks would run, for an agent that has not been built yet.
func ScriptsOf(c *config.Config) []string {
	if c.NoHooks {
		return nil
	}
	var scripts []string
	for _, hooks := range c.Profile.Hooks {
		for _, hook := range hooks {
			scripts = append(scripts, policy.Scripts(hook.Command.Text, folderOf(c, hook))...)
		}
	}
	return c.Real(scripts)
}

// pinScripts makes a hook fail if a script that it names is changed, and lists those scripts.
func (g *Guards) pinScripts(command *hooks.Command) {
	line := strings.ReplaceAll(command.Line, "$CLAUDE_PROJECT_DIR", ".")
	scripts := policy.Scripts(line, command.Dir)
	command.Pin(scripts)
	g.commands = append(g.commands, command)
	g.Scripts = append(g.Scripts, g.config.Real(scripts)...)
}

// CheckScripts returns an error if the script of any hook has changed since the run began.
func (g *Guards) CheckScripts() error {
	for _, command := range g.commands {
		if err := command.CheckPinned(); err != nil {
			return err
		}
	}
	return nil
}

func hookName(line string) string { return text.Clip(text.OneLine(line), 60) }
