package undo

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/snapshot"
)

// These are reasons why only the file tools are covered. The second leaves repositories in the workspace covered.
const (
	notInGit          = "the workspace is not in a git work tree"
	holdsRepositories = "the workspace only holds git work trees"
)

// Recorder keeps the history of one turn's files. It takes a snapshot before the first call that may write, and looks
// for changes as each such call starts and ends, so that it can tell the turn's from anyone else's.
// It is safe for concurrent use, so the turn's sub-agents can share it.
type Recorder struct {
	// Journal is nil if the session is not saved. Only single files are then followed, and only in memory.
	Journal   *journal.Writer
	Workspace string
	// HasAddedFolders is true if others count as part of the workspace. No snapshot shows what commands do there.
	HasAddedFolders bool
	// Policy tells what a call does to files.
	Policy *policy.Policy
	// Authorship is shared by all the turns of a run.
	Authorship *Authorship
	// Lookahead may be nil.
	Lookahead *snapshot.Lookahead
	Warn      func(string)
	// Earlier is what the turn had recorded before it paused, if it did.
	Earlier journal.Files

	neighbours neighbours

	// mu is held through a snapshot or a look, so that no other call starts meanwhile.
	mu    sync.Mutex
	store snapshot.Store
	// history is nil until [Recorder.loadEarlier] has run, and turn until the workspace has been covered.
	history *snapshot.History
	turn    *snapshot.Turn
	// coveredAt is when the workspace's snapshot was begun.
	coveredAt time.Time

	// writing counts the calls that are writing each named file. Commands counts those that may be writing any, and
	// checks counts the user's own commands that are running for the turn.
	writing  map[string]int
	commands int
	checks   int
	// periods are when commands and checks have run.
	periods []*period
	// lingers is true if a command may have left something running.
	lingers bool
	// cleared has the folders in which abandoned temporary files have been looked for.
	cleared  map[string]bool
	finished bool
}

// CoverWorkspace makes sure that the workspace can be put back.
func (r *Recorder) CoverWorkspace(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.coverWorkspace(ctx)
}

// coverWorkspace needs r.mu to be held.
func (r *Recorder) coverWorkspace(ctx context.Context) error {
	if r.turn != nil {
		return nil
	}
	if err := r.loadEarlier(); err != nil {
		return err
	}
	r.neighbours.join(r.Workspace)
	r.coveredAt = fileClock()
	turn := r.store.Begin(r.history)
	if r.Journal == nil {
		r.turn = turn
		return nil
	}

	err := r.holdingStore(func() error {
		records, err := r.snapshotTree(ctx, turn)
		if err != nil {
			return cannotSnapshot(err)
		}
		return r.saveStep(turn, records...)
	})
	if err != nil {
		return err
	}
	r.turn = turn
	r.Authorship.takeInventory(r.Workspace, turn.Unrecorded(r.Workspace))
	if r.commands+r.checks > 0 { // A call that takes no snapshot is under way.
		return r.secure(ctx)
	}
	return nil
}

func (r *Recorder) snapshotTree(ctx context.Context, turn *snapshot.Turn) ([]journal.Record, error) {
	_, inRepository := paths.RepoRoot(r.Workspace)
	before, err := turn.CoverTree(ctx, r.Workspace, r.Lookahead)
	tree := journal.Record{Type: journal.TypeFiles, Before: before}
	partial := journal.Record{Type: journal.TypeFiles, Partial: notInGit}

	switch {
	case errors.Is(err, snapshot.ErrTooLarge):
		if inRepository {
			r.Warn(fmt.Sprintf("undo will cover only the file tools, and not what commands change: %v", err))
			partial.Partial = err.Error()
		}
		return []journal.Record{partial}, nil
	case err != nil || inRepository:
		return []journal.Record{tree}, err
	case turn.HoldsRepositories():
		partial.Partial = holdsRepositories
	}
	return []journal.Record{tree, partial}, nil
}

// Finish records what the turn changed. It is not cancelled with the turn, since a turn that was stopped
// is the likeliest to be undone.
func (r *Recorder) Finish() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer r.neighbours.leave()
	r.finished = true
	if r.turn == nil && len(r.periods) == 0 { // Whatever was recorded before a pause is still the whole.
		return nil
	}

	return r.holdingStore(func() error {
		if r.turn != nil {
			_ = r.lookAround() // What matters is that the history is saved, even if some content could not be.
			if len(r.periods) > 0 {
				r.turn.TraceRepositories()
				r.turn.TraceIgnored(r.wasRunning)
			}
		}
		if wasKilled(r.Earlier) { // Its changes still cannot all be told from others, and undo must go on saying so.
			return nil
		}
		release := func() {}
		if r.turn != nil {
			release = r.turn.Conclude()
		}
		change, err := r.store.Save(r.history)
		if err != nil {
			return cannotSnapshot(err)
		}
		if err := r.Journal.Append(journal.Record{Type: journal.TypeFiles, Change: change}); err != nil {
			return err
		}
		release() // Until now, undo would have had to work the history out from git's objects.
		return nil
	})
}

// begun reports whether the turn has a snapshot from which it can be undone.
func (r *Recorder) begun() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.Journal != nil && r.turn != nil
}

// The methods below need r.mu to be held.

// loadEarlier readies the recorder, with what the turn had changed before it paused. Only its first success counts.
func (r *Recorder) loadEarlier() error {
	if r.history != nil {
		return nil
	}
	r.store = snapshot.Open()
	if r.Journal == nil {
		r.store = snapshot.InMemory()
	}

	history, err := historyOf(r.store, r.Earlier, nil)
	if err != nil {
		return cannotSnapshot(err)
	}
	r.history = history
	r.writing = map[string]int{}
	r.cleared = map[string]bool{}
	return nil
}

// secure makes sure of every file, and notes git's state, before something runs that may change any of that.
func (r *Recorder) secure(ctx context.Context) error {
	if r.turn == nil || !r.turn.HasDeferred() {
		return nil
	}
	return r.step(func() error {
		if err := r.turn.Secure(ctx); err != nil {
			return err
		}
		return r.turn.CoverRepositories()
	})
}

// step learns something of the turn's files, and journals it with what is now at work, for use after a kill.
func (r *Recorder) step(learn func() error) error {
	return r.holdingStore(func() error {
		if err := learn(); err != nil {
			return cannotSnapshot(err)
		}
		return r.saveStep(r.turn)
	})
}

func (r *Recorder) saveStep(turn *snapshot.Turn, first ...journal.Record) error {
	if r.Journal == nil {
		return nil
	}
	step, saved, err := turn.SaveStep(r.commands+r.checks == 0, slices.Sorted(maps.Keys(r.writing)))
	if err != nil {
		return cannotSnapshot(err)
	}
	if err := r.Journal.Append(append(first, journal.Record{Type: journal.TypeFiles, Before: step})...); err != nil {
		return err
	}
	saved()
	return nil
}

// holdingStore keeps any sweep from freeing what record stores before the journal refers to it.
func (r *Recorder) holdingStore(record func() error) error {
	release, err := r.store.Hold()
	if err != nil {
		return cannotSnapshot(err)
	}
	defer release()
	return record()
}

// wasRunning reports whether a command or a check was running at some moment.
func (r *Recorder) wasRunning(moment time.Time) bool {
	return slices.ContainsFunc(r.periods, func(p *period) bool { return p.includes(moment) })
}

func cannotSnapshot(err error) error {
	return fmt.Errorf("cannot take a snapshot for undo: %w; make room in %s, or pass --no-session", err, paths.Data())
}
