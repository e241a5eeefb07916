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
	if p.Exited() && syscall.Kill(p.pid, 0) == nil {
		return false // the number has passed to another process, so our group is gone
	}
	return syscall.Kill(-p.pid, 0) == nil
}

func terminate(group int) {
	_ = syscall.Kill(-group, syscall.SIGTERM)
	_ = syscall.Kill(-group, syscall.SIGCONT) // a stopped process cannot act on TERM
}

func kill(group int) { _ = syscall.Kill(-group, syscall.SIGKILL) }
