package undo

import (
	"context"
	"errors"
	"path/filepath"
	"runtime"
	"time"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/snapshot"
	"github.com/bamboo/bamboo/internal/tempname"
	"github.com/bamboo/bamboo/internal/tools"
)

// This file follows what is at work for a turn, and credits each change to whatever was at work when it was made.
//
// The step that ends a call has nobody to give an error to. It loses nothing by failing, since the next step stores
// and journals what it could not, and stops the turn if the fault is still there.

// BeginCall makes sure that whatever an action may change can be put back. What happens to files counts as the
// run's doing until end is called.
func (r *Recorder) BeginCall(ctx context.Context, action *tools.Action) (end func(), err error) {
	endWriting := func() {}
	switch {
	case action.Path.Real != "" && action.Writes:
		endWriting, err = r.beginFile(ctx, action.Path.Real)
	case action.Command != nil && !r.Policy.Harmless(action):
		endWriting, err = r.beginCoveredCommand(ctx, action)
	case action.Writes && action.Host == "" && action.Endpoint == "": // An MCP server or a database may be local.
		endWriting, err = r.beginCommand(ctx, action)
	case r.mayWaitForJob(action):
		endWriting, err = r.beginCommand(ctx, action)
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

// mayWaitForJob reports whether a call is one of the shell's, made while a job of the turn's may be writing.
func (r *Recorder) mayWaitForJob(action *tools.Action) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.lingers && (action.Command != nil || action.Job != 0)
}

// noteLingering tells the turn's neighbours that it counts as writing until it ends.
func (r *Recorder) noteLingering() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lingers = true
	r.neighbours.beginUnnamed()
}

// beginFile also covers a file that the workspace's snapshot leaves out, such as an ignored one.
func (r *Recorder) beginFile(ctx context.Context, path string) (end func(), err error) {
	if err := r.CoverWorkspace(ctx); err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if folder := filepath.Dir(path); !r.cleared[folder] {
		r.cleared[folder] = true
		tempname.Clear(folder)
	}

	started := false
	stop := func() {
		r.writing[path]--
		if r.writing[path] == 0 {
			delete(r.writing, path)
		}
	}
	err = r.step(func() error {
		if err := errors.Join(r.turn.CoverFile(path), r.lookAt(path)); err != nil {
			return err
		}
		r.writing[path]++
		started = true
		return nil
	})
	if err != nil {
		if started {
			stop()
		}
		return nil, err
	}

	endWriting := r.neighbours.beginFile(path)
	return func() {
		endWriting()
		r.mu.Lock()
		defer r.mu.Unlock()
		r.stopAfter(func() error { return r.lookAt(path) }, stop)
	}, nil
}

// beginCommand notes a call that may write files which it does not name. It takes no snapshot.
func (r *Recorder) beginCommand(ctx context.Context, action *tools.Action) (end func(), err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.noteCommand(ctx, action, false)
}

// beginCoveredCommand is [Recorder.beginCommand] after a snapshot.
func (r *Recorder) beginCoveredCommand(ctx context.Context, action *tools.Action) (end func(), err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	isFirst := r.turn == nil
	if err := r.coverWorkspace(ctx); err != nil {
		return nil, err
	}
	return r.noteCommand(ctx, action, isFirst)
}

// BeginCheck is [Recorder.BeginCall] for a command of the user's own. Undo covers what that changes, but it is
// no part of the turn's [Work].
func (r *Recorder) BeginCheck(ctx context.Context) (end func(), err error) {
	if err := r.CoverWorkspace(ctx); err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.secure(ctx); err != nil {
		return nil, err
	}
	return r.beginUnnamed(&r.checks, false)
}

// BeginHook is told of a hook that is about to run. One that follows a file tool's write counts as a check. Between
// calls, a hook such as a formatter may amend the files that the turn has changed, and all else that it does is spared.
func (r *Recorder) BeginHook() (end func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.turn == nil || r.finished {
		return func() {}
	}
	if r.commands > 0 || len(r.writing) > 0 {
		_ = r.secure(context.Background()) // The hook runs all the same, and the next step reports the fault.
	}
	if r.commands > 0 {
		return func() {}
	}
	if len(r.writing) > 0 {
		end, err := r.beginUnnamed(&r.checks, false)
		if err != nil {
			return func() {}
		}
		return end
	}

	var changed []string
	undoable, _ := r.history.Split()
	for _, change := range undoable {
		if change.IsOfFile() {
			changed = append(changed, string(change.Path))
		}
	}
	r.amend(changed, false)
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.amend(changed, true)
	}
}

// The methods below need r.mu to be held. The functions that they return take it themselves.

// noteCommand is told whether the snapshot has been taken for this very call.
func (r *Recorder) noteCommand(ctx context.Context, action *tools.Action, isJustCovered bool) (end func(), err error) {
	if err := r.loadEarlier(); err != nil {
		return nil, err
	}
	if r.turn == nil || !r.turn.CoversTree() || r.HasAddedFolders {
		r.history.Uncertain = true
	}
	r.neighbours.join(r.Workspace)
	if err := r.prepareFor(ctx, action); err != nil {
		return nil, err
	}
	// A snapshot that has left the files unread has taken no longer than a look, and serves as one.
	hasLooked := isJustCovered && r.turn.HasDeferred()
	return r.beginUnnamed(&r.commands, hasLooked)
}

// prepareFor makes sure of the files that a call may change, where the snapshot has left them unread.
func (r *Recorder) prepareFor(ctx context.Context, action *tools.Action) error {
	if r.turn == nil || !r.turn.HasDeferred() {
		return nil
	}
	files, areAll := policy.NamedFiles(action)
	if !areAll {
		return r.secure(ctx)
	}
	return r.step(func() error { return r.turn.Keep(files...) })
}

// amend looks at some files before or after a hook. A hook does not add to the turn what it does to a user's edit.
func (r *Recorder) amend(files []string, hookHasRun bool) {
	_ = r.holdingStore(func() error {
		changes, _ := r.turn.LookAt(files...)
		if len(changes) == 0 {
			return nil
		}
		for i, change := range changes {
			changes[i] = r.credit(change)
			if hookHasRun && r.history.EndsWithTurn(change.Path) {
				changes[i].Spared = false
				changes[i].MaybeByJob = false
			}
		}
		r.record(changes)
		return r.saveStep(r.turn)
	})
}

// beginUnnamed counts a command or a check as running until end is called.
func (r *Recorder) beginUnnamed(running *int, hasLooked bool) (end func(), err error) {
	// A look is needed only where it changes who is credited.
	look := func(isOnlyOne bool) error {
		hiddenByCommand := running == &r.checks && r.commands > 0
		if !isOnlyOne || hiddenByCommand {
			return nil
		}
		return r.lookAround()
	}

	runningBefore := *running
	if r.turn != nil {
		err := r.step(func() error {
			err := look(runningBefore == 0 && !hasLooked)
			if !r.turn.HasDeferred() { // Otherwise that is left to [Recorder.secure].
				err = errors.Join(err, r.turn.CoverRepositories())
			}
			*running++
			return err
		})
		if err != nil {
			*running = runningBefore
			return nil, err
		}
	}
	*running = runningBefore + 1
	during := &period{start: fileClock()}
	r.periods = append(r.periods, during)
	endWriting := r.neighbours.beginUnnamed()

	return func() {
		endWriting()
		r.mu.Lock()
		defer r.mu.Unlock()
		during.end = time.Now()
		r.stopAfter(func() error { return look(*running == 1) }, func() { *running-- })
	}, nil
}

// stopAfter takes a last look for something that has been at work. It calls stop whatever goes wrong.
func (r *Recorder) stopAfter(look func() error, stop func()) {
	if r.turn == nil || r.finished {
		stop()
		return
	}
	if release, err := r.store.Hold(); err == nil {
		defer release()
	}
	_ = look()
	stop()
	_ = r.saveStep(r.turn)
}

func (r *Recorder) lookAt(file string) error {
	changes, err := r.turn.LookAt(file)
	for i, change := range changes {
		changes[i] = r.credit(change)
	}
	r.record(changes)
	return err
}

// lookAround looks at all that the turn follows.
func (r *Recorder) lookAround() (err error) {
	var changes []snapshot.Change
	neighbours := r.neighbours.during(func() { changes, err = r.turn.Look() })
	r.turn.MarkMovedIn(changes, r.isOlder)

	for i, change := range changes {
		path := string(change.Path)
		changes[i] = r.credit(change)
		switch {
		case r.isWriting(path):
		case neighbours.written[path]:
			changes[i] = spared(change)
		case neighbours.wroteUnnamed && r.commands > 0 && change.IsOfFile():
			r.history.Uncertain = true
		}
	}
	r.record(changes)
	return err
}

// isOlder reports whether a file was made before the snapshot. Only Linux can tell: macOS sets back the birth of a
// file that is unpacked or copied with its times.
func (r *Recorder) isOlder(path string) bool {
	times, err := timesOf(path)
	if err != nil || times.born.IsZero() || runtime.GOOS != "linux" {
		return false
	}
	return times.born.Before(r.coveredAt)
}

// credit marks a change by what has been at work since the last look.
func (r *Recorder) credit(change snapshot.Change) snapshot.Change {
	switch {
	case r.commands > 0 || r.isWriting(string(change.Path)):
	case r.checks > 0:
		change.ByOthers = true
	default:
		change = spared(change)
		change.MaybeByJob = r.lingers
	}
	return change
}

func spared(change snapshot.Change) snapshot.Change {
	change.ByOthers = true
	change.Spared = true
	return change
}

func (r *Recorder) record(changes []snapshot.Change) {
	for _, change := range changes {
		if change.MaybeByJob && change.IsOfFile() && !change.IsIgnored() {
			r.history.Uncertain = true
		}
	}
	r.turn.Record(changes)
}

// isWriting reports whether a file tool is writing a path, or a file below it.
func (r *Recorder) isWriting(path string) bool {
	for file := range r.writing {
		if paths.Within(path, file) {
			return true
		}
	}
	return false
}
