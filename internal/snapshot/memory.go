package snapshot

import (
	"errors"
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

func (m *memory) get(ref string) ([]byte, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	content, kept := m.objects[ref]
	if !kept {
		return nil, errNotKept
	}
	return content, nil
}
