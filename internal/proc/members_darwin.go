package proc

import "golang.org/x/sys/unix"

// zombieState is SZOMB, the state of a process that has exited but not been waited for.
const zombieState = 5

// findMembers lists the running processes of a session.
func findMembers(s *session) []member {
	all, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	if err != nil {
		return leadersGroup(s.id)
	}

	var found []member
	for _, process := range all {
		pid := int(process.Proc.P_pid)
		if pid == 0 || process.Proc.P_stat == zombieState {
			continue
		}
		if id, err := unix.Getsid(pid); err == nil && id == s.id {
			found = append(found, member{pid: pid, group: int(process.Eproc.Pgid)})
		}
	}
	if len(found) == 0 {
		return leadersGroup(s.id) // A member may have forked and exited since the list was made.
	}
	return found
}
