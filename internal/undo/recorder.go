package undo

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/snapshot"
	"github.com/bamboo/bamboo/internal/tools"
)

// Recorder takes the snapshots of one turn: before its first call that may write, and at its end.
// It is safe for concurrent use, so the turn's sub-agents can share it.
type Recorder struct {
	// Journal is nil if the session is not saved, and then nothing is recorded.
	Journal   *journal.Writer
	Workspace string
	// Policy tells what a call does to files.
	Policy *policy.Policy
	// Authorship is shared by all the turns of a run.
	Authorship *Authorship
	Warn       func(string)

	// mu is held through a snapshot, so that no other call writes meanwhile.
	mu   sync.Mutex
	turn *snapshot.Turn
}

// BeginCall makes sure that whatever an action may change can be put back. What happens to files counts as the
// run's doing until end is called.
func (r *Recorder) BeginCall(ctx context.Context, action *tools.Action) (end func(), err error) {
	if err := r.cover(ctx, action); err != nil {
		return nil, err
	}
	// The call that starts a sub-agent writes nothing itself, and the sub-agent's own calls come here too.
	onlyLooks := !action.Writes && (action.Subject != "" || action.Path.Real != "")
	if !r.begun() || onlyLooks {
		return func() {}, nil
	}

	effects := r.Policy.Effects(action, r.Undo(ctx))
	r.Authorship.note(effects.Displaces, effects.Lingers)
	return r.Authorship.begin(), nil
}

// BeginCheck is [Recorder.BeginCall] for a command of the user's own.
func (r *Recorder) BeginCheck(ctx context.Context) (end func(), err error) {
	if err := r.CoverWorkspace(ctx); err != nil {
		return nil, err
	}
	return r.Authorship.begin(), nil
}

func (r *Recorder) cover(ctx context.Context, action *tools.Action) error {
	switch {
	case action.Path.Real != "" && action.Writes:
		return r.coverFile(ctx, action.Path.Real)
	case action.Command != nil && !r.begun() && !r.Policy.Harmless(action):
		return r.CoverWorkspace(ctx)
	}
	return nil
}

// CoverWorkspace makes sure that the workspace can be put back.
func (r *Recorder) CoverWorkspace(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.Journal == nil || r.turn != nil {
		return nil
	}
	turn := snapshot.Open().Begin()
	err := r.record(func() (journal.Record, error) { return r.snapshotTree(ctx, turn) })
	if err != nil {
		return err
	}
	r.turn = turn
	r.Authorship.takeInventory(r.Workspace, turn.Unrecorded(r.Workspace))
	return nil
}

// coverFile also covers a file that the workspace's snapshot leaves out, such as an ignored one.
func (r *Recorder) coverFile(ctx context.Context, path string) error {
	if err := r.CoverWorkspace(ctx); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.turn == nil {
		return nil
	}
	return r.record(func() (journal.Record, error) {
		before, err := r.turn.CoverFile(path)
		return journal.Record{Before: before}, err
	})
}

func (r *Recorder) snapshotTree(ctx context.Context, turn *snapshot.Turn) (journal.Record, error) {
	if _, inRepository := paths.RepoRoot(r.Workspace); !inRepository {
		return journal.Record{Partial: "the workspace is not in a git work tree"}, nil
	}
	before, err := turn.CoverTree(ctx, r.Workspace)
	if errors.Is(err, snapshot.ErrTooLarge) {
		r.Warn(fmt.Sprintf("undo will cover only the file tools, and not what commands change: %v", err))
		return journal.Record{Partial: err.Error()}, nil
	}
	return journal.Record{Before: before}, err
}

// Finish records what the turn changed. It is not cancelled with the turn, since a turn that was stopped
// is the likeliest to be undone.
func (r *Recorder) Finish() error {
	if !r.begun() {
		return nil
	}
	return r.record(func() (journal.Record, error) {
		changes, err := r.turn.Changes(context.Background())
		if errors.Is(err, snapshot.ErrTooLarge) {
			r.Warn(fmt.Sprintf("this turn cannot be undone: %v", err))
			return journal.Record{}, nil
		}
		if err != nil {
			return journal.Record{}, err
		}
		change, err := snapshot.Open().Save(changes)
		return journal.Record{Change: change}, err
	})
}

func (r *Recorder) begun() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.turn != nil
}

// record takes a snapshot and journals it. The store is held until then, so that no sweep frees it in between.
func (r *Recorder) record(take func() (journal.Record, error)) error {
	release, err := snapshot.Open().Hold()
	if err != nil {
		return cannotSnapshot(err)
	}
	defer release()

	record, err := take()
	if err != nil {
		return cannotSnapshot(err)
	}
	if record.Before == "" && record.Change == "" && record.Partial == "" {
		return nil
	}
	record.Type = journal.TypeFiles
	return r.Journal.Append(record)
}

func cannotSnapshot(err error) error {
	return fmt.Errorf("cannot take a snapshot for undo: %w; make room in %s, or pass --no-session", err, paths.Data())
}
