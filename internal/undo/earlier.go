package undo

import (
	"context"
	"slices"

	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/snapshot"
)

// This file joins the part of a turn before a pause to the part after it. Its methods need r.mu to be held.

// loadEarlier readies the recorder, with what the turn had changed before it paused. Only its first success counts.
func (r *Recorder) loadEarlier(ctx context.Context) error {
	if r.written != nil {
		return nil
	}
	r.store = snapshot.Open()
	if r.Journal == nil {
		r.store = snapshot.InMemory()
	}

	earlier, err := r.readEarlier(ctx)
	if err != nil {
		return err
	}
	r.separate = earlier.List
	r.uncertain = earlier.Uncertain
	r.written = map[string]bool{}
	r.byOthers = map[snapshot.Name]snapshot.Change{}
	return nil
}

func (r *Recorder) readEarlier(ctx context.Context) (snapshot.Changes, error) {
	if r.Earlier.Change != "" {
		return r.store.Load(r.Earlier.Change)
	}
	if !r.wasKilled() {
		return snapshot.Changes{}, nil
	}
	killed, err := r.store.Reopen(r.Earlier.Before)
	if err != nil {
		return snapshot.Changes{}, err
	}
	since, err := killed.Changes(ctx)
	return snapshot.Changes{List: since, Uncertain: true}, err
}

// wasKilled reports whether the earlier part began to write, and never recorded what it had changed.
func (r *Recorder) wasKilled() bool {
	began := len(r.Earlier.Before) > 0 || r.Earlier.Partial != ""
	return began && r.Earlier.Change == ""
}

// continueEarlier has the new snapshot start from before the pause, for each path that is still as the turn left it.
func (r *Recorder) continueEarlier(turn *snapshot.Turn) (journal.Record, error) {
	continued, overtaken, ref, err := turn.Continue(r.separate)
	if err != nil {
		return journal.Record{}, err
	}
	for _, change := range continued {
		if change.ByOthers {
			r.byOthers[change.Path] = change
		} else {
			r.written[string(change.Path)] = true
		}
	}
	r.separate = overtaken
	return journal.Record{Before: ref}, nil
}

// withEarlier returns one change for each path of the whole turn. Where someone else's edit lies between two of the
// turn's, only the later is kept, so that undo goes back as far as that edit and no further.
func (r *Recorder) withEarlier(later snapshot.Changes) snapshot.Changes {
	all := slices.Concat(later.List, r.separate)
	slices.SortStableFunc(all, snapshot.ByPath)
	later.List = slices.CompactFunc(all, func(a, b snapshot.Change) bool { return a.Path == b.Path })
	return later
}
