//go:build unix

package proc

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// OwnSession gives a process a session of its own, and no terminal.
func OwnSession() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

// exists reports whether there is a process with this id or, for a negative id, a group.
func exists(id int) bool { return syscall.Kill(id, 0) != syscall.ESRCH }

// leadersGroup stands in for a session whose members cannot be listed.
func leadersGroup(session int) []member {
	if !exists(-session) {
		return nil
	}
	return []member{{pid: session, group: session}}
}

func terminate(group int) {
	_ = syscall.Kill(-group, syscall.SIGTERM)
	_ = syscall.Kill(-group, syscall.SIGCONT) // A stopped process cannot act on TERM.
}

func kill(group int) { _ = syscall.Kill(-group, syscall.SIGKILL) }

// pipeState reports whether a pipe has something to read, and whether all its writers have gone.
func pipeState(pipe *os.File) (hasData, hasEnded bool) {
	raw, err := pipe.SyscallConn()
	if err != nil {
		return false, false
	}
	var events int16
	_ = raw.Control(func(fd uintptr) { // It fails only for a pipe that has been closed.
		state := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
		_, _ = unix.Poll(state, 0)
		events = state[0].Revents
	})
	return events&unix.POLLIN != 0, events&unix.POLLHUP != 0
}
