package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/ui/repl"
)

func (a *app) repl(ctx context.Context, f *runFlags) error {
	session, err := repl.Run(ctx, repl.Host{
		Attach: f.attach, Printer: a.ui(),
		Configure: func(sink event.Sink, settings map[string]string) (*agent.Config, error) {
			f.typed = settings
			return f.configure(sink)
		},
		Undo: func(ctx context.Context, session string, force bool) (string, error) {
			_, plain, err := a.undo(ctx, f.profileFlags, session, false, force)
			return plain, err
		},
	})
	if session != "" {
		fmt.Fprintf(os.Stderr, "To resume: bamboo -r %.8s\n", session)
	}
	return err
}
