package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/ui/repl"
)

// repl holds a conversation on the terminal.
func (a *app) repl(ctx context.Context, f *runFlags) error {
	workspace, err := f.task.workspace()
	if err != nil {
		return err
	}
	options, err := f.options(workspace, nil)
	if err != nil {
		return err
	}
	options.Conversational = true

	loader := &replLoader{flags: f.task.profileFlags}
	session, err := repl.Run(ctx, repl.Host{
		Load:    loader.load,
		Options: options,
		Attach:  f.task.attach,
		Printer: a.ui(),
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
