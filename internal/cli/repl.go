package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/ui"
	"github.com/bamboo/bamboo/internal/ui/repl"
)

// opensREPL reports whether bamboo on its own starts a conversation. Only then does it take a request, so that a
// script's misquoted command cannot set an agent to work.
func (a *app) opensREPL(f *runFlags) bool {
	atTerminal := ui.IsTerminal(os.Stdin) && ui.IsTerminal(os.Stdout)
	return atTerminal && a.output == ui.FormatText && f.input == ui.FormatText
}

// isRequest reports whether the arguments of bamboo itself are words for the model. One word could be a mistyped
// command, and so could the first of several, so they must be one argument that no command could look like.
func isRequest(args []string) bool {
	isForeignToCommands := func(r rune) bool { return unicode.IsSpace(r) || r > unicode.MaxASCII }
	return len(args) == 1 && strings.ContainsFunc(strings.TrimSpace(args[0]), isForeignToCommands)
}

// withEmptyResume gives an empty value to a --resume that has none. The flag parser could let a value be left out only
// by refusing one that follows a space.
func withEmptyResume(args []string) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		lacksValue := i == len(args)-1 || strings.HasPrefix(args[i+1], "-")
		if (arg == "-r" || arg == "--resume") && lacksValue {
			args[i] = "--resume="
		}
	}
	return args
}

// repl holds a conversation on the terminal. It may be given its first request.
func (a *app) repl(ctx context.Context, f *runFlags, request string) error {
	workspace, err := f.task.workspace()
	if err != nil {
		return err
	}
	f.picksSession = f.isGiven("resume") && f.resume == ""
	options, err := f.options(workspace, nil)
	if err != nil {
		return err
	}
	options.Conversational = true

	loader := &replLoader{flags: f.task.profileFlags}
	a.traces.holdWarnings()
	session, err := repl.Run(ctx, repl.Host{
		Load:        loader.load,
		Options:     options,
		Request:     strings.TrimSpace(request),
		PickSession: f.picksSession && !f.continueLatest,
		Attach:      f.task.attach,
		Printer:     a.ui(),
	})
	if session != "" {
		fmt.Fprintf(os.Stderr, "To resume: bamboo -r %.8s\n", session)
	}
	return err
}

// replLoader loads the configuration anew each time that the user changes a setting, as with /model.
type replLoader struct {
	flags *profileFlags
	// baseURLProvider is the provider that the base URL was given for: that of the model before any /model.
	baseURLProvider string
}

// load puts the profile keys that the user has changed above the flags.
func (l *replLoader) load(changed map[string]string) (*config.Config, error) {
	overrides := l.flags.overrides()
	for _, key := range slices.Sorted(maps.Keys(changed)) {
		overrides = append(overrides, profile.Override{Source: key, Key: key, Values: []string{changed[key]}})
	}

	newModel := changed["model"]
	c, err := l.flags.sourceWith(overrides, l.baseURLFor(newModel)).Load()
	if err != nil {
		return nil, err
	}
	if newModel == "" {
		l.baseURLProvider = config.Provider(c.Profile.Model)
	}
	return c, nil
}

// baseURLFor drops the base URL if the new model has another provider, whose key must not go there.
// A URL that came with no model is taken to be a compatible server's.
func (l *replLoader) baseURLFor(newModel string) string {
	if newModel != "" && config.Provider(newModel) != cmp.Or(l.baseURLProvider, "compat") {
		return ""
	}
	return l.flags.baseURL()
}
