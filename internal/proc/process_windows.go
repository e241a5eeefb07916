package proc

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// OwnSession gives a process a group of its own, and no terminal.
func OwnSession() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

func exitCode(state *os.ProcessState) int { return state.ExitCode() }

// Alive reports whether the leader is running; Windows cannot tell more.
func (p *Process) Alive() bool { return !p.Exited() }

// terminate kills the process tree, since Windows has no gentler way.
func terminate(pid int) { kill(pid) }

func kill(pid int) { _ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(pid)).Run() }
