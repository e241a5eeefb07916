package gateway

import (
	"fmt"

	"github.com/bamboo/bamboo/internal/egress"
)

// maxNotes is how many different notes are kept for a command until they are taken.
const maxNotes = 5

// TakeNotes returns why the command's connections have failed, other than by a refusal, since it was last called.
func (c *Command) TakeNotes() []string {
	return c.notes.Take()
}

func (c *Command) note(note string) { c.notes.Add(note, maxNotes) }

func (g *Gateway) noteFailure(request egress.Request, err error) {
	g.commandAt(request.Via).note(fmt.Sprintf("%s is allowed, but could not be reached: %v", request.Address, err))
}
