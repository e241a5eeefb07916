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
	// Journal is nil if the session is not saved. Only single files are then followed, and only in memory.
	Journal   *journal.Writer
	Workspace string
	// HasAddedFolders is true if others count as part of the workspace. No snapshot shows what commands do there.
	HasAddedFolders bool
	// Policy tells what a call does to files.
	Policy *policy.Policy
	// Authorship is shared by all the turns of a run.
	Authorship *Authorship
	Warn       func(string)
	// Earlier is what the turn had recorded before it paused, if it did.
	Earlier journal.Files

	neighbours neighbours

	// mu is held through a snapshot, so that no other call writes meanwhile.
	mu    sync.Mutex
	store snapshot.Store
	turn  *snapshot.Turn
	// separate are the changes from before a pause that turn does not continue.
	separate []snapshot.Change

	// written has the files that calls have named and written. It is nil until [Recorder.loadEarlier] has run.
	written map[string]bool
	// byOthers has the changes that are known not to be the work of a call.
	byOthers map[snapshot.Name]snapshot.Change
	// unnamedBegun and unnamedEnded count the calls that may write files which they do not name, as commands do.
	unnamedBegun int
	unnamedEnded int
	// lingers is true if one of those has left something running.
	lingers bool
	// uncertain is true if one ran with no snapshot of the workspace.
	uncertain bool

	// finished is nil until the turn has ended.
	finished *Work
}

// BeginCall makes sure that whatever an action may change can be put back. What happens to files counts as the
// run's doing until end is called.
func (r *Recorder) BeginCall(ctx context.Context, action *tools.Action) (end func(), err error) {
	endWriting := func() {}
	switch {
	case action.Path.Real != "" && action.Writes:
		endWriting, err = r.beginFile(ctx, action.Path.Real)
	case action.Command != nil && !r.Policy.Harmless(action):
		endWriting, err = r.beginCommand(ctx)
	case action.Writes && action.Host == "" && action.Endpoint == "": // An MCP server or a database may be local.
		endWriting, err = r.beginUnnamed(ctx)
	}
	if err != nil {
		return nil, err
	}

	// The call that starts a sub-agent writes nothing itself, and the sub-agent's own calls come here too.
	onlyLooks := !action.Writes && (action.Subject != "" || action.Path.Real != "")
	if !r.begun() || onlyLooks {
		return endWriting, nil
	}
	effects := r.Policy.Effects(action, r.Undo(ctx))
	r.Authorship.note(effects.Displaces, effects.Lingers)
	if effects.Lingers {
		r.noteLingering()
	}

	endPeriod := r.Authorship.begin()
	return func() {
		endPeriod()
		endWriting()
	}, nil
}

// beginFile also covers a file that the workspace's snapshot leaves out, such as an ignored one.
func (r *Recorder) beginFile(ctx context.Context, path string) (end func(), err error) {
	if err := r.CoverWorkspace(ctx); err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.coverFiles(path); err != nil {
		return nil, err
	}
	r.written[path] = true
	return r.neighbours.beginFile(path), nil
}

func (r *Recorder) beginCommand(ctx context.Context) (end func(), err error) {
	if err := r.CoverWorkspace(ctx); err != nil {
		return nil, err
	}
	return r.beginUnnamed(ctx)
}

// beginUnnamed notes a call that may write files which it does not name. It takes no snapshot.
func (r *Recorder) beginUnnamed(ctx context.Context) (end func(), err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.loadEarlier(ctx); err != nil {
		return nil, cannotSnapshot(err)
	}
	if r.turn == nil || !r.turn.CoversTree() {
		r.uncertain = true
	}
	r.unnamedBegun++
	r.neighbours.join(r.Workspace)
	endWriting := r.neighbours.beginUnnamed()

	return func() {
		endWriting()
		r.mu.Lock()
		defer r.mu.Unlock()
		r.unnamedEnded++
	}, nil
}

// noteLingering has the turn count as writing until it ends.
func (r *Recorder) noteLingering() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lingers = true
	r.neighbours.beginUnnamed()
}

// CoverWorkspace makes sure that the workspace can be put back.
func (r *Recorder) CoverWorkspace(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.turn != nil {
		return nil
	}
	if err := r.loadEarlier(ctx); err != nil {
		return cannotSnapshot(err)
	}
	r.neighbours.join(r.Workspace)
	turn := r.store.Begin()
	if r.Journal == nil {
		r.turn = turn
		return nil
	}

	snapshotTree := func() (journal.Record, error) { return r.snapshotTree(ctx, turn) }
	continueEarlier := func() (journal.Record, error) { return r.continueEarlier(turn) }
	if err := r.record(snapshotTree, continueEarlier); err != nil {
		return err
	}
	r.turn = turn
	r.Authorship.takeInventory(r.Workspace, turn.Unrecorded(r.Workspace))
	return nil
}

// coverFiles needs r.mu to be held, and the workspace to have been covered.
func (r *Recorder) coverFiles(files ...string) error {
	return r.record(func() (journal.Record, error) {
		before, err := r.turn.CoverFiles(files...)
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
	ctx := context.Background()
	r.mu.Lock()
	defer r.mu.Unlock()
	defer r.neighbours.leave()

	r.finished = &Work{}
	if err := r.loadEarlier(ctx); err != nil {
		return cannotSnapshot(err)
	}
	if r.turn == nil && r.unnamedBegun == 0 { // Whatever was recorded before a pause is still the whole.
		r.finished = new(r.workOf(snapshot.Changes{Uncertain: r.uncertain}))
		return nil
	}

	return r.record(func() (journal.Record, error) {
		changes, err := r.changes(ctx)
		if errors.Is(err, snapshot.ErrTooLarge) {
			r.Warn(fmt.Sprintf("this turn cannot be undone: %v", err))
			return journal.Record{}, nil
		}
		if err != nil {
			return journal.Record{}, err
		}
		r.finished = new(r.workOf(changes))
		if r.wasKilled() { // Its changes still cannot be told from later ones, and undo must go on saying so.
			return journal.Record{}, nil
		}
		change, err := r.store.Save(r.withEarlier(changes))
		return journal.Record{Change: change}, err
	})
}

// begun reports whether the turn has a snapshot from which it can be undone.
func (r *Recorder) begun() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.Journal != nil && r.turn != nil
}

// record takes snapshots and journals them in one write. The store is held until then, so that no sweep frees
// them in between.
func (r *Recorder) record(takes ...func() (journal.Record, error)) error {
	release, err := r.store.Hold()
	if err != nil {
		return cannotSnapshot(err)
	}
	defer release()

	var records []journal.Record
	for _, take := range takes {
		record, err := take()
		if err != nil {
			return cannotSnapshot(err)
		}
		if record.Before != "" || record.Change != "" || record.Partial != "" {
			record.Type = journal.TypeFiles
			records = append(records, record)
		}
	}
	if len(records) == 0 {
		return nil
	}
	return r.Journal.Append(records...)
}

func cannotSnapshot(err error) error {
	return fmt.Errorf("cannot take a snapshot for undo: %w; make room in %s, or pass --no-session", err, paths.Data())
}
