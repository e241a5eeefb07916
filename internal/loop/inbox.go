package loop

import (
	"sync"

	"github.com/bamboo/bamboo/internal/llm"
)

// Inbox holds what the user says during a turn, until its next step. It is safe for concurrent use.
type Inbox struct {
	mu       sync.Mutex
	messages []*llm.Message
}

// Put adds a message.
func (in *Inbox) Put(m *llm.Message) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.messages = append(in.messages, m)
}

// Next removes and returns the oldest message, or nil.
func (in *Inbox) Next() (m *llm.Message) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.messages) > 0 {
		m, in.messages = in.messages[0], in.messages[1:]
	}
	return m
}

// Waiting reports whether there is a message.
func (in *Inbox) Waiting() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return len(in.messages) > 0
}
