package undo

import (
	"strings"

	"github.com/bamboo/bamboo/internal/snapshot"
)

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
	Path string

	store snapshot.Store
	// changes has more than one if someone else changed the file between two of the turn's calls.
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
func (r *Recorder) Work() (Work, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.loadEarlier(); err != nil {
		return Work{}, err
	}
	if r.turn != nil && !r.finished && (r.commands > 0 || r.lingers) {
		if err := r.step(r.lookAround); err != nil {
			return Work{}, err
		}
	}

	work := Work{Certain: !r.history.Uncertain}
	for _, change := range r.history.All() {
		if change.ByOthers || change.IsIgnored() || !change.IsOfFile() {
			continue
		}
		path := string(change.Path)
		if last := len(work.Files) - 1; last >= 0 && work.Files[last].Path == path {
			work.Files[last].changes = append(work.Files[last].changes, change)
			continue
		}
		work.Files = append(work.Files, ChangedFile{
			Path:    path,
			store:   r.store,
			changes: []snapshot.Change{change},
		})
	}
	return work, nil
}
