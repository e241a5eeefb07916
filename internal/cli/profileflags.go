package cli

import (
	"cmp"
	"sync"

	"github.com/spf13/pflag"
	"github.com/spf13/viper"

	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/profile"
)

// profileFlags are the flags of every command that reads a profile.
type profileFlags struct {
	name            string
	cwd             string
	hooks           []string
	mcpConfigs      []string
	noHooks         bool
	logFile         string
	trust           bool
	noProjectConfig bool

	// These are no flags, but what a served job adds to its [config.Source].
	protect         []string
	secrets         []string
	secretVariables []string

	// flags are all of the command's, and hold the values of the settings.
	flags *pflag.FlagSet
	// ignoresVariables is true if the flags are stored ones, which hold what the variables said at the time.
	ignoresVariables bool
	// viper returns the command's instance. It is made at the first call, so only for the command that runs.
	viper func() *viper.Viper
}

// workspaceFlag is for commands that need only the workspace.
func workspaceFlag(flags *pflag.FlagSet) *profileFlags {
	f := &profileFlags{flags: flags}
	f.viper = sync.OnceValue(func() *viper.Viper {
		v := newViper(flags)
		if !f.ignoresVariables {
			bindVariables(v)
		}
		return v
	})
	flags.SortFlags = false
	flags.StringVarP(&f.cwd, "cwd", "C", "", "use `DIR` as the workspace")
	return f
}

func newProfileFlags(flags *pflag.FlagSet) *profileFlags {
	f := workspaceFlag(flags)
	flags.StringVar(&f.name, "profile", "", "a profile's `NAME` or file (default coder)")
	flags.String("base-url", "", "the `URL` of the named model's provider")
	for _, s := range settings {
		s.addTo(flags)
	}
	flags.Var((*listFlag)(&f.hooks), "hook", "run a command at an event, as `EVENT[:MATCHER]=COMMAND`; repeatable")
	flags.Var((*listFlag)(&f.mcpConfigs), "mcp-config", "add the MCP servers of an mcpServers `FILE`; repeatable")
	flags.BoolVar(&f.noHooks, "no-hooks", false, "run no command hooks")
	flags.StringVar(&f.logFile, "log-file", "", "append a line of JSON for each event to `FILE`")
	flags.BoolVar(&f.trust, "trust", false, "use this folder's config for this run")
	flags.BoolVar(&f.noProjectConfig, "no-project-config", false, "ignore this folder's config and AGENTS.md")
	return f
}

func (f *profileFlags) workspace() (string, error) { return config.Workspace(f.cwd) }

func (f *profileFlags) baseURL() string { return f.viper().GetString("base-url") }

// overrides returns the profile keys that flags and variables set.
func (f *profileFlags) overrides() []profile.Override {
	var all []profile.Override
	for _, s := range settings {
		if override, isGiven := s.override(f.flags, f.viper()); isGiven {
			all = append(all, override)
		}
	}
	return all
}

// source says what the flags ask to have loaded.
func (f *profileFlags) source() config.Source {
	return f.sourceWith(f.overrides(), f.baseURL())
}

// argsGiven spells what the flags say, with no defaults and nothing from variables.
func (f *profileFlags) argsGiven() []string {
	flagsAlone := *f
	flagsAlone.viper = sync.OnceValue(func() *viper.Viper { return newViper(f.flags) })
	source := flagsAlone.source()
	source.Profile = flagsAlone.viper().GetString("profile")
	return sourceArgs(source)
}

// sourceWith is [profileFlags.source] for a command that has changed the overrides or the base URL.
func (f *profileFlags) sourceWith(overrides []profile.Override, baseURL string) config.Source {
	source := config.Source{
		Workspace:       f.cwd,
		Profile:         cmp.Or(f.viper().GetString("profile"), profile.Default),
		Overrides:       overrides,
		Hooks:           f.hooks,
		MCPConfigs:      f.mcpConfigs,
		Protect:         f.protect,
		Secrets:         f.secrets,
		SecretVariables: f.secretVariables,
		Trust:           f.trust,
		NoProject:       f.noProjectConfig,
		BaseURL:         baseURL,
		NoHooks:         f.noHooks,
		LogFile:         f.logFile,
	}
	source.Args = sourceArgs(source)
	return source
}

// load loads what the flags ask for, and sends the warnings about it to sink.
func (f *profileFlags) load(sink event.Sink) (*config.Config, error) {
	return load(f.source(), sink)
}

// load loads a source, and sends the warnings about it to sink.
func load(source config.Source, sink event.Sink) (*config.Config, error) {
	c, err := source.Load()
	if err != nil {
		return nil, err
	}
	sendWarnings(c, sink)
	return c, nil
}

func sendWarnings(c *config.Config, sink event.Sink) {
	for _, warning := range c.Warnings {
		sink(event.Event{Agent: c.Name, Body: event.Warning{Message: warning}})
	}
}
