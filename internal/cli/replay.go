package cli

import (
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/replay"
)

func (a *app) replayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay ID|FILE",
		Short: "Run a journal again, with its recorded replies and no model",
		Long: `Run a session's calls again, for real, in this workspace and under this run's policy and hooks.
It needs no key. With --check it exits 4 at the first result that differs from the recording.`,
		Example: "  bamboo sessions export 3f2a > release.jsonl\n  bamboo replay --check --profile ci.yaml release.jsonl",
		Args:    cobra.ExactArgs(1),
	}
	check := cmd.Flags().Bool("check", false, "stop at the first tool result that differs")
	noSession := cmd.Flags().Bool("no-session", false, "save nothing, and so leave nothing to undo")
	f := newProfileFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, err := f.load(a.ui().Print)
		if err != nil {
			return err
		}
		path := args[0]
		if _, err := os.Stat(path); err != nil && !strings.ContainsAny(path, `./\`) {
			id, err := journal.Find(path)
			if err != nil {
				return usage(err)
			}
			path = journal.Path(id)
		}
		ctx, cancel := loop.WithTimeout(cmd.Context(), time.Duration(c.Profile.Limits.Timeout))
		defer cancel()
		result, err := replay.Run(ctx, c, path, replay.Options{
			Check:     *check,
			Events:    a.ui().Print,
			Approver:  a.approver(),
			NoSession: *noSession,
		})
		if err != nil {
			return err
		}
		return a.finish(c.Name, result)
	}
	return cmd
}
