package undo

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/snapshot"
)

// This file works out which of the differences between two snapshots are the work of the turn's calls.

// Work is what the calls of a turn have done to files.
type Work struct {
	// Files are in path order.
	Files []ChangedFile
	// Certain is false if a call may have changed other files, or another turn some of these.
	Certain bool
}

// ChangedFile is a file or a link that a turn has created, changed or deleted.
type ChangedFile struct {
	// Path is absolute.
	Path    string
	Created bool

	store snapshot.Store
	// changes has more than one if someone else changed the file while the turn was paused.
	changes []snapshot.Change
}

// Diff shows what the turn did to the file, under a name. It is empty if no line differs.
func (f ChangedFile) Diff(name string) (string, error) {
	var all strings.Builder
	for _, change := range f.changes {
		diff, err := f.store.Diff(change.Reversed(), name)
		if err != nil {
			return "", err
		}
		all.WriteString(diff)
	}
	return all.String(), nil
}

// Work returns what the turn's calls have changed so far, or by its end once [Recorder.Finish] has been called.
func (r *Recorder) Work(ctx context.Context) (Work, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.finished != nil {
		return *r.finished, nil
	}

	changes, err := r.changes(ctx)
	if errors.Is(err, snapshot.ErrTooLarge) {
		return Work{}, nil
	}
	if err != nil {
		return Work{}, cannotSnapshot(err)
	}
	return r.workOf(changes), nil
}

// changes compares all that is covered with how it is now. It needs r.mu to be held.
func (r *Recorder) changes(ctx context.Context) (snapshot.Changes, error) {
	if err := r.loadEarlier(ctx); err != nil {
		return snapshot.Changes{}, err
	}
	mayHaveLeftWorkspace := r.HasAddedFolders && r.unnamedBegun > 0
	changes := snapshot.Changes{Uncertain: r.uncertain || mayHaveLeftWorkspace}
	if r.turn == nil {
		return changes, nil
	}

	found, err := r.turn.Changes(ctx)
	if err != nil {
		return snapshot.Changes{}, err
	}
	neighbours := r.neighbours.doings()
	for _, change := range found {
		path := string(change.Path)
		switch {
		case r.written[path]:
		case r.unnamedBegun == 0 || neighbours.explain(path) || r.isAsOthersLeftIt(change):
			change.ByOthers = true
		case neighbours.wroteUnnamed && change.IsOfFile():
			changes.Uncertain = true
		}
		changes.List = append(changes.List, change)
	}
	return changes, nil
}

func (r *Recorder) isAsOthersLeftIt(change snapshot.Change) bool {
	theirs, changed := r.byOthers[change.Path]
	return changed && theirs.EndsLike(change)
}

// workOf picks the turn's own changes to files, including those from before a pause. It needs r.mu to be held.
func (r *Recorder) workOf(changes snapshot.Changes) Work {
	all := slices.Concat(r.separate, changes.List)
	slices.SortStableFunc(all, snapshot.ByPath)

	work := Work{Certain: !changes.Uncertain}
	for _, change := range all {
		if change.ByOthers || !change.IsOfFile() {
			continue
		}
		path := string(change.Path)
		if last := len(work.Files) - 1; last >= 0 && work.Files[last].Path == path {
			work.Files[last].changes = append(work.Files[last].changes, change)
			continue
		}
		work.Files = append(work.Files, ChangedFile{
			Path:    path,
			Created: change.Creates(),
			store:   r.store,
			changes: []snapshot.Change{change},
		})
	}
	return work
}

// BeginCheck is [Recorder.BeginCall] for a command of the user's own. Undo covers what that changes, but it is
// no part of the turn's [Work].
func (r *Recorder) BeginCheck(ctx context.Context) (end func(), err error) {
	if err := r.CoverWorkspace(ctx); err != nil {
		return nil, err
	}
	before, callsBefore := r.changesAtRest(ctx)
	endWriting := r.neighbours.beginUnnamed()
	endPeriod := r.Authorship.begin()

	return func() {
		endPeriod()
		endWriting()
		after, callsAfter := r.changesAtRest(ctx)
		if before != nil && callsAfter == callsBefore {
			r.creditToCheck(before, after)
		}
	}, nil
}

// changesAtRest returns the changes so far by path, and how many calls have begun to write. The map is nil if
// the changes cannot be listed, or a command of the turn's may still be adding to them.
func (r *Recorder) changesAtRest(ctx context.Context) (byPath map[snapshot.Name]snapshot.Change, calls int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lingers || r.unnamedEnded < r.unnamedBegun {
		return nil, r.unnamedBegun
	}
	changes, err := r.changes(ctx)
	if err != nil {
		return nil, r.unnamedBegun // Finish will meet the same fault, and report it.
	}

	byPath = map[snapshot.Name]snapshot.Change{}
	for _, change := range changes.List {
		byPath[change.Path] = change
	}
	return byPath, r.unnamedBegun
}

// creditToCheck notes the paths that the turn had not changed before a check, as the check has left them.
func (r *Recorder) creditToCheck(before, after map[snapshot.Name]snapshot.Change) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for path, change := range after {
		if earlier, changed := before[path]; !changed || earlier.ByOthers {
			r.byOthers[path] = change
		}
	}
}
