package proc

import (
	"errors"
	"os"
	"syscall"
)

// OpenTerminal fails.
func OpenTerminal() (controller, device *os.File, err error) {
	return nil, nil, errors.New("commands cannot have a terminal on Windows; leave tty out, and input goes to a pipe")
}

// Interruptible has nothing to do, since there is no terminal to read.
func Interruptible(file *os.File) (*os.File, error) { return file, nil }

func takeTerminal(*syscall.SysProcAttr) {}

// HangUp has nothing to do, since no command has a terminal.
func (*Process) HangUp() {}

// Interrupt fails.
func (*Process) Interrupt() error {
	return errors.New("a job cannot be sent Ctrl-C on Windows; end it with stop")
}
