package cli

import (
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/replay"
)

type replayFlags struct {
	profile   *profileFlags
	check     bool
	noSession bool
}

func (a *app) replayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay ID|FILE",
		Short: "Run a journal again, with its recorded replies and no model",
		Long: `Run a session's calls again, for real, in this workspace and under this run's policy and hooks.
It needs no key. With --check it exits 4 at the first result that differs from the recording.`,
		Example: `  bamboo sessions export 3f2a > release.jsonl
  bamboo replay --check --profile ci.yaml release.jsonl`,
		Args: cobra.ExactArgs(1),
	}

	f := &replayFlags{}
	flags := cmd.Flags()
	flags.BoolVar(&f.check, "check", false, "stop at the first tool result that differs")
	flags.BoolVar(&f.noSession, "no-session", false, "save nothing, and so leave nothing to undo")
	f.profile = newProfileFlags(flags)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.runReplay(cmd.Context(), f, args[0])
	}
	return cmd
}

func (a *app) runReplay(ctx context.Context, f *replayFlags, idOrPath string) error {
	ctx, c, err := a.loadInTime(ctx, f.profile.source(), a.ui().Print)
	if err != nil {
		return err
	}
	path, err := recordingPath(idOrPath)
	if err != nil {
		return usage(err)
	}

	result, err := replay.Run(ctx, c, path, replay.Options{
		Check:     f.check,
		Events:    a.ui().Print,
		Approver:  a.approver(),
		NoSession: f.noSession,
	})
	if err != nil {
		return err
	}
	return a.finish(c.Name, result)
}

// recordingPath takes its argument for a session's id, unless it names a file or looks like a path.
func recordingPath(idOrPath string) (string, error) {
	_, err := os.Stat(idOrPath)
	exists := err == nil
	if exists || strings.ContainsAny(idOrPath, `./\`) {
		return idOrPath, nil
	}

	id, err := journal.Find(idOrPath)
	if err != nil {
		return "", err
	}
	return journal.Path(id), nil
}
