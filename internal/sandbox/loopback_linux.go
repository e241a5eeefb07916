package sandbox

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

// socketsFD is the launcher's descriptor on which bamboo asks it for sockets and terminals.
const socketsFD = 3

// CanSeeListeners is true where [MachineListeners] works.
const CanSeeListeners = true

// Loopback starts the sandbox, and returns its private network. That is a new value whenever the sandbox has had
// to start again. It is nil if commands share the machine's network, or have none at all.
func (s *Sandbox) Loopback() (*Loopback, error) {
	s.mu.Lock()
	defer s.mu.Unlock()

	if s.launcher != nil && hasHungUp(s.conn) {
		s.stopLauncher()
	}
	if err := s.ensureLauncher(); err != nil {
		return nil, err
	}
	if !s.setup.Namespaces || s.Network {
		return nil, nil
	}
	return s.loopback, nil
}

// inForce returns the completed spec of a sandbox that has started, and whether it has mounts of its own.
func (s *Sandbox) inForce() (spec Spec, hasMounts bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.setup.Spec, s.setup.Namespaces
}

func hasHungUp(conn *os.File) bool {
	state := []unix.PollFd{{Fd: int32(conn.Fd())}}
	_, err := unix.Poll(state, 0)
	return err == nil && state[0].Revents&unix.POLLHUP != 0
}

func newLoopback(launcher *os.Process, requests *os.File) *Loopback {
	return &Loopback{procDir: "/proc/" + strconv.Itoa(launcher.Pid) + "/net", launcher: requests}
}

func (l *Loopback) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	_ = l.launcher.Close()
}

// Listen accepts the connections that commands make to an address.
func (l *Loopback) Listen(address netip.AddrPort) (net.Listener, error) {
	socket, err := l.newSocket(address.Addr())
	if err != nil {
		return nil, err
	}
	defer socket.Close()

	fd := int(socket.Fd())
	if err := unix.Bind(fd, socketAddress(address)); err != nil {
		return nil, fmt.Errorf("cannot listen on %s in the sandbox: %w", address, err)
	}
	if err := unix.Listen(fd, unix.SOMAXCONN); err != nil {
		return nil, os.NewSyscallError("listen", err)
	}
	return net.FileListener(socket)
}

// Dial connects to a server that a command has started.
func (l *Loopback) Dial(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
	socket, err := l.newSocket(address.Addr())
	if err != nil {
		return nil, err
	}
	defer socket.Close()

	// On a loopback this returns at once, unless the server has stopped accepting and its queue is full.
	fd := int(socket.Fd())
	connected := make(chan struct{})
	var watching sync.WaitGroup
	watching.Go(func() {
		select {
		case <-ctx.Done():
			_ = unix.Shutdown(fd, unix.SHUT_RDWR)
		case <-connected:
		}
	})
	err = unix.Connect(fd, socketAddress(address))
	close(connected)
	watching.Wait()

	if err != nil {
		return nil, fmt.Errorf("cannot connect to %s in the sandbox: %w", address, err)
	}
	return net.FileConn(socket)
}

func socketAddress(address netip.AddrPort) unix.Sockaddr {
	if address.Addr().Is4() {
		return &unix.SockaddrInet4{Addr: address.Addr().As4(), Port: int(address.Port())}
	}
	return &unix.SockaddrInet6{Addr: address.Addr().As16(), Port: int(address.Port())}
}

// newSocket asks the launcher for a TCP socket of the address's family.
func (l *Loopback) newSocket(addr netip.Addr) (*os.File, error) {
	family := byte(unix.AF_INET6)
	if addr.Is4() {
		family = unix.AF_INET
	}

	files, err := l.request(family, 1)
	if err != nil {
		return nil, fmt.Errorf("socket: %w", err)
	}
	return files[0], nil
}

// request asks the launcher to open some files. The request is one byte, a family of sockets or [terminalRequest].
// The answer is one byte, an error number, with the files attached if that is zero.
func (l *Loopback) request(kind byte, count int) ([]*os.File, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, err := l.launcher.Write([]byte{kind}); err != nil {
		return nil, fmt.Errorf("the sandbox has stopped: %w", err)
	}
	errno, files := receiveDescriptors(l.launcher, count)
	switch {
	case errno != 0:
		return nil, unix.Errno(errno)
	case files == nil:
		return nil, fmt.Errorf("the sandbox has stopped: %w", unix.EPIPE)
	}
	return files, nil
}

// serveSockets is the launcher's side of [Loopback.request]. It returns when bamboo has gone.
func serveSockets(requests *os.File) {
	family := make([]byte, 1)
	for {
		if _, err := requests.Read(family); err != nil {
			return
		}
		if family[0] == terminalRequest {
			sendTerminal(requests)
			continue
		}
		fd, err := unix.Socket(int(family[0]), unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
		if errno, failed := err.(unix.Errno); failed { //nolint:errorlint // A system call's error is not wrapped.
			_, _ = requests.Write([]byte{byte(errno)})
			continue
		}
		_ = unix.Sendmsg(int(requests.Fd()), []byte{0}, unix.UnixRights(fd), nil, unix.MSG_NOSIGNAL)
		_ = unix.Close(fd)
	}
}

// receiveDescriptors waits for one byte, and returns it with the files that came attached. Those are nil
// if the sender has gone, or has sent any other number than count.
func receiveDescriptors(conn *os.File, count int) (byte, []*os.File) {
	const descriptorSize = 4
	message := make([]byte, 1)
	ancillary := make([]byte, unix.CmsgSpace(count*descriptorSize))
	_, size, _, _, err := unix.Recvmsg(int(conn.Fd()), message, ancillary, unix.MSG_CMSG_CLOEXEC)
	if err != nil || size == 0 {
		return message[0], nil
	}

	attachments, err := unix.ParseSocketControlMessage(ancillary[:size])
	if err != nil {
		return message[0], nil
	}
	fds, err := unix.ParseUnixRights(&attachments[0])
	if err != nil || len(fds) != count {
		return message[0], nil
	}

	files := make([]*os.File, count)
	for i, fd := range fds {
		files[i] = os.NewFile(uintptr(fd), "")
	}
	return message[0], files
}
