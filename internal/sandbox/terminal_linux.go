package sandbox

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/bamboo/bamboo/internal/proc"
)

// terminalRequest asks the launcher for a terminal, where any other byte asks for a socket of that family.
const terminalRequest = unix.AF_UNSPEC

// OpenTerminal is [proc.OpenTerminal] among the sandbox's private terminals, where a command can find its name.
func (s *Sandbox) OpenTerminal() (controller, device *os.File, err error) {
	if _, err := s.Loopback(); err != nil { // This starts the launcher, or starts it again.
		return nil, nil, err
	}
	s.mu.Lock()
	requests := s.loopback
	s.mu.Unlock()

	files, err := requests.request(terminalRequest, 2)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot open a terminal in the sandbox: %w", err)
	}
	return files[0], files[1], nil
}

// sendTerminal is the launcher's side of [Sandbox.OpenTerminal].
func sendTerminal(requests *os.File) {
	controller, device, err := proc.OpenTerminal()
	if err != nil {
		errno := unix.EIO
		errors.As(err, &errno)
		_, _ = requests.Write([]byte{byte(errno)})
		return
	}
	defer controller.Close()
	defer device.Close()
	rights := unix.UnixRights(int(controller.Fd()), int(device.Fd()))
	_ = unix.Sendmsg(int(requests.Fd()), []byte{0}, rights, nil, unix.MSG_NOSIGNAL)
}
