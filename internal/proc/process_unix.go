//go:build unix

package proc

import (
	"os"
	"syscall"
)

// OwnSession gives a process a group of its own, and no terminal.
func OwnSession() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

// Alive reports whether anything is left of the process group.
func (p *Process) Alive() bool {
	if p.Exited() && exists(p.pid) {
		// The leader's id has passed to another process, which can happen only once our group is gone.
		return false
	}
	return exists(-p.pid)
}

// exists reports whether a signal could be sent to a process or, for a negative id, to a group.
func exists(id int) bool { return syscall.Kill(id, 0) == nil }

func terminate(group int) {
	_ = syscall.Kill(-group, syscall.SIGTERM)
	_ = syscall.Kill(-group, syscall.SIGCONT) // A stopped process cannot act on TERM.
}

func kill(group int) { _ = syscall.Kill(-group, syscall.SIGKILL) }
