package undo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/snapshot"
)

// plan is what undoing a session's last turn that changed files would do.
type plan struct {
	files snapshot.Plan
	// turn counts from 1, and is zero if there is nothing to undo.
	turn int
	cwd  string
	// killed is true if the turn never ended, so that its changes cannot be told from later ones.
	killed bool
	// partial says why only the file tools' changes are covered, if so.
	partial string
}

// newPlan changes no file.
func newPlan(ctx context.Context, session string) (plan, error) {
	story, err := journal.ReadTurns(journal.Path(session), journal.FilesOnly)
	if err != nil {
		return plan{}, err
	}
	var planned plan
	for i, turn := range slices.Backward(story.Turns) {
		if turn.Undone {
			continue
		}
		planned.partial = turn.Files.Partial
		changes, err := changesOf(ctx, turn, story.Turns[i+1:])
		if err != nil {
			return plan{}, err
		}
		if len(changes) == 0 {
			continue
		}
		planned.turn = turn.Number
		planned.cwd = turn.Cwd
		planned.killed = turn.Files.Change == ""
		planned.files, err = snapshot.Open().Plan(changes)
		return planned, err
	}
	return planned, nil
}

// changesOf returns what a turn changed. For one that was killed, that is all that differs by the time
// a later turn began, or else by now.
func changesOf(ctx context.Context, turn *journal.Turn, later []*journal.Turn) ([]snapshot.Change, error) {
	store := snapshot.Open()
	if turn.Files.Change != "" {
		changes, err := store.Load(turn.Files.Change)
		return changes.List, err
	}
	killed, err := store.Reopen(turn.Files.Before)
	if err != nil {
		return nil, err
	}
	for _, next := range later {
		start, err := store.Reopen(next.Files.Before)
		if err != nil {
			return nil, err
		}
		killed.EndAt(start)
	}
	return killed.Changes(ctx)
}

// Diff shows what a session's latest turn that has not been undone changed. Paths are shown from here.
func Diff(ctx context.Context, session, here string) (string, error) {
	planned, err := newPlan(ctx, session)
	if err != nil {
		return "", err
	}
	var all strings.Builder
	for _, change := range slices.Concat(planned.files.Restore, planned.files.Conflicts) {
		// The store shows what undoing a change would do, which is the reverse of what is wanted here.
		diff, err := snapshot.Open().Diff(change.Reversed(), paths.Show(here, string(change.Path)))
		if err != nil {
			return "", err
		}
		all.WriteString(diff)
	}
	return all.String(), nil
}

// Sweep frees the snapshots that no session refers to any more, and returns their size.
func Sweep() (freed int64, err error) { return snapshot.Open().Sweep(snapshotsInUse) }

func snapshotsInUse() ([]string, error) {
	sessions, err := journal.IDs()
	if err != nil {
		return nil, err
	}
	var inUse []string
	for _, session := range sessions {
		story, err := journal.ReadTurns(journal.Path(session), journal.FilesOnly)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("snapshots were kept, since a session that may need them cannot be read: %w", err)
		}
		inUse = append(inUse, story.Snapshots...)
	}
	return inUse, nil
}
