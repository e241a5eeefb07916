package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/ui/repl"
)

func (a *app) repl(ctx context.Context, f *runFlags) error {
	workspace, err := f.workspace()
	if err != nil {
		return err
	}
	options, err := f.options(workspace, nil)
	if err != nil {
		return err
	}
	session, err := repl.Run(ctx, repl.Host{
		Load: func(settings map[string]string) (*config.Config, error) {
			f.typed = settings
			c, err := f.source().Load()
			if err == nil && settings["model"] == "" {
				f.firstProvider = config.Provider(c.Profile.Model)
			}
			return c, err
		},
		Options: options,
		Attach:  f.attach,
		Printer: a.ui(),
	})
	if session != "" {
		fmt.Fprintf(os.Stderr, "To resume: bamboo -r %.8s\n", session)
	}
	return err
}
