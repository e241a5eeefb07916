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
	in.source = source
	in.wrap = wrap
}

// Put adds a message.
func (in *Inbox) Put(message *llm.Message) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.messages = append(in.messages, message)
}

// Next removes and returns the oldest message, or nil.
func (in *Inbox) Next() *llm.Message {
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.messages) == 0 {
		return nil
	}
	oldest := in.messages[0]
	in.messages = in.messages[1:]
	return oldest
}

// Waiting reports whether there is a message.
func (in *Inbox) Waiting() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	select {
	case said := <-in.source:
		if message := in.wrap(said); len(message.Parts) > 0 {
			in.messages = append(in.messages, message)
		}
	default:
	}
	return len(in.messages) > 0
}
