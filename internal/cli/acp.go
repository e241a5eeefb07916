package cli

import (
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/internal/acp"
	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/profile"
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
		source := f.source()
		configure := func(cwd string, adjust func(*profile.Profile)) (*config.Config, error) {
			inFolder := source
			inFolder.Workspace = cwd
			inFolder.Adjust = adjust
			return load(inFolder, a.warnings)
		}
		return acp.Serve(cmd.Context(), os.Stdin, os.Stdout, buildInfo().Version, configure, a.ui().Warn)
	}
	return cmd
}
