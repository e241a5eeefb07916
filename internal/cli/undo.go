package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/undo"
)

type undoFlags struct {
	profile *profileFlags
	dryRun  bool
	force   bool
}

func (a *app) undoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "undo [ID]",
		Short: "Take back the file changes of a session's last turn",
		Long: `Take back the file changes of the last turn of this folder's latest session, or of session ID.
Run it again for the turn before. What you changed between the turn's calls is spared, and all that stays is listed.
A file that has been changed since is never overwritten: nothing is done and the exit code is 4,
unless --force is given to undo the rest.`,
		Example: `  bamboo undo --dry-run
  bamboo undo 3f2a`,
		Args: cobra.MaximumNArgs(1),
	}

	flags := cmd.Flags()
	f := &undoFlags{profile: workspaceFlag(flags)}
	flags.BoolVar(&f.dryRun, "dry-run", false, "show the diff and change nothing")
	flags.BoolVar(&f.force, "force", false, "go on around conflicts, or after a turn that was killed")

	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return a.undoLastTurn(f, args)
	}
	return cmd
}

func (a *app) undoLastTurn(f *undoFlags, args []string) error {
	id, err := namedOrLatestSession(f.profile, args)
	if err != nil {
		return err
	}
	workspace, err := f.profile.workspace()
	if err != nil {
		return err
	}

	report, err := undo.Saved(id, undo.Options{
		Here:       workspace,
		DryRun:     f.dryRun,
		Force:      f.force,
		HowToForce: "pass --force",
	})
	if err != nil {
		return err
	}

	lines := a.ui().Out.DescribeUndo(report)
	if err := a.print(report, strings.Join(lines, "\n")); err != nil {
		return err
	}
	if report.Status == undo.Blocked {
		return exitCode(event.ExitBlocked)
	}
	if report.Status == undo.Nothing && len(args) == 0 && hasOtherSessions(workspace, id) {
		a.noteUnlessQuiet("only this folder's latest session was looked at; `bamboo undo ID` reaches an earlier one, " +
			"and `bamboo sessions list --here` shows their ids")
	}
	return nil
}

// hasOtherSessions reports whether a workspace has a session besides id. Those of sub-agents do not count, since their
// changes are part of a parent's turn.
func hasOtherSessions(workspace, id string) bool {
	sessions, _ := journal.List() // A failure costs only a hint.
	return slices.ContainsFunc(sessions, func(session journal.Summary) bool {
		return session.Cwd == workspace && session.ID != id && session.Origin != journal.OriginAgent
	})
}
