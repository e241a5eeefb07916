package ui

import (
	"os"

	"golang.org/x/sys/unix"
)

// discardTyped throws away what has been typed at a terminal and not yet read.
func discardTyped(terminal *os.File) {
	_ = unix.IoctlSetInt(int(terminal.Fd()), unix.TCFLSH, unix.TCIFLUSH)
}
