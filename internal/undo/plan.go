package undo

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/snapshot"
)

// plan is what undoing a session's last turn that changed files would do, or undoing several.
type plan struct {
	files snapshot.Plan
	// turns count from 1, and turn is the first of them. It is zero if there is nothing to undo.
	turns []int
	turn  int
	cwd   string
	// killed is one of them that never ended, so that its changes cannot be told from later ones, or else zero.
	killed int
	// partial says why only the file tools' changes are covered, if so.
	partial string
	// left is what stays of the turn, and of the later ones that have nothing to take back. Traces are behind some
	// of it.
	left   []Leftover
	traces []snapshot.Trace
}

// name spells the turns, as in "turn 2" or "requests 2 to 4".
func (p plan) name(noun string) string {
	if len(p.turns) > 1 {
		return fmt.Sprintf("%ss %d to %d", noun, p.turn, p.turns[len(p.turns)-1])
	}
	return fmt.Sprintf("%s %d", noun, p.turn)
}

// newPlan changes none of the user's files. Paths are shown from here. See [Options.Since] for since.
func newPlan(session, here string, since int) (plan, error) {
	story, err := journal.ReadTurns(journal.Path(session), journal.FilesOnly)
	if err != nil {
		return plan{}, err
	}
	store := snapshot.Open()
	planned := plan{left: []Leftover{}}
	var histories []*snapshot.History // those of planned.turns

	for i, turn := range slices.Backward(story.Turns) {
		if turn.Number < since || since == 0 && planned.turn > 0 {
			break
		}
		if turn.Undone {
			continue
		}
		planned.partial = cmp.Or(turn.Files.Partial, planned.partial)
		history, err := historyOf(store, turn.Files, story.Turns[i+1:])
		if err != nil {
			return plan{}, err
		}
		planned.traces = append(planned.traces, history.Traces...)

		if changes, _ := history.Split(); len(changes) == 0 {
			planned.left = append(planned.left, leftOf(turn.Number, history, nil, here)...)
			continue
		}
		planned.add(turn)
		histories = slices.Insert(histories, 0, history)
	}
	if planned.turn == 0 {
		return planned, nil
	}

	whole := joinHistories(histories)
	changes, _ := whole.Split()
	planned.files = store.Plan(changes)
	planned.left = append(planned.left, leftOf(planned.turn, whole, planned.files.Kept, here)...)
	return planned, nil
}

// add takes in a turn that is earlier than those that the plan has.
func (p *plan) add(turn *journal.Turn) {
	p.turn = turn.Number
	p.turns = slices.Insert(p.turns, 0, turn.Number)
	p.cwd = cmp.Or(p.cwd, turn.Cwd)
	if wasKilled(turn.Files) {
		p.killed = turn.Number
	}
}

// joinHistories makes one history of several turns. Where someone else has edited a file between two of them, undo
// then goes back no further than that edit, just as within a turn.
func joinHistories(histories []*snapshot.History) *snapshot.History {
	if len(histories) == 1 {
		return histories[0]
	}
	whole := &snapshot.History{}
	for _, history := range histories {
		whole.Add(history.All()...)
		whole.Traces = append(whole.Traces, history.Traces...)
	}
	return whole
}

// historyOf returns what happened to files during a turn. Later turns may show how one that was killed left them.
func historyOf(store snapshot.Store, files journal.Files, later []*journal.Turn) (*snapshot.History, error) {
	if files.Change != "" {
		return store.Load(files.Change)
	}
	if !wasKilled(files) {
		return &snapshot.History{}, nil
	}
	var starts [][]string
	for _, next := range later {
		starts = append(starts, next.Files.Before)
	}
	return store.Recover(files.Before, starts...)
}

// wasKilled reports whether a turn began to write, and never recorded what it had changed.
func wasKilled(files journal.Files) bool {
	began := len(files.Before) > 0 || files.Partial != ""
	return began && files.Change == ""
}

// ClearAfterKill removes the temporary files that a session's last turn has left, if it was killed.
func ClearAfterKill(session string) {
	story, err := journal.ReadTurns(journal.Path(session), journal.FilesOnly)
	if err != nil || len(story.Turns) == 0 {
		return
	}
	if files := story.Turns[len(story.Turns)-1].Files; wasKilled(files) && len(files.Before) > 0 {
		snapshot.Open().ClearAfter(files.Before[len(files.Before)-1])
	}
}

// Diff shows what a session's latest turn that has not been undone changed. Paths are shown from here.
func Diff(session, here string) (string, error) {
	planned, err := newPlan(session, here, 0)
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
