package cli

import (
	"log/slog"
	"os"
	"sync"

	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/internal/acp"
	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/ui"
)

func (a *app) acpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "acp",
		Short:   "Serve an editor over the Agent Client Protocol",
		Long:    "Speak the Agent Client Protocol on standard input and output. The editor names each session's folder.",
		Example: "  bamboo acp --permission-mode ask",
		Args:    cobra.NoArgs,
	}
	f := newProfileFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		a.output = ui.FormatText               // standard output is the protocol's alone
		slog.SetLogLoggerLevel(slog.LevelWarn) // the library logs each connection
		var mu sync.Mutex
		return acp.Serve(cmd.Context(), os.Stdin, os.Stdout, buildInfo().Version, func(cwd string, sink event.Sink) (*agent.Config, error) {
			mu.Lock()
			defer mu.Unlock()
			f.cwd = cwd
			c, err := f.load(sink)
			return c, err
		}, a.ui().Warn)
	}
	return cmd
}
