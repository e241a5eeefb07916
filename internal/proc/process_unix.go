//go:build unix

package proc

import (
	"os"
	"syscall"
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
