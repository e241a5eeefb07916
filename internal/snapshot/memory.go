package snapshot

import (
	"errors"
	"io"
	"sync"
)

// maxInMemory is how many bytes a store in memory keeps.
const maxInMemory = 20_000_000

var errNotKept = errors.New("the content was not kept")

// InMemory returns a store that writes nothing, for a turn that is not saved. It can cover single files only.
// Once it is full, it still tells whether a file has changed, but not how.
func InMemory() Store {
	return Store{memory: &memory{objects: map[string][]byte{}}}
}

// hashOnly returns a store that is full from the start, and so only gives references.
func hashOnly() Store {
	return Store{memory: &memory{size: maxInMemory + 1}}
}

// memory holds objects by their references.
type memory struct {
	mu      sync.Mutex
	objects map[string][]byte
	size    int
}

func (m *memory) put(ref string, content []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, kept := m.objects[ref]; kept || m.size+len(content) > maxInMemory {
		return
	}
	m.objects[ref] = content
	m.size += len(content)
}

// hasRoomFor is false on nil.
func (m *memory) hasRoomFor(size int64) bool {
	if m == nil {
		return false
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return int64(m.size)+size <= maxInMemory
}

func (m *memory) copyTo(to io.Writer, ref string) error {
	m.mu.Lock()
	content, kept := m.objects[ref]
	m.mu.Unlock()
	if !kept {
		return errNotKept
	}
	_, err := to.Write(content)
	return err
}
