// Package undo records what each turn does to files, and takes it back.
package undo

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/snapshot"
	"github.com/bamboo/bamboo/internal/tempname"
)

// Options says how to undo.
type Options struct {
	// Here is the folder from which paths are shown.
	Here string
	// Since, if not zero, is the first turn to take back. All the later ones go with it, in one step.
	Since int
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
	// Left tells of all else that stays, and more of what is in Kept.
	Left []Leftover `json:"left"`
	// ReplacedList is the gzip file of a JSON list that names the copy of each file that was replaced.
	ReplacedList string `json:"replaced_list,omitempty"`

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
	// NoCopy is true if there was no room to keep that content.
	NoCopy bool `json:"no_copy,omitempty"`
}

// Saved takes back the last turn that changed files in a session that no run has open.
func Saved(session string, options Options) (*Report, error) {
	writer, _, err := journal.Resume(session)
	if errors.Is(err, journal.ErrCannotSave) { // Files can be put back even so.
		writer, err = journal.Lock(session, err)
	}
	if err != nil {
		return nil, event.UsageError{Err: err}
	}
	defer writer.Close()
	return Open(session, writer, options)
}

// Open is [Saved] for a session whose journal the caller has open.
func Open(session string, writer *journal.Writer, options Options) (*Report, error) {
	release, err := snapshot.Open().Hold()
	if err != nil {
		return nil, err
	}
	defer release()
	if !options.DryRun {
		ClearAfterKill(session)
	}
	planned, err := newPlan(session, options.Here, options.Since)
	if err != nil {
		return nil, err
	}

	report := &Report{
		Session:   session,
		Turn:      planned.turn,
		Conflicts: showPaths(options.Here, planned.files.Conflicts),
		Kept:      showPaths(options.Here, planned.files.Kept),
		Left:      planned.left,
	}
	report.Status, report.Message = decide(planned, options)
	switch planned.partial {
	case "":
	case holdsRepositories:
		report.Message += "; outside the repositories in the workspace, only changes made by the file tools are covered"
	default:
		report.Message += "; only changes made by the file tools are covered, since " + planned.partial
	}
	report.Files = describeFiles(planned, options.Here, report.Status != Undone)
	if report.Status != Undone {
		return report, nil
	}
	return report, apply(planned, writer, report)
}

func decide(planned plan, options Options) (status Status, message string) {
	conflicts := showPaths(options.Here, planned.files.Conflicts)
	switch {
	case planned.turn == 0:
		return Nothing, "there is nothing to undo"
	case options.DryRun:
		return DryRun, fmt.Sprintf("this would undo %s", planned.name("turn"))
	case planned.killed > 0 && !options.Force:
		return Blocked, fmt.Sprintf("turn %d was killed, so the diff may hold later changes of yours; read it, then %s",
			planned.killed, options.HowToForce)
	case len(conflicts) > 0 && !options.Force:
		return Blocked, fmt.Sprintf(
			"nothing was undone, because of later changes to %s; %s to keep those and undo the rest",
			strings.Join(conflicts, ", "), options.HowToForce)
	}
	return Undone, "undid " + planned.name("turn")
}

// apply restores what can be restored, and leaves a note for the model. What it replaces stays in the snapshot store
// for as long as the session does. A full data disk stops none of the restoring, and the report tells of it.
func apply(planned plan, writer *journal.Writer, report *Report) error {
	store := snapshot.Open()
	taken := &snapshot.History{Traces: planned.traces}
	taken.Add(planned.files.Restore...)
	replaced, saveErr := store.Save(taken)
	if saveErr == nil {
		report.ReplacedList = store.Path(replaced)
	} else {
		replaced = ""
	}

	clearTemporaries(planned.files.Restore)
	if err := store.Restore(planned.files.Restore); err != nil {
		return fmt.Errorf("%s was undone only in part; mend this and undo again: %w", planned.name("turn"), err)
	}

	note := llm.Say(llm.User, fmt.Sprintf("(The user has undone the file changes that you made for %s. "+
		"Read files again before relying on them.)", planned.name("request")))
	records := []journal.Record{{Type: journal.TypeMessage, Message: note}}
	for _, turn := range slices.Backward(planned.turns) {
		records = append(records, journal.Record{
			Type:          journal.TypeUndo,
			Circumstances: journal.Circumstances{Cwd: planned.cwd},
			Undone:        turn,
			Change:        replaced,
		})
	}
	if err := writer.Append(records...); err != nil {
		report.Message += fmt.Sprintf("; the session does not know of it, since nothing can be written in %s",
			paths.Data())
		return nil
	}
	report.Note = note
	return nil
}

// clearTemporaries removes what an earlier undo of some changes has left, if it was killed.
func clearTemporaries(changes []snapshot.Change) {
	cleared := map[string]bool{}
	for _, change := range changes {
		if folder := filepath.Dir(string(change.Path)); !cleared[folder] {
			cleared[folder] = true
			tempname.Clear(folder)
		}
	}
}

func describeFiles(planned plan, here string, withDiffs bool) []File {
	store := snapshot.Open()
	files := []File{}
	for _, change := range planned.files.Restore {
		file := File{Path: paths.Show(here, string(change.Path)), Action: "restore"}
		if change.Creates() {
			file.Action = "remove"
		}
		if store.Has(change.After.Content) {
			file.Replaced = store.Path(change.After.Content)
		} else if change.After.Content != "" {
			file.NoCopy = true
		}
		if withDiffs {
			var err error
			file.Diff, err = store.Diff(change, file.Path)
			if err != nil {
				file.Diff = fmt.Sprintf("[%v]\n", err)
			}
		}
		files = append(files, file)
	}
	return files
}

func showPaths(here string, changes []snapshot.Change) []string {
	shown := []string{}
	for _, change := range changes {
		shown = append(shown, paths.Show(here, string(change.Path)))
	}
	return shown
}
