package undo

import (
	"context"
	"sync"

	"github.com/bamboo/bamboo/internal/snapshot"
	"github.com/bamboo/bamboo/internal/tools"
)

// This file tells the policy which files could be deleted with nothing lost.

// Undo returns what the turn knows of files. It is nil if the session is not saved.
func (r *Recorder) Undo(ctx context.Context) tools.Undo {
	if r.Journal == nil {
		return nil
	}
	return turnUndo{recorder: r, cover: sync.OnceValue(func() error { return r.CoverWorkspace(ctx) })}
}

// turnUndo answers for a turn that is being recorded.
type turnUndo struct {
	recorder *Recorder
	// cover takes the turn's snapshot, if no call has needed it yet.
	cover func() error
}

func (u turnUndo) Stored(path string) bool {
	if err := u.cover(); err != nil {
		return false
	}
	switch u.recorder.coverage(path) {
	case snapshot.PresentVersion:
		return true
	case snapshot.EarlierVersion:
		return u.recorder.Authorship.changedLast(path)
	default:
		return false
	}
}

func (u turnUndo) Made(path string) bool { return u.recorder.Authorship.made(path) }

func (u turnUndo) Displaced(path string) bool { return u.recorder.Authorship.isDisplaced(path) }

func (r *Recorder) coverage(path string) snapshot.Coverage {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.turn.Coverage(path)
}

// Forecast answers as the first call of a new run in a workspace would be answered. It stores nothing.
func Forecast(ctx context.Context, workspace string) tools.Undo {
	forecast := sync.OnceValues(func() (func(string) bool, error) { return snapshot.Forecast(ctx, workspace) })
	return outsideTurn{stored: func(path string) bool {
		wouldStore, err := forecast()
		return err == nil && wouldStore(path)
	}}
}

// WithoutSnapshot answers for a call that is made on its own, of which nothing is recorded.
func WithoutSnapshot() tools.Undo {
	return outsideTurn{stored: func(string) bool { return false }}
}

// outsideTurn answers where no call has run yet.
type outsideTurn struct {
	stored func(path string) bool
}

func (u outsideTurn) Stored(path string) bool { return u.stored(path) }

func (outsideTurn) Made(string) bool { return false }

func (outsideTurn) Displaced(string) bool { return false }
