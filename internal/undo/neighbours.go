package undo

import (
	"maps"
	"path/filepath"
	"strings"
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

// explain reports whether the others' file tools account for a path. One that is at work has a temporary file too.
func (d doings) explain(path string) bool {
	isTemporary := strings.HasPrefix(filepath.Base(path), ".bamboo-")
	return d.written[path] || isTemporary && len(d.written) > 0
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
	n.theirs.written = map[string]bool{}
	for other := range turnsAtWork.all {
		for path := range other.writingFiles {
			n.theirs.written[path] = true
		}
		if other.writingUnnamed > 0 && n.sharesFolderWith(other) {
			n.theirs.wroteUnnamed = true
		}
	}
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

// doings returns what the others have done since the turn joined them.
func (n *neighbours) doings() doings {
	turnsAtWork.mu.Lock()
	defer turnsAtWork.mu.Unlock()
	return doings{written: maps.Clone(n.theirs.written), wroteUnnamed: n.theirs.wroteUnnamed}
}
