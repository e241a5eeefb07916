//go:build unix

package proc

import (
	"fmt"
	"os"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/bamboo/bamboo/internal/screen"
)

// OpenTerminal makes a new terminal. A command is given its device. What is written to its controller is typed, and
// what the command prints is read there.
func OpenTerminal() (controller, device *os.File, err error) {
	controller, device, err = pty.Open()
	if err != nil {
		return nil, nil, fmt.Errorf("cannot open a terminal: %w", err)
	}
	// This can fail only for a file that is no terminal.
	_ = pty.Setsize(controller, &pty.Winsize{Rows: screen.Height, Cols: screen.Width})
	return controller, device, nil
}

// Interruptible closes a file, and returns a copy whose own Close ends any read or write that is under way.
func Interruptible(file *os.File) (*os.File, error) {
	defer file.Close()
	fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("fcntl", err)
	}
	if err := unix.SetNonblock(fd, true); err != nil {
		_ = unix.Close(fd)
		return nil, os.NewSyscallError("fcntl", err)
	}
	return os.NewFile(uintptr(fd), file.Name()), nil
}

// takeTerminal makes a new session's standard input its controlling terminal.
func takeTerminal(attr *syscall.SysProcAttr) { attr.Setctty = true }

// HangUp tells a command that its terminal has gone. An interactive shell exits at that, and ignores TERM.
func (p *Process) HangUp() {
	p.session.signal(func(group int) { _ = syscall.Kill(-group, syscall.SIGHUP) })
}

// Interrupt does to a command with no terminal what Ctrl-C would.
func (p *Process) Interrupt() error {
	p.session.signal(func(group int) { _ = syscall.Kill(-group, syscall.SIGINT) })
	return nil
}
