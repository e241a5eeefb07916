package undo

import (
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/snapshot"
)

// maxInventory is how many names outside the first snapshot are noted as older than the run.
const maxInventory = 5000

// fileTimes is when a file was created, last written, and last changed in any way.
type fileTimes struct {
	// born is zero where the file system does not keep it.
	born     time.Time
	modified time.Time
	changed  time.Time
}

// period is the time during which one call ran. Its end is zero while it does.
type period struct {
	start time.Time
	end   time.Time
}

func (p *period) includes(moment time.Time) bool {
	return !moment.Before(p.start) && (p.end.IsZero() || !moment.After(p.end))
}

// Authorship tells the files that a run has made from anyone else's, over all its turns. It goes by their times: what
// happens while a call runs is the run's doing, and what happens between calls is not. The zero value is ready for
// use, and it is safe for concurrent use.
type Authorship struct {
	mu      sync.Mutex
	periods []*period
	// lingers is true once a call may have left a process running, which goes on writing between calls.
	lingers bool
	// displaced are the places to which calls have moved content that undo could not bring back.
	displaced []string

	// older has the paths, outside the first snapshot, that were there before the run. A program that saves one
	// of them by renaming a copy would make it look new. It is nil until the inventory is taken.
	older map[string]bool
	// inventoried is the workspace, if older has all such paths in it.
	inventoried string
}

// begin notes that a call starts. Call end when it is over.
func (a *Authorship) begin() (end func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	running := &period{start: fileClock()}
	a.periods = append(a.periods, running)

	return func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		running.end = time.Now()
	}
}

// note records the effects of a call that is about to run.
func (a *Authorship) note(displaces []string, lingers bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.displaced = append(a.displaced, displaces...)
	a.lingers = a.lingers || lingers
}

// takeInventory notes what is at and below some paths of a workspace, the shallowest first. Only its first call counts.
func (a *Authorship) takeInventory(workspace string, roots []string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.older != nil {
		return
	}

	a.older = map[string]bool{}
	for _, root := range roots {
		a.older[root] = true
	}
	budget := maxInventory
	for folders := roots; len(folders) > 0; folders = folders[1:] {
		for _, entry := range snapshot.ListAtMost(folders[0], budget) {
			budget--
			path := filepath.Join(folders[0], entry.Name())
			a.older[path] = true
			if entry.IsDir() {
				folders = append(folders, path)
			}
		}
		if budget == 0 {
			return
		}
	}
	a.inventoried = workspace
}

// made reports whether the run created a file, and nobody else has changed it since.
func (a *Authorship) made(path string) bool {
	times, err := timesOf(path)
	if err != nil || a.isDisplaced(path) {
		return false
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	if a.older[path] {
		return false
	}
	born := times.born
	if born.IsZero() && a.inventoried != "" && paths.Within(a.inventoried, path) {
		born = times.modified
	}
	return a.isDuringCall(born) && (a.lingers || a.isDuringCall(times.changed))
}

// changedLast reports whether the latest change to a file was the run's.
func (a *Authorship) changedLast(path string) bool {
	times, err := timesOf(path)
	if err != nil || a.isDisplaced(path) {
		return false
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.isDuringCall(times.changed)
}

func (a *Authorship) isDisplaced(path string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.ContainsFunc(a.displaced, func(place string) bool { return paths.Within(place, path) })
}

// isDuringCall needs a.mu to be held.
func (a *Authorship) isDuringCall(moment time.Time) bool {
	return slices.ContainsFunc(a.periods, func(p *period) bool { return p.includes(moment) })
}
