// Package undo records what each turn does to files, and takes it back.
package undo

import (
	"context"
	"fmt"
	"strings"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/snapshot"
)

// Options says how to undo.
type Options struct {
	// Here is the folder from which paths are shown.
	Here string
	// DryRun changes nothing.
	DryRun bool
	// Force goes on around conflicts, and after a turn that was killed.
	Force bool
	// HowToForce tells the user how to ask for that, as in "pass --force".
	HowToForce string
}

// Status is how an undo ended.
type Status string

// The statuses.
const (
	Undone  Status = "undone"
	DryRun  Status = "dry_run"
	Nothing Status = "nothing"
	Blocked Status = "blocked"
)

// Report is what an undo did, or would do.
type Report struct {
	Session string `json:"session"`
	Turn    int    `json:"turn"`
	Status  Status `json:"status"`
	Message string `json:"message"`
	Files   []File `json:"files"`
	// Conflicts have been changed since the turn, and Kept were never stored. Both are left as they are.
	Conflicts []string `json:"conflicts"`
	Kept      []string `json:"kept"`

	// Note is the message that was added to the session for the model, if anything was undone.
	Note *llm.Message `json:"-"`
}

// File is one file that is put back.
type File struct {
	Path string `json:"path"`
	// Action is restore or remove.
	Action string `json:"action"`
	// Diff is given only for what has not been done.
	Diff string `json:"diff,omitempty"`
	// Replaced is the gzip file that keeps the content that the undo replaces.
	Replaced string `json:"replaced,omitempty"`
}

// Saved takes back the last turn that changed files in a session that no run has open.
func Saved(ctx context.Context, session string, options Options) (*Report, error) {
	writer, _, err := journal.Resume(session)
	if err != nil {
		return nil, event.UsageError{Err: err}
	}
	defer writer.Close()
	return Open(ctx, session, writer, options)
}

// Open is [Saved] for a session whose journal the caller has open.
func Open(ctx context.Context, session string, writer *journal.Writer, options Options) (*Report, error) {
	release, err := snapshot.Open().Hold()
	if err != nil {
		return nil, err
	}
	defer release()
	planned, err := newPlan(ctx, session)
	if err != nil {
		return nil, err
	}

	report := &Report{
		Session:   session,
		Turn:      planned.turn,
		Conflicts: showPaths(options.Here, planned.files.Conflicts),
		Kept:      showPaths(options.Here, planned.files.Kept),
	}
	report.Status, report.Message = decide(planned, options)
	if planned.partial != "" {
		report.Message += "; only changes made by the file tools are covered, since " + planned.partial
	}
	report.Files, err = describeFiles(planned, options.Here, report.Status != Undone)
	if err != nil {
		return nil, err
	}

	if report.Status == Undone {
		report.Note, err = apply(planned, writer)
	}
	return report, err
}

func decide(planned plan, options Options) (status Status, message string) {
	conflicts := showPaths(options.Here, planned.files.Conflicts)
	switch {
	case planned.turn == 0:
		return Nothing, "there is nothing to undo"
	case options.DryRun:
		return DryRun, fmt.Sprintf("this would undo turn %d", planned.turn)
	case planned.killed && !options.Force:
		return Blocked, fmt.Sprintf("turn %d was killed, so the diff may hold later changes of yours; read it, then %s",
			planned.turn, options.HowToForce)
	case len(conflicts) > 0 && !options.Force:
		return Blocked, fmt.Sprintf(
			"nothing was undone, because of later changes to %s; %s to keep those and undo the rest",
			strings.Join(conflicts, ", "), options.HowToForce)
	}
	return Undone, fmt.Sprintf("undid turn %d", planned.turn)
}

// apply restores what can be restored, and returns the note that it leaves for the model. What it
// replaces stays in the snapshot store for as long as the session does.
func apply(planned plan, writer *journal.Writer) (*llm.Message, error) {
	store := snapshot.Open()
	replaced, err := store.Save(snapshot.Changes{List: planned.files.Restore})
	if err != nil {
		return nil, err
	}
	if err := store.Restore(planned.files.Restore); err != nil {
		return nil, err
	}

	note := llm.Say(llm.User, fmt.Sprintf("(The user has undone the file changes that you made for request %d. "+
		"Read files again before relying on them.)", planned.turn))
	return note, writer.Append(
		journal.Record{Type: journal.TypeMessage, Message: note},
		journal.Record{
			Type:          journal.TypeUndo,
			Circumstances: journal.Circumstances{Cwd: planned.cwd},
			Undone:        planned.turn,
			Change:        replaced,
		},
	)
}

func describeFiles(planned plan, here string, withDiffs bool) ([]File, error) {
	store := snapshot.Open()
	files := []File{}
	for _, change := range planned.files.Restore {
		file := File{Path: paths.Show(here, string(change.Path)), Action: "restore"}
		if change.Before.Kind == "" {
			file.Action = "remove"
		}
		if change.After.Content != "" {
			file.Replaced = store.Path(change.After.Content)
		}
		if withDiffs {
			diff, err := store.Diff(change, file.Path)
			if err != nil {
				return nil, err
			}
			file.Diff = diff
		}
		files = append(files, file)
	}
	return files, nil
}

func showPaths(here string, changes []snapshot.Change) []string {
	shown := []string{}
	for _, change := range changes {
		shown = append(shown, paths.Show(here, string(change.Path)))
	}
	return shown
}
