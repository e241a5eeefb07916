package loop

import (
	"sync"

	"github.com/bamboo/bamboo/internal/llm"
)

// Inbox holds what the user says during a turn, until its next step. It is safe for concurrent use.
type Inbox struct {
	mu       sync.Mutex
	messages []*llm.Message
	source   <-chan string
	wrap     func(string) *llm.Message
}

// Listen has the inbox also take what is ready on a channel, whenever it is asked whether anything is waiting.
func (in *Inbox) Listen(source <-chan string, wrap func(string) *llm.Message) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.source, in.wrap = source, wrap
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
	select {
	case said := <-in.source:
		if m := in.wrap(said); len(m.Parts) > 0 {
			in.messages = append(in.messages, m)
		}
	default:
	}
	return len(in.messages) > 0
}
