//go:build unix

package ui

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// takeTyped empties a terminal's input, and returns the line in it that has not been ended, if any.
func takeTyped(terminal *os.File) string {
	fd := int(terminal.Fd())
	before, err := term.MakeRaw(fd) // Until then, only whole lines can be read.
	if err != nil {
		return ""
	}
	defer func() { _ = term.Restore(fd, before) }() // It fails only if the terminal has gone.

	var typed []byte
	buffer := make([]byte, 4096)
	for hasInput(fd) {
		count, err := unix.Read(fd, buffer)
		if err != nil || count == 0 {
			break
		}
		typed = append(typed, buffer[:count]...)
	}
	return string(typed[strings.LastIndexAny(string(typed), "\r\n")+1:])
}

// hasInput uses select, since macOS cannot poll a terminal.
func hasInput(fd int) bool {
	for {
		var readable unix.FdSet
		readable.Set(fd)
		count, err := unix.Select(fd+1, &readable, nil, nil, &unix.Timeval{})
		if err != unix.EINTR {
			return err == nil && count > 0
		}
	}
}
