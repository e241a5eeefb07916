package agent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/snapshot"
)

// Undo is the undoing of a session's last turn that changed files. It keeps the session locked until it is closed.
type Undo struct {
	snapshot.Plan
	// Turn counts from 1, and is zero if there is nothing to undo.
	Turn int
	Cwd  string
	// Killed is true if the turn never ended, so that its changes cannot be told from later ones.
	Killed bool
	// Partial says why only the file tools' changes are covered, if so.
	Partial string

	journal *journal.Writer
	release func()
}

// savedTurn is what a journal says of one turn's files.
type savedTurn struct {
	cwd, change, partial string
	before               []string
	undone               bool
}

// PrepareUndo works out what undoing would do, and changes no file.
func PrepareUndo(ctx context.Context, id string) (*Undo, error) {
	w, _, err := journal.Resume(id)
	if err != nil {
		return nil, event.UsageError{Err: err}
	}
	u := &Undo{journal: w}
	if u.release, err = snapshot.Open().Hold(); err != nil {
		w.Close()
		return nil, err
	}
	if err := u.plan(ctx, id); err != nil {
		u.Close()
		return nil, err
	}
	return u, nil
}

func (u *Undo) plan(ctx context.Context, id string) error {
	var turns []savedTurn
	_, err := journal.Read(journal.Path(id), func(r *journal.Record) error {
		switch last := len(turns) - 1; {
		case r.Type == journal.TypeTurn:
			turns = append(turns, savedTurn{cwd: r.Cwd})
		case last < 0:
		case r.Type == journal.TypeUndo && r.Undone > 0 && r.Undone <= len(turns):
			turns[r.Undone-1].undone = true
		case r.Before != "":
			turns[last].before = append(turns[last].before, r.Before)
		case r.Partial != "":
			turns[last].partial = r.Partial
		case r.Type == journal.TypeFiles:
			turns[last].change = r.Change
		}
		return nil
	}, journal.TypeTurn, journal.TypeFiles, journal.TypeUndo)
	if err != nil {
		return err
	}
	for i, t := range slices.Backward(turns) {
		if t.undone {
			continue
		}
		u.Partial = t.partial
		changes, err := t.changes(ctx, turns[i+1:])
		if err != nil {
			return err
		}
		if len(changes) > 0 {
			u.Turn, u.Cwd, u.Killed = i+1, t.cwd, t.change == ""
			u.Plan, err = snapshot.Open().Plan(changes)
			return err
		}
	}
	return nil
}

func (t savedTurn) changes(ctx context.Context, later []savedTurn) ([]snapshot.Change, error) {
	if t.change != "" {
		return snapshot.Open().Load(t.change)
	}
	turn, err := snapshot.Open().Reopen(t.before)
	if err != nil {
		return nil, err
	}
	for _, next := range later {
		start, err := snapshot.Open().Reopen(next.before)
		if err != nil {
			return nil, err
		}
		turn.EndAt(start)
	}
	return turn.Changes(ctx)
}

// LastChanges returns the diff of the latest turn that changed files and has not been undone.
func (a *Agent) LastChanges(ctx context.Context) (string, error) {
	var u Undo
	if a.journal == nil {
		return "", nil
	} else if err := u.plan(ctx, a.id); err != nil {
		return "", err
	}
	var all strings.Builder
	for _, c := range slices.Concat(u.Restore, u.Conflicts) {
		diff, err := snapshot.Open().Diff(snapshot.Change{Before: c.After, After: c.Before}, paths.Show(a.Workspace, string(c.Path)))
		if all.WriteString(diff); err != nil {
			return "", err
		}
	}
	return all.String(), nil
}

// Apply restores what can be restored, and leaves a note for the model. What it replaces stays in
// the snapshot store for as long as the session does.
func (u *Undo) Apply() error {
	store := snapshot.Open()
	replaced, err := store.Save(u.Restore)
	if err == nil {
		err = store.Restore(u.Restore)
	}
	if err != nil {
		return err
	}
	note := llm.Say(llm.User, fmt.Sprintf("(The user has undone the file changes that you made for request %d. Read files again before relying on them.)", u.Turn))
	return u.journal.Append(journal.Record{Type: journal.TypeMessage, Message: note}, journal.Record{Type: journal.TypeUndo, Turn: journal.Turn{Cwd: u.Cwd}, Undone: u.Turn, Change: replaced})
}

// Close releases the session.
func (u *Undo) Close() {
	u.release()
	u.journal.Close()
}

// SweepSnapshots frees the snapshots that no session refers to any more.
func SweepSnapshots() (freed int64, err error) {
	return snapshot.Open().Sweep(func() (refs []string, err error) {
		ids, err := journal.IDs()
		for _, id := range ids {
			_, problem := journal.Read(journal.Path(id), func(r *journal.Record) error {
				refs = append(refs, r.Before, r.Change)
				return nil
			}, journal.TypeFiles, journal.TypeUndo)
			if problem != nil && !errors.Is(problem, fs.ErrNotExist) {
				return nil, fmt.Errorf("snapshots were kept, since a session that may need them cannot be read: %w", problem)
			}
		}
		return slices.DeleteFunc(refs, func(ref string) bool { return ref == "" }), err
	})
}
