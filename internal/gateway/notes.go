package gateway

import (
	"fmt"
	"slices"

	"github.com/bamboo/bamboo/internal/egress"
)

// maxNotes is how many different notes are kept for a command until they are taken.
const maxNotes = 5

// TakeNotes returns why the command's connections have failed, other than by a refusal, since it was last called.
func (c *Command) TakeNotes() []string {
	c.gateway.mu.Lock()
	defer c.gateway.mu.Unlock()
	notes := c.notes
	c.notes = nil
	return notes
}

func (c *Command) note(note string) {
	c.gateway.mu.Lock()
	defer c.gateway.mu.Unlock()
	if len(c.notes) < maxNotes && !slices.Contains(c.notes, note) {
		c.notes = append(c.notes, note)
	}
}

func (g *Gateway) noteFailure(request egress.Request, err error) {
	g.commandAt(request.Via).note(fmt.Sprintf("%s is allowed, but could not be reached: %v", request.Address, err))
}
