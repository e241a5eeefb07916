package ui

import (
	"os"

	"golang.org/x/sys/unix"
)

func discardTyped(terminal *os.File) {
	_ = unix.IoctlSetInt(int(terminal.Fd()), unix.TCFLSH, unix.TCIFLUSH)
}
