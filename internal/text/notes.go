package text

import (
	"slices"
	"sync"
)

// Notes keeps remarks, each once, until they are taken. The zero value is ready, and safe for concurrent use.
type Notes struct {
	mu      sync.Mutex
	waiting []string
}

// Add keeps a note, unless the same one is waiting or there are as many as the limit.
func (n *Notes) Add(note string, limit int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.waiting) < limit && !slices.Contains(n.waiting, note) {
		n.waiting = append(n.waiting, note)
	}
}

// Take returns the notes in the order in which they came, and forgets them.
func (n *Notes) Take() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	taken := n.waiting
	n.waiting = nil
	return taken
}
