package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/undo"
)

func (a *app) undoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "undo [ID]",
		Short: "Take back the file changes of a session's last turn",
		Long: `Take back the file changes of the last turn of this folder's latest session, or of session ID.
Run it again for the turn before. A file that has been changed since is never overwritten:
nothing is done and the exit code is 4, unless --force is given to undo the rest.`,
		Example: "  bamboo undo --dry-run\n  bamboo undo 3f2a",
		Args:    cobra.MaximumNArgs(1),
	}
	f := workspaceFlag(cmd.Flags())
	dryRun := cmd.Flags().Bool("dry-run", false, "show the diff and change nothing")
	force := cmd.Flags().Bool("force", false, "go on around conflicts, or after a turn that was killed")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		id, err := f.namedOrLatest(args)
		if err != nil {
			return err
		}
		here, err := f.workspace()
		if err != nil {
			return err
		}
		options := undo.Options{Here: here, DryRun: *dryRun, Force: *force, HowToForce: "pass --force"}
		report, err := undo.Saved(cmd.Context(), id, options)
		if err != nil {
			return err
		}
		if err := a.print(report, strings.Join(a.ui().Out.DescribeUndo(report), "\n")); err != nil {
			return err
		}
		if report.Status == undo.Blocked {
			return exitCode(event.ExitBlocked)
		}
		return nil
	}
	return cmd
}

// namedOrLatest returns the session in args, or else the workspace's latest.
func (f *profileFlags) namedOrLatest(args []string) (string, error) {
	if len(args) > 0 {
		id, err := journal.Find(args[0])
		return id, usage(err)
	}
	workspace, err := f.workspace()
	if err != nil {
		return "", err
	}
	id, err := journal.Latest(workspace, true)
	return id, usage(err)
}
