package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/schema"
)

// taskFlags are the flags of every command that gives an agent a task.
type taskFlags struct {
	*profileFlags
	attach    []string
	schema    string
	noSession bool
}

func newTaskFlags(flags *pflag.FlagSet) *taskFlags {
	f := &taskFlags{profileFlags: newProfileFlags(flags)}
	flags.Var((*listFlag)(&f.attach), "attach", "add a text `FILE` or an image to the prompt; repeatable")
	flags.StringVar(&f.schema, "output-schema", "", "the answer must fit the JSON Schema in `FILE`")
	flags.BoolVar(&f.noSession, "no-session", false, "save nothing, and so leave nothing to resume or undo")
	return f
}

// options returns what the flags ask of an agent whose events go to sink.
func (f *taskFlags) options(sink event.Sink) (agent.Options, error) {
	options := agent.Options{Events: sink, NoSession: f.noSession}
	if f.schema == "" {
		return options, nil
	}
	var err error
	options.Schema, err = schema.Load(f.schema)
	return options, usage(err)
}

// ownArgs is [profileFlags.args] for the flags that this type adds.
func (f *taskFlags) ownArgs() []string {
	return slices.Concat(flagArgs("attach", absolute(f.attach...)...), flagArgs("output-schema", absolute(f.schema)...), flagArgs("no-session", isSet(f.noSession)))
}

// args returns flags that give the same settings from any folder, and without the BAMBOO_* variables.
func (f *profileFlags) args(src config.Source, baseURL string) (args []string) {
	name := src.Profile
	if profile.IsPath(name) {
		name = absolute(name)[0]
	}
	for _, o := range src.Overrides {
		s := settings[slices.IndexFunc(settings, func(s setting) bool { return s.key == o.Key })]
		if s.form == commaList {
			o.Values = []string{strings.Join(o.Values, ",")}
		}
		for _, value := range o.Values {
			args = append(args, "--"+s.flag+"="+value)
		}
	}
	return slices.Concat(flagArgs("profile", name), args, flagArgs("base-url", baseURL), flagArgs("hook", f.hooks...),
		flagArgs("mcp-config", absolute(f.mcpConfigs...)...), flagArgs("log-file", absolute(f.logFile)...),
		flagArgs("no-hooks", isSet(f.noHooks)), flagArgs("trust", isSet(f.trust)), flagArgs("no-project-config", isSet(f.noProjectConfig)))
}

// flagArgs spells a flag once for each value that is not empty.
func flagArgs(flag string, values ...string) (args []string) {
	for _, value := range values {
		if value != "" {
			args = append(args, "--"+flag+"="+value)
		}
	}
	return args
}

func isSet(b bool) string { return map[bool]string{true: "true"}[b] }

func absolute(written ...string) (all []string) {
	for _, path := range written {
		if dir, err := os.Getwd(); err == nil && path != "" {
			path = paths.Abs(dir, path)
		}
		all = append(all, path)
	}
	return all
}
