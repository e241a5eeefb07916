package cli

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/setup"

	"github.com/spf13/pflag"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/profile"
)

// setting is a flag that overrides a profile key. If it takes one value, so does the variable
// BAMBOO_<FLAG>. Values are checked where a file's are, so all three give the same errors.
type setting struct {
	flag, short, key string
	form             form
	help             string
}

type form int

const (
	single form = iota
	commaList
	repeated // each use adds to a list
	toggle
)

var settings = []setting{
	{"model", "m", "model", single, "the model, as `PROVIDER/ID`"},
	{"fallback-model", "", "fallback_model", single, "a `model` that takes over when retries run out"},
	{"thinking", "", "thinking", single, "reasoning `level`: none, low, medium or high"},
	{"temperature", "", "temperature", single, "sampling temperature `T`, sent only when set"},
	{"max-tokens", "", "max_tokens", single, "cap one reply at `N` tokens"},
	{"context-window", "", "context_window", single, "take the model's window to be `N` tokens"},
	{"strategy", "", "strategy", single, "`react`, or plan for a read-only planning pass first"},
	{"system-prompt", "", "system_prompt", single, "replace the system prompt with `TEXT`"},
	{"append-system-prompt", "", "append_system_prompt", single, "add `TEXT` to the system prompt"},
	{"max-iterations", "", "limits.iterations", single, "stop after `N` replies (default 200)"},
	{"max-cost", "", "limits.cost_usd", single, "stop after spending `USD`"},
	{"max-total-tokens", "", "limits.total_tokens", single, "stop after using `N` tokens"},
	{"timeout", "", "limits.timeout", single, "stop after a `DURATION` such as 10m"},
	{"max-retries", "", "limits.retries", single, "retry a failed request `N` times (default 5)"},
	{"max-revisions", "", "limits.revisions", single, "send a failing answer back `N` times at most (default 3)"},
	{"idle-timeout", "", "limits.idle_timeout", single, "retry when the model is silent for `DURATION`"},
	{"allowed-tools", "", "tools.allowed", commaList, "offer only these `tools`; globs work"},
	{"disallowed-tools", "", "tools.disallowed", commaList, "do not offer these `tools`"},
	{"permission-mode", "", "permissions.mode", single, "the `mode`: read-only, ask, auto (the default) or full"},
	{"allow", "", "permissions.allow", repeated, "do not ask about calls that match `RULE`; repeatable"},
	{"ask", "", "permissions.ask", repeated, "ask about calls that match `RULE`; repeatable"},
	{"deny", "", "permissions.deny", repeated, "refuse calls that match `RULE`; repeatable"},
	{"add-dir", "", "permissions.add_dirs", repeated, "treat `DIR` as part of the workspace; repeatable"},
	{"network", "", "sandbox.network", toggle, "let commands use the network"},
	{"sandbox", "", "sandbox.mode", single, "`auto`, or none to run commands unconfined under the same rules"},
	{"verify", "", "verify", single, "a `COMMAND` that must pass before the run is ok"},
}

// profileFlags are the flags of every command that reads a profile.
type profileFlags struct {
	name, cwd, baseURL     string
	trust, noProjectConfig bool
	hooks, mcpConfigs      []string
	noHooks                bool
	logFile                string
	firstProvider          string
	typed                  map[string]string    // by key, in the REPL
	values                 map[string]*[]string // by flag
}

// workspaceFlag is for commands that need only the workspace.
func workspaceFlag(flags *pflag.FlagSet) *profileFlags {
	f := &profileFlags{values: map[string]*[]string{}}
	flags.SortFlags = false
	flags.StringVarP(&f.cwd, "cwd", "C", "", "use `DIR` as the workspace")
	return f
}

func newProfileFlags(flags *pflag.FlagSet) *profileFlags {
	f := workspaceFlag(flags)
	flags.StringVar(&f.name, "profile", "", "a profile's `NAME` or file (default coder)")
	flags.StringVar(&f.baseURL, "base-url", "", "the `URL` of the named model's provider")
	for _, s := range settings {
		if s.form != toggle {
			f.values[s.flag] = flags.StringArrayP(s.flag, s.short, nil, s.help)
			continue
		}
		f.values[s.flag] = new([]string)
		flags.BoolFunc(s.flag, s.help, func(value string) error {
			*f.values[s.flag] = []string{value}
			return nil
		})
	}
	flags.StringArrayVar(&f.hooks, "hook", nil, "run a command at an event, as `EVENT[:MATCHER]=COMMAND`; repeatable")
	flags.StringArrayVar(&f.mcpConfigs, "mcp-config", nil, "add the MCP servers of an mcpServers `FILE`; repeatable")
	flags.BoolVar(&f.noHooks, "no-hooks", false, "run no command hooks")
	flags.StringVar(&f.logFile, "log-file", "", "append a line of JSON for each event to `FILE`")
	flags.BoolVar(&f.trust, "trust", false, "use this folder's config for this run")
	flags.BoolVar(&f.noProjectConfig, "no-project-config", false, "ignore this folder's config and AGENTS.md")
	return f
}

func (f *profileFlags) overrides() []profile.Override {
	var all []profile.Override
	for _, s := range settings {
		o := profile.Override{Source: "--" + s.flag, Key: s.key, Values: *f.values[s.flag], List: s.form == commaList || s.form == repeated, Add: s.form == repeated}
		variable := "BAMBOO_" + strings.ToUpper(strings.ReplaceAll(s.flag, "-", "_"))
		if value := os.Getenv(variable); len(o.Values) == 0 && value != "" {
			o.Source, o.Values = variable, []string{value}
		}
		switch {
		case len(o.Values) == 0:
			continue
		case s.flag == "add-dir": // from where the user is, as any path in a flag
			for i, dir := range o.Values {
				o.Values[i], _ = filepath.Abs(dir)
			}
		case s.form == repeated:
		case s.form == commaList:
			o.Values = strings.Fields(strings.ReplaceAll(strings.Join(o.Values, ","), ",", " "))
		default:
			o.Values = o.Values[len(o.Values)-1:]
		}
		all = append(all, o)
	}
	for key, value := range f.typed {
		all = append(all, profile.Override{Source: key, Key: key, Values: []string{value}})
	}
	return all
}

func (f *profileFlags) workspace() (string, error) {
	dir, err := filepath.Abs(f.cwd)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err == nil {
		_, err = os.Stat(dir + string(filepath.Separator) + ".")
	}
	if err != nil {
		return "", usage(fmt.Errorf("cannot use %s as the workspace: %w; give -C an existing folder", cmp.Or(f.cwd, "this folder"), paths.Cause(err)))
	}
	return dir, nil
}

func (f *profileFlags) sources(workspace string) profile.Sources {
	src := profile.Sources{Name: cmp.Or(f.name, os.Getenv("BAMBOO_PROFILE"), profile.Default), Overrides: f.overrides()}
	if !f.noProjectConfig {
		src.Projects = profile.Projects(workspace)
		src.Trusted = f.trust || profile.Trusted(src.Projects)
	}
	return src
}

// load merges the profile and returns the configuration of an agent whose events go to sink.
func (f *profileFlags) load(sink event.Sink) (*agent.Config, *profile.Loaded, error) {
	workspace, err := f.workspace()
	if err != nil {
		return nil, nil, err
	}
	src := f.sources(workspace)
	loaded, err := profile.Load(src)
	if err == nil {
		err = f.applyHooks(&loaded.Profile)
	}
	var found *setup.Setup
	if err == nil {
		found, err = f.findSetup(workspace, loaded)
	}
	if err != nil {
		return nil, nil, usage(err)
	}
	c := &agent.Config{
		Name: strings.TrimSuffix(filepath.Base(src.Name), filepath.Ext(src.Name)), Profile: &loaded.Profile, Workspace: workspace,
		BaseURL: cmp.Or(f.baseURL, os.Getenv("BAMBOO_BASE_URL")), Setup: *found, Events: sink, LogFile: f.logFile,
	}
	// A base URL was given for one provider, and another's key must not go there.
	if provider, _, _ := strings.Cut(loaded.Model, "/"); f.typed["model"] == "" {
		f.firstProvider = provider
	} else if provider != cmp.Or(f.firstProvider, "compat") {
		c.BaseURL = ""
	}
	c.Args, c.Files = f.args(src, c.BaseURL), append(absolute(f.mcpConfigs...), slices.DeleteFunc(slices.Clone(loaded.Files), func(file string) bool { return !filepath.IsAbs(file) })...)
	warn := func(message string) { sink(event.Event{Agent: c.Name, Body: event.Warning{Message: message}}) }
	if untrusted := slices.Concat(loaded.Untrusted, found.Untrusted); len(untrusted) > 0 {
		warn("new or changed, and so not trusted but for deny and ask rules: " + strings.Join(untrusted, ", ") + ". Read them, then run `bamboo trust`")
	}
	for _, note := range found.Notes {
		if note.Urgent {
			warn(note.String())
		}
	}
	return c, loaded, nil
}

// findSetup reads other agents' files. Their MCP servers join the profile's, which win a clash
// unless --mcp-config is on the other side of it.
func (f *profileFlags) findSetup(workspace string, p *profile.Loaded) (*setup.Setup, error) {
	found := setup.Find(setup.Options{Workspace: workspace, NoProject: f.noProjectConfig, Trust: f.trust})
	maps.Copy(found.Servers, p.MCPServers)
	for _, path := range f.mcpConfigs {
		if err := found.ReadServers(path, workspace); err != nil {
			return nil, fmt.Errorf("--mcp-config: %w", err)
		}
	}
	if p.MCPServers, found.Lapsed = found.Servers, append(found.Lapsed, p.Lapsed...); f.noHooks {
		found.Hooks, found.Lapsed = nil, nil
	}
	return found, nil
}

func (f *profileFlags) applyHooks(p *profile.Profile) error {
	for _, written := range f.hooks {
		when, command, _ := strings.Cut(written, "=")
		name, matcher, _ := strings.Cut(when, ":")
		if strings.TrimSpace(command) == "" {
			return fmt.Errorf("--hook %q has no command; write it like preToolUse:shell=./guard.sh", written)
		}
		if p.Hooks == nil {
			p.Hooks = map[string][]profile.Hook{}
		}
		p.Hooks[name] = append(p.Hooks[name], profile.Hook{Matcher: matcher, Command: profile.Located{Text: command, Source: "--hook"}})
	}
	if f.noHooks {
		p.Hooks = nil
	}
	return nil
}
