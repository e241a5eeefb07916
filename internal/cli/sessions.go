package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
	"github.com/bamboo/bamboo/internal/undo"
)

func (a *app) sessionsCommand() *cobra.Command {
	return group("sessions", "List, read and remove saved conversations",
		"  bamboo sessions list\n  bamboo sessions export 3f2a --format markdown\n  bamboo sessions prune --older-than 7d",
		a.sessionsList(), a.sessionsShow(), a.sessionsExport(), a.sessionsRemove(), a.sessionsPrune())
}

func (a *app) sessionsList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List sessions, the newest first", Example: "  bamboo sessions list --here -o json", Args: cobra.NoArgs}
	f := workspaceFlag(cmd.Flags())
	here := cmd.Flags().Bool("here", false, "only those of this folder")
	cmd.RunE = func(*cobra.Command, []string) error {
		workspace, err := f.workspace()
		if err != nil {
			return err
		}
		all, err := journal.List()
		if err != nil {
			return err
		}
		all = slices.DeleteFunc(all, func(s journal.Summary) bool { return *here && s.Cwd != workspace })
		return list(a, all, "ID, UPDATED, STATUS, FOLDER, REQUEST", func(s journal.Summary) []string {
			return []string{s.ID, s.Updated.Local().Format("2006-01-02 15:04"), s.Status, s.Cwd, text.Clip(s.Title, 60)}
		})
	}
	return cmd
}

func (a *app) sessionsShow() *cobra.Command {
	cmd := &cobra.Command{
		Use: "show [ID]", Short: "Show a session's turns; by default this folder's latest", Example: "  bamboo sessions show 3f2a", Args: cobra.MaximumNArgs(1),
	}
	f := workspaceFlag(cmd.Flags())
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		id, err := f.namedOrLatest(args)
		if err != nil {
			return err
		}
		overview, err := ui.ReadOverview(id)
		if err != nil {
			return usage(err)
		}
		return a.report(overview, overview.String())
	}
	return cmd
}

func (a *app) sessionsExport() *cobra.Command {
	cmd := &cobra.Command{
		Use: "export [ID]", Short: "Print a session's journal, or a transcript",
		Example: "  bamboo sessions export 3f2a > run.jsonl\n  bamboo sessions export --format markdown", Args: cobra.MaximumNArgs(1),
	}
	f := workspaceFlag(cmd.Flags())
	format := cmd.Flags().String("format", "jsonl", "`jsonl` or markdown")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if err := oneOf("--format", *format, "jsonl", "markdown"); err != nil {
			return usage(err)
		}
		id, err := f.namedOrLatest(args)
		if err != nil {
			return err
		}
		if *format == "markdown" {
			return ui.Transcript(a.ui().Out, id)
		}
		file, err := os.Open(journal.Path(id)) // as it is, so that even a damaged one can be had
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.Copy(a.ui().Out, file)
		return err
	}
	return cmd
}

func (a *app) sessionsRemove() *cobra.Command {
	return &cobra.Command{
		Use: "rm ID...", Short: "Remove sessions and their snapshots", Example: "  bamboo sessions rm 3f2a 9c", Args: cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) (err error) {
			for i := range args {
				if args[i], err = journal.Find(args[i]); err != nil {
					return usage(err)
				}
			}
			slices.Sort(args)
			return a.removeSessions(slices.Compact(args), false)
		},
	}
}

func (a *app) sessionsPrune() *cobra.Command {
	cmd := &cobra.Command{
		Use: "prune", Short: "Remove old sessions and their snapshots", Example: "  bamboo sessions prune --older-than 7d --dry-run", Args: cobra.NoArgs,
	}
	olderThan := cmd.Flags().String("older-than", "30d", "remove those not used for this `AGE`, such as 12h or 7d")
	dryRun := cmd.Flags().Bool("dry-run", false, "only list them")
	cmd.RunE = func(*cobra.Command, []string) error {
		age, err := text.ParseDuration(*olderThan)
		if err != nil || age < 0 {
			return usage(fmt.Errorf("--older-than: %q is not an age; write it like 12h or 7d", *olderThan))
		}
		all, err := journal.List()
		if err != nil {
			return err
		}
		ids := []string{}
		for _, s := range all {
			if time.Since(s.Updated) >= age && s.Status != "running" {
				ids = append(ids, s.ID)
			}
		}
		if *dryRun {
			return list(a, ids, "", func(id string) []string { return []string{id} })
		}
		return a.removeSessions(ids, true)
	}
	return cmd
}

func (a *app) removeSessions(ids []string, skipBusy bool) error {
	removed := []string{}
	for _, id := range ids {
		switch err := journal.Remove(id); {
		case err == nil:
			removed = append(removed, id)
		case !errors.Is(err, paths.ErrLocked):
			return err
		case !skipBusy:
			return usage(err)
		}
	}
	freed, err := undo.Sweep()
	if err != nil {
		a.ui().Warn(err.Error())
	}
	return a.report(struct {
		Removed []string `json:"removed"`
		Freed   int64    `json:"snapshot_bytes_freed"`
	}{removed, freed}, fmt.Sprintf("removed %s and %s of snapshots", text.Count(len(removed), "session"), text.Size(freed)))
}
