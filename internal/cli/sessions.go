package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/internal/approval"
	"github.com/bamboo/bamboo/internal/atif"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
	"github.com/bamboo/bamboo/internal/undo"
)

func (a *app) sessionsCommand() *cobra.Command {
	const example = `  bamboo sessions list
  bamboo sessions export 3f2a --format markdown
  bamboo sessions prune --older-than 7d`
	return group("sessions", "List, read, fork and remove saved conversations", example,
		a.sessionsListCommand(),
		a.sessionsShowCommand(),
		a.sessionsExportCommand(),
		a.sessionsForkCommand(),
		a.sessionsRemoveCommand(),
		a.sessionsPruneCommand(),
	)
}

func (a *app) sessionsShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show [ID]",
		Short:   "Show a session's turns; by default this folder's latest",
		Example: "  bamboo sessions show 3f2a",
		Args:    cobra.MaximumNArgs(1),
	}
	f := workspaceFlag(cmd.Flags())
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return a.showSession(f, args)
	}
	return cmd
}

func (a *app) showSession(f *profileFlags, args []string) error {
	id, err := namedOrLatestSession(f, args)
	if err != nil {
		return err
	}
	overview, err := ui.ReadOverview(id)
	if err != nil {
		return usage(err)
	}
	return a.report(overview, overview.String())
}

func (a *app) sessionsExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export [ID]",
		Short: "Print a session's journal, a transcript, or a trajectory in ATIF",
		Example: `  bamboo sessions export 3f2a > run.jsonl
  bamboo sessions export --format markdown
  bamboo sessions export --format atif --image-dir images > trajectory.json`,
		Args: cobra.MaximumNArgs(1),
	}
	f := workspaceFlag(cmd.Flags())
	format := cmd.Flags().String("format", "jsonl", "`jsonl`, markdown or atif")
	imageDir := cmd.Flags().String("image-dir", "", "with atif, save images in `DIR` and refer to them there")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return a.exportSession(f, args, *format, *imageDir)
	}
	return cmd
}

func (a *app) exportSession(f *profileFlags, args []string, format, imageDir string) error {
	if err := oneOf("--format", format, "jsonl", "markdown", "atif"); err != nil {
		return usage(err)
	}
	if imageDir != "" && format != "atif" {
		return usage(errors.New("--image-dir needs --format atif"))
	}
	id, err := namedOrLatestSession(f, args)
	if err != nil {
		return err
	}

	switch format {
	case "markdown":
		return ui.Transcript(a.ui().Out, id)
	case "atif":
		return writeTrajectory(a.ui().Out, id, imageDir)
	default:
		return copyJournal(a.ui().Out, id)
	}
}

func writeTrajectory(out io.Writer, id, imageDir string) error {
	trajectory, err := atif.Export(id, imageDir)
	if err != nil {
		return err
	}
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(trajectory)
}

// copyJournal copies a session's journal without parsing it, so that even a damaged one can be exported.
func copyJournal(out io.Writer, id string) error {
	file, err := os.Open(journal.Path(id))
	if err != nil {
		return err
	}
	defer file.Close()

	_, err = io.Copy(out, file)
	return err
}

// removedSessions is the output of `sessions rm` and `sessions prune`.
type removedSessions struct {
	IDs        []string `json:"removed"`
	BytesFreed int64    `json:"snapshot_bytes_freed"`
}

func (a *app) sessionsRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "rm ID...",
		Short:   "Remove sessions and their snapshots",
		Example: "  bamboo sessions rm 3f2a 9c",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return a.removeSessions(args)
		},
	}
}

// removeSessions finds all the sessions first, so that nothing is removed if one of the names is wrong.
func (a *app) removeSessions(names []string) error {
	var ids []string
	for _, name := range names {
		id, err := journal.Find(name)
		if err != nil {
			return usage(err)
		}
		ids = append(ids, id)
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)

	for _, id := range ids {
		err := removeSession(id)
		if errors.Is(err, paths.ErrLocked) {
			return usage(err)
		}
		if err != nil {
			return err
		}
	}
	return a.sweepAndReport(ids)
}

// removeSession removes a journal, and then the approvals that could not be used without it.
func removeSession(id string) error {
	if err := journal.Remove(id); err != nil {
		return err
	}
	return approval.Remove(id)
}

func (a *app) sessionsPruneCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "prune",
		Short:   "Remove old sessions and their snapshots",
		Example: "  bamboo sessions prune --older-than 7d --dry-run",
		Args:    cobra.NoArgs,
	}
	olderThan := cmd.Flags().String("older-than", "30d", "remove those not used for this `AGE`, such as 12h or 7d")
	dryRun := cmd.Flags().Bool("dry-run", false, "only list them")
	cmd.RunE = func(*cobra.Command, []string) error {
		return a.pruneSessions(*olderThan, *dryRun)
	}
	return cmd
}

func (a *app) pruneSessions(olderThan string, dryRun bool) error {
	age, err := text.ParseDuration(olderThan)
	if err != nil || age < 0 {
		return usage(fmt.Errorf("--older-than: %q is not an age; write it like 12h or 7d", olderThan))
	}
	ids, err := sessionsUnusedFor(age)
	if err != nil {
		return err
	}
	if dryRun {
		return list(a, ids, "", func(id string) []string { return []string{id} })
	}

	removed := []string{} // It is an array in JSON even when empty.
	for _, id := range ids {
		err := removeSession(id)
		if errors.Is(err, paths.ErrLocked) {
			continue // Another process has the session open.
		}
		if err != nil {
			return err
		}
		removed = append(removed, id)
	}
	return a.sweepAndReport(removed)
}

// sessionsUnusedFor returns the ids of the sessions that are not running and were last used at least age ago.
func sessionsUnusedFor(age time.Duration) ([]string, error) {
	sessions, err := journal.List()
	if err != nil {
		return nil, err
	}

	var ids []string
	for _, session := range sessions {
		if time.Since(session.Updated) >= age && session.Status != journal.StatusRunning {
			ids = append(ids, session.ID)
		}
	}
	return ids, nil
}

// sweepAndReport deletes the snapshots that no session needs any more, and reports what was removed. The
// sessions are gone by now, so a sweep that fails is only a warning.
func (a *app) sweepAndReport(removed []string) error {
	freed, err := undo.Sweep()
	if err != nil {
		a.ui().Warn(err.Error())
	}

	plain := fmt.Sprintf("removed %s and %s of snapshots", text.Count(len(removed), "session"), text.Size(freed))
	return a.report(removedSessions{IDs: removed, BytesFreed: freed}, plain)
}
