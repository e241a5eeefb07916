package ui

import (
	"os"

	"golang.org/x/sys/unix"
)

func discardTyped(terminal *os.File) {
	_ = unix.IoctlSetPointerInt(int(terminal.Fd()), unix.TIOCFLUSH, unix.TCIFLUSH)
}
