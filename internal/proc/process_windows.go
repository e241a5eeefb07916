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

// findMembers returns the leader while it runs, since Windows cannot tell more.
func findMembers(s *session) []member {
	if s.leaderGone.Load() {
		return nil
	}
	return []member{{pid: s.id, group: s.id}}
}

// exists is never a reason to doubt a session here, since none outlasts its leader.
func exists(int) bool { return false }

// terminate kills the process tree, since Windows has no gentler way.
func terminate(pid int) { kill(pid) }

func kill(pid int) { _ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(pid)).Run() }

// pipeState cannot tell on Windows.
func pipeState(*os.File) (hasData, hasEnded bool) { return false, false }
