package loop

import (
	"slices"
	"sync"

	"github.com/bamboo/bamboo/internal/llm"
)

// Inbox holds what the user says during a turn, until its next step. It is safe for concurrent use.
type Inbox struct {
	// Joined, if set, is told of each message as it joins a turn.
	Joined func(*llm.Message)

	mu       sync.Mutex
	messages []*llm.Message
	// promised is how many of the messages the turn has been told are waiting. It counts on those.
	promised int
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
	in.promised = max(in.promised-1, 0)
	return oldest
}

// TakeBack removes and returns the newest message. It returns nil if there is none, or it is too late.
func (in *Inbox) TakeBack() *llm.Message {
	in.mu.Lock()
	defer in.mu.Unlock()
	last := len(in.messages) - 1
	if last < in.promised {
		return nil
	}
	newest := in.messages[last]
	in.messages = in.messages[:last]
	return newest
}

// Peek returns the messages, oldest first, and leaves them there.
func (in *Inbox) Peek() []*llm.Message {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.Clone(in.messages)
}

// Waiting reports whether there is a message, which can then no longer be taken back.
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
	in.promised = len(in.messages)
	return in.promised > 0
}
