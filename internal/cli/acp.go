package cli

import (
	"context"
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
		Use:   "acp",
		Short: "Serve an editor over the Agent Client Protocol",
		Long: "Speak the Agent Client Protocol on standard input and output. " +
			"The editor names each session's folder.",
		Example: "  bamboo acp --permission-mode ask",
		Args:    cobra.NoArgs,
	}
	f := newProfileFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.serveACP(cmd.Context(), f)
	}
	return cmd
}

func (a *app) serveACP(ctx context.Context, f *profileFlags) error {
	// Standard output is the protocol's alone, so no error may be printed there as JSON.
	a.output = ui.FormatText
	// The library would log each connection.
	slog.SetLogLoggerLevel(slog.LevelWarn)

	source := f.source()
	configure := func(cwd string, adjust func(*profile.Profile)) (*config.Config, error) {
		inFolder := source
		inFolder.Workspace = cwd
		inFolder.Adjust = adjust
		return load(inFolder, a.warnings)
	}
	return acp.Serve(ctx, os.Stdin, a.ui().Out, buildInfo().Version, configure, a.ui().Warn)
}
