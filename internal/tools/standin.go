package tools

import (
	"fmt"

	"github.com/bamboo/bamboo/internal/text"
)

// StandInError refuses a call that would use a note about left-out content as if it were that content.
func StandInError(note string) error {
	return fmt.Errorf("%s only stands for text that was left out of this conversation; "+
		"write out the real text, and read the file again if you need to", text.Clip(note, 200))
}
