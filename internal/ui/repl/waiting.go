package repl

import (
	"strings"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/slash"
)

// A line that is entered during a turn waits in one of two places. A message goes to the inbox, and joins the turn at
// its next step. A command goes to the queue until the turn is over, and so does all that follows it.

func isCommand(line string) bool {
	name, _ := slash.Split(line)
	return name != "" || strings.HasPrefix(line, "!")
}

// submit takes a line from the user's input loop.
func (c *conversation) submit(line string) {
	if len(c.queue.peek()) > 0 || !c.steer(line) {
		c.queue.push(line)
	}
}

// steer adds a line to the turn under way, and reports whether there is one that can take it.
func (c *conversation) steer(line string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if isCommand(line) || !c.steerable {
		return false
	}
	steering, err := c.newRequest(line, nil)
	if err != nil {
		return false // The error is shown when the line comes out of the queue.
	}
	c.sent[steering.message] = steering
	c.inbox.Put(steering.message)
	return true
}

// waiting returns the lines of both places, oldest first.
func (c *conversation) waiting() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var lines []string
	for _, message := range c.inbox.Peek() {
		lines = append(lines, c.sent[message].line)
	}
	return append(lines, c.queue.peek()...)
}

// takeBack removes the newest line that waits, unless it is too late for that.
func (c *conversation) takeBack() (line string, found bool) {
	if line, found := c.queue.takeNewest(); found {
		return line, true
	}
	if message := c.inbox.TakeBack(); message != nil {
		return c.forget(message).line, true
	}
	return "", false
}

// giveBackInbox returns to the user what was meant for a turn that has failed.
func (c *conversation) giveBackInbox() {
	var lines []string
	for message := c.inbox.Next(); message != nil; message = c.inbox.Next() {
		lines = append(lines, c.forget(message).line)
	}
	if len(lines) > 0 {
		c.screen.giveBack(strings.Join(lines, "\n"))
	}
}

// echoJoined shows a message of the inbox as the model gets it.
func (c *conversation) echoJoined(message *llm.Message) {
	joined := c.forget(message)
	c.screen.echo(joined.line)
	c.showNotes(joined)
}

// forget returns the request behind a message that has left the inbox.
func (c *conversation) forget(message *llm.Message) request {
	c.mu.Lock()
	defer c.mu.Unlock()
	left := c.sent[message]
	delete(c.sent, message)
	return left
}
