//go:build !linux

package sandbox

import (
	"os"

	"github.com/bamboo/bamboo/internal/proc"
)

// OpenTerminal is [proc.OpenTerminal], since commands share the machine's terminals here.
func (*Sandbox) OpenTerminal() (controller, device *os.File, err error) { return proc.OpenTerminal() }
