package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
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
	withheld               []string // keys whose flags are not for the profile
	firstProvider          string
	typed                  map[string]string    // by key, in the REPL
	values                 map[string]*[]string // by flag
}

// listFlag keeps every value of a flag. pflag's own takes a 4 kB buffer to print its default: 3 MB over the whole tree.
type listFlag []string

func (l *listFlag) Set(value string) error { *l = append(*l, value); return nil }
func (l *listFlag) String() string         { return strings.Join(*l, ",") }
func (*listFlag) Type() string             { return "stringArray" } // by which completion knows that it repeats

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
		f.values[s.flag] = new([]string)
		if s.form != toggle {
			flags.VarP((*listFlag)(f.values[s.flag]), s.flag, s.short, s.help)
			continue
		}
		flags.BoolFunc(s.flag, s.help, func(value string) error {
			*f.values[s.flag] = []string{value}
			return nil
		})
	}
	flags.Var((*listFlag)(&f.hooks), "hook", "run a command at an event, as `EVENT[:MATCHER]=COMMAND`; repeatable")
	flags.Var((*listFlag)(&f.mcpConfigs), "mcp-config", "add the MCP servers of an mcpServers `FILE`; repeatable")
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

func (f *profileFlags) workspace() (string, error) { return config.Workspace(f.cwd) }

// source says what the flags ask to have loaded.
func (f *profileFlags) source() config.Source {
	source := config.Source{
		Workspace:  f.cwd,
		Profile:    cmp.Or(f.name, os.Getenv("BAMBOO_PROFILE"), profile.Default),
		Overrides:  slices.DeleteFunc(f.overrides(), func(o profile.Override) bool { return slices.Contains(f.withheld, o.Key) }),
		Hooks:      f.hooks,
		MCPConfigs: f.mcpConfigs,
		Trust:      f.trust,
		NoProject:  f.noProjectConfig,
		BaseURL:    cmp.Or(f.baseURL, os.Getenv("BAMBOO_BASE_URL")),
		NoHooks:    f.noHooks,
		LogFile:    f.logFile,
	}
	// A base URL was given for one provider, and another's key must not go there.
	if model := f.typed["model"]; model != "" && config.Provider(model) != cmp.Or(f.firstProvider, "compat") {
		source.BaseURL = ""
	}
	source.Args = f.args(source, source.BaseURL)
	return source
}

// load loads what the flags ask for, and sends the warnings about it to sink.
func (f *profileFlags) load(sink event.Sink) (*config.Config, error) {
	return load(f.source(), sink)
}

func load(source config.Source, sink event.Sink) (*config.Config, error) {
	c, err := source.Load()
	if err != nil {
		return nil, err
	}
	for _, warning := range c.Warnings {
		sink(event.Event{Agent: c.Name, Body: event.Warning{Message: warning}})
	}
	return c, nil
}
