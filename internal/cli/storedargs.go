package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/profile"
)

// sourceArgs returns flags that give the same source from any folder, and without the BAMBOO_* variables.
// They are what a scheduled job stores.
func sourceArgs(source config.Source) []string {
	var args storedArgs
	if profile.IsPath(source.Profile) {
		args.addPaths("profile", source.Profile)
	} else {
		args.addUnlessEmpty("profile", source.Profile)
	}
	for _, override := range source.Overrides {
		args.addOverride(override)
	}
	args.addUnlessEmpty("base-url", source.BaseURL)
	args.addUnlessEmpty("hook", source.Hooks...)
	args.addPaths("mcp-config", source.MCPConfigs...)
	args.addPaths("log-file", source.LogFile)
	args.addToggle("no-hooks", source.NoHooks)
	args.addToggle("trust", source.Trust)
	args.addToggle("no-project-config", source.NoProject)
	return args
}

// storedArgs are flags, each spelled --NAME=VALUE.
type storedArgs []string

func (args *storedArgs) add(flag, value string) {
	*args = append(*args, "--"+flag+"="+value)
}

// addOverride spells an override of one of the [settings]. It keeps an empty value, since that overrides too.
func (args *storedArgs) addOverride(override profile.Override) {
	index := slices.IndexFunc(settings, func(s setting) bool { return s.key == override.Key })
	s := settings[index]

	if s.form == commaList {
		args.add(s.flag, strings.Join(override.Values, ","))
		return
	}
	for _, value := range override.Values {
		args.add(s.flag, value)
	}
}

// addUnlessEmpty spells the flag once for each value that is not empty.
func (args *storedArgs) addUnlessEmpty(flag string, values ...string) {
	for _, value := range values {
		if value != "" {
			args.add(flag, value)
		}
	}
}

// addPaths spells the flag once for each path that is not empty, and makes the path absolute.
func (args *storedArgs) addPaths(flag string, written ...string) {
	for _, path := range written {
		if path == "" {
			continue
		}
		if dir, err := os.Getwd(); err == nil {
			path = paths.Abs(dir, path)
		}
		args.add(flag, path)
	}
}

func (args *storedArgs) addToggle(flag string, isOn bool) {
	if isOn {
		args.add(flag, "true")
	}
}
