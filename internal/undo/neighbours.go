package undo

import (
	"maps"
	"sync"

	"github.com/bamboo/bamboo/internal/paths"
)

// turnsAtWork has every turn of this process that has begun to write, such as the rows of a batch. Like the file
// system, it is common to them whoever started them.
var turnsAtWork struct {
	mu  sync.Mutex
	all map[*neighbours]bool
}

// neighbours tells one turn what the others that share its folder have done meanwhile, and tells them of its own
// doings. The lock of turnsAtWork guards its fields.
type neighbours struct {
	workspace string
	// writingFiles and writingUnnamed count this turn's calls that are under way.
	writingFiles   map[string]int
	writingUnnamed int

	theirs doings
}

// doings is how some turns have written.
type doings struct {
	// written has the files of their file tools.
	written map[string]bool
	// wroteUnnamed is true if they have run something that may have changed any file.
	wroteUnnamed bool
}

// join must come before the turn's first snapshot, so that nothing is missed between the two.
func (n *neighbours) join(workspace string) {
	turnsAtWork.mu.Lock()
	defer turnsAtWork.mu.Unlock()
	if turnsAtWork.all[n] {
		return
	}

	n.workspace = workspace
	n.writingFiles = map[string]int{}
	n.forget()
	if turnsAtWork.all == nil {
		turnsAtWork.all = map[*neighbours]bool{}
	}
	turnsAtWork.all[n] = true
}

func (n *neighbours) leave() {
	turnsAtWork.mu.Lock()
	defer turnsAtWork.mu.Unlock()
	delete(turnsAtWork.all, n)
}

func (n *neighbours) sharesFolderWith(other *neighbours) bool {
	return paths.Within(n.workspace, other.workspace) || paths.Within(other.workspace, n.workspace)
}

// beginFile announces a write to one file. Call end when it is over.
func (n *neighbours) beginFile(path string) (end func()) {
	turnsAtWork.mu.Lock()
	defer turnsAtWork.mu.Unlock()
	n.writingFiles[path]++
	for other := range turnsAtWork.all {
		if other != n && paths.Within(other.workspace, path) {
			other.theirs.written[path] = true
		}
	}

	return func() {
		turnsAtWork.mu.Lock()
		defer turnsAtWork.mu.Unlock()
		n.writingFiles[path]--
		if n.writingFiles[path] == 0 {
			delete(n.writingFiles, path)
		}
	}
}

// beginUnnamed announces something that may change any file. Call end when it is over.
func (n *neighbours) beginUnnamed() (end func()) {
	turnsAtWork.mu.Lock()
	defer turnsAtWork.mu.Unlock()
	n.writingUnnamed++
	for other := range turnsAtWork.all {
		if other != n && n.sharesFolderWith(other) {
			other.theirs.wroteUnnamed = true
		}
	}

	return func() {
		turnsAtWork.mu.Lock()
		defer turnsAtWork.mu.Unlock()
		n.writingUnnamed--
	}
}

// during returns what the others have done from the start of the last such call until look has ended.
func (n *neighbours) during(look func()) doings {
	turnsAtWork.mu.Lock()
	earlier := n.theirs
	n.forget()
	turnsAtWork.mu.Unlock()

	look()

	turnsAtWork.mu.Lock()
	defer turnsAtWork.mu.Unlock()
	maps.Copy(earlier.written, n.theirs.written)
	earlier.wroteUnnamed = earlier.wroteUnnamed || n.theirs.wroteUnnamed
	return earlier
}

// forget keeps only what the others are still doing. It needs the lock of turnsAtWork to be held.
func (n *neighbours) forget() {
	n.theirs = doings{written: map[string]bool{}}
	for other := range turnsAtWork.all {
		if other == n {
			continue
		}
		for path := range other.writingFiles {
			n.theirs.written[path] = true
		}
		if other.writingUnnamed > 0 && n.sharesFolderWith(other) {
			n.theirs.wroteUnnamed = true
		}
	}
}
