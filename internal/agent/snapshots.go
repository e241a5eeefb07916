package agent

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/snapshot"
	"github.com/bamboo/bamboo/internal/tools"
)

// undoRecorder takes the snapshots of one turn: before its first call that may write, and at its end.
type undoRecorder struct {
	*Agent
	mu   sync.Mutex // held through a snapshot, so that no other call writes meanwhile
	turn *snapshot.Turn
}

func (u *undoRecorder) beforeCall(ctx context.Context, action *tools.Action) error {
	switch {
	case action.Path.Real != "" && action.Writes:
		return u.cover(ctx, action.Path.Real)
	case action.Command != nil && !u.begun() && !u.gate.Policy.Harmless(action):
		return u.cover(ctx, "")
	}
	return nil
}

func (u *undoRecorder) begun() bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.turn != nil
}

// cover makes sure that the workspace, and the file if one is named, can be put back.
func (u *undoRecorder) cover(ctx context.Context, file string) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.journal == nil || u.caller != nil || u.turn != nil && file == "" {
		return nil
	}
	if u.turn == nil {
		turn := snapshot.Open().Begin()
		if err := u.record(func() (journal.Record, error) { return u.coverTree(ctx, turn) }); err != nil {
			return err
		}
		u.turn = turn
	}
	if file == "" {
		return nil
	}
	return u.record(func() (r journal.Record, err error) {
		r.Before, err = u.turn.CoverFile(file)
		return r, err
	})
}

func (u *undoRecorder) coverTree(ctx context.Context, turn *snapshot.Turn) (r journal.Record, err error) {
	if _, inRepo := paths.RepoRoot(u.Workspace); !inRepo {
		return journal.Record{Partial: "the workspace is not in a git work tree"}, nil
	}
	if r.Before, err = turn.CoverTree(ctx, u.Workspace); errors.Is(err, snapshot.ErrTooLarge) {
		u.warn(fmt.Sprintf("undo will cover only the file tools: %v", err))
		return journal.Record{Partial: err.Error()}, nil
	}
	return r, err
}

// finish records what the turn changed. It is not cancelled with the turn: a turn that was stopped
// is the likeliest to be undone.
func (u *undoRecorder) finish() error {
	if !u.begun() {
		return nil
	}
	return u.record(func() (r journal.Record, err error) {
		changes, err := u.turn.Changes(context.Background())
		if errors.Is(err, snapshot.ErrTooLarge) {
			u.warn(fmt.Sprintf("this turn cannot be undone: %v", err))
			return r, nil
		} else if err == nil {
			r.Change, err = snapshot.Open().Save(changes)
		}
		return r, err
	})
}

// record journals a snapshot, holding the store until the journal refers to it.
func (u *undoRecorder) record(take func() (journal.Record, error)) error {
	release, err := snapshot.Open().Hold()
	var r journal.Record
	if err == nil {
		defer release()
		r, err = take()
	}
	if err != nil {
		return fmt.Errorf("cannot take a snapshot for undo: %w; make room in %s, or pass --no-session", err, paths.Data())
	}
	if r.Type = journal.TypeFiles; r.Before == "" && r.Change == "" && r.Partial == "" {
		return nil
	}
	return u.journal.Append(r)
}
