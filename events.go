package bamboo

import (
	"context"
	"sync"
	"time"
)

// readerGrace is how long an event waits for a reader once the caller's context has ended.
const readerGrace = 2 * time.Second

// eventChannel sends events to the channel of [WithEvents]. A program that cancels may go on reading, and
// then gets every event. It may also stop reading, and that must not hang the run as it winds down.
type eventChannel struct {
	// to is nil if the program wants no events.
	to chan<- Event

	mu sync.Mutex
	// cancelled is closed when the context of the call under way ends.
	cancelled  <-chan struct{}
	readerGone bool
}

// follow ties the channel to the context of a call that is about to begin.
func (c *eventChannel) follow(ctx context.Context) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cancelled = ctx.Done()
	c.readerGone = c.readerGone && ctx.Err() != nil
}

func (c *eventChannel) send(e Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.to == nil || c.readerGone {
		return
	}
	select {
	case c.to <- e:
		return
	case <-c.cancelled:
	}
	select {
	case c.to <- e:
	case <-time.After(readerGrace):
		c.readerGone = true
	}
}
