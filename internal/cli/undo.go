package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/snapshot"
	"github.com/bamboo/bamboo/internal/text"
)

// undoReport is what undo did, or would do.
type undoReport struct {
	Session string `json:"session"`
	Turn    int    `json:"turn"`
	// Status is undone, dry_run, nothing or blocked.
	Status    string     `json:"status"`
	Message   string     `json:"message"`
	Files     []undoFile `json:"files"`
	Conflicts []string   `json:"conflicts"`
	Kept      []string   `json:"kept"`
}

type undoFile struct {
	Path   string `json:"path"`
	Action string `json:"action"` // restore or remove
	Diff   string `json:"diff,omitempty"`
	// Replaced is the gzip file that keeps the content that the undo replaces.
	Replaced string `json:"replaced,omitempty"`
}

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
		r, plain, err := a.undo(cmd.Context(), f, id, *dryRun, *force)
		if err == nil {
			err = a.print(r, plain)
		}
		if err == nil && r.Status == "blocked" {
			return exitCode(event.ExitBlocked)
		}
		return err
	}
	return cmd
}

// undo undoes a turn if it may, and describes the outcome as data and as text.
func (a *app) undo(ctx context.Context, f *profileFlags, id string, dryRun, force bool) (r undoReport, plain string, err error) {
	here, err := f.workspace()
	if err != nil {
		return r, "", err
	}
	u, err := agent.PrepareUndo(ctx, id)
	if err != nil {
		return r, "", err
	}
	defer u.Close()
	r = judgeUndo(u, here, dryRun, force)
	if r.Session = id; r.Status == "undone" {
		err = u.Apply()
	}
	if u.Partial != "" {
		r.Message += "; only changes made by the file tools are covered, since " + u.Partial
	}
	if err == nil {
		plain, err = a.describeUndo(u, here, &r)
	}
	return r, plain, err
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

func judgeUndo(u *agent.Undo, here string, dryRun, force bool) undoReport {
	names := func(changes []snapshot.Change) []string {
		shown := []string{}
		for _, c := range changes {
			shown = append(shown, paths.Show(here, string(c.Path)))
		}
		return shown
	}
	r := undoReport{Turn: u.Turn, Files: []undoFile{}, Conflicts: names(u.Conflicts), Kept: names(u.Kept)}
	switch {
	case u.Turn == 0:
		r.Status, r.Message = "nothing", "there is nothing to undo"
	case dryRun:
		r.Status, r.Message = "dry_run", fmt.Sprintf("this would undo turn %d", u.Turn)
	case u.Killed && !force:
		r.Status, r.Message = "blocked", fmt.Sprintf("turn %d was killed, so the diff may hold later changes of yours; read it, then pass --force", u.Turn)
	case len(u.Conflicts) > 0 && !force:
		r.Status, r.Message = "blocked", fmt.Sprintf("nothing was undone, because of later changes to %s; pass --force to keep those and undo the rest", strings.Join(r.Conflicts, ", "))
	default:
		r.Status, r.Message = "undone", fmt.Sprintf("undid turn %d", u.Turn)
	}
	return r
}

// describeUndo fills in the report's files, and returns it as text.
func (a *app) describeUndo(u *agent.Undo, here string, r *undoReport) (_ string, err error) {
	var lines []string
	for _, c := range u.Restore {
		file := undoFile{Path: paths.Show(here, string(c.Path)), Action: "restore"}
		if c.Before.Kind == "" {
			file.Action = "remove"
		}
		if c.After.Content != "" {
			file.Replaced = snapshot.Open().Path(c.After.Content)
		}
		if r.Status != "undone" {
			if file.Diff, err = snapshot.Open().Diff(c, file.Path); err != nil {
				return "", err
			}
		}
		if r.Files, lines = append(r.Files, file), append(lines, file.Action+" "+text.OneLine(file.Path)); file.Diff != "" {
			lines = append(lines, a.ui().Out.Diff(file.Diff)...)
		}
	}
	for _, name := range r.Conflicts {
		lines = append(lines, "conflict "+text.OneLine(name)+" (changed since; left as it is)")
	}
	for _, name := range r.Kept {
		lines = append(lines, "skip "+text.OneLine(name)+" (it held or holds something ignored, too large or unreadable, which was not stored)")
	}
	return strings.Join(append(lines, text.OneLine(r.Message)), "\n"), nil
}
