package proc

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// Ids are given out in order. So the members of a session younger than youngAge are among the ids given out
	// since its own. Up to maxProbes of those are asked about one by one, which is quicker than listing /proc.
	youngAge  = time.Second
	maxProbes = 1000
	// maxCatchUps bounds how often a search goes on to the processes that were started while it ran.
	maxCatchUps = 100
)

// findMembers lists the running processes of a session.
func findMembers(s *session) []member {
	newest := newestID()
	candidates, ok := idsFrom(s.id, newest)
	if !ok || time.Since(s.started) > youngAge {
		var err error
		candidates, err = allIDs()
		if err != nil {
			return leadersGroup(s.id)
		}
	}

	// A member may fork and exit before it is asked about. Its child then has one of the newer ids.
	var found []member
	for range maxCatchUps {
		found = appendMembers(found, s.id, candidates)
		previous := newest
		newest = newestID()
		if newest == previous {
			break
		}
		candidates, ok = idsFrom(previous+1, newest)
		if !ok {
			candidates, _ = allIDs() // What has been found so far still holds.
		}
	}
	return found
}

func appendMembers(found []member, session int, candidates []int) []member {
	for _, pid := range candidates {
		if id, err := unix.Getsid(pid); err != nil || id != session {
			continue
		}
		status, err := readStatus(pid)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ESRCH) || err == nil && !status.running {
			continue
		}
		// The group is asked for last, and the session again, since the process may just have called setsid.
		group, err := unix.Getpgid(pid)
		if id, _ := unix.Getsid(pid); err != nil || id != session {
			continue
		}
		if m := (member{pid: pid, group: group}); !slices.Contains(found, m) {
			found = append(found, m)
		}
	}
	return found
}

// newestID returns the id that was given to a process or thread last, or zero if the kernel does not say.
func newestID() int {
	data, _ := os.ReadFile("/proc/sys/kernel/ns_last_pid")
	id, _ := strconv.Atoi(string(bytes.TrimSpace(data)))
	return id
}

// idsFrom returns the ids from first to last. It reports false if they have wrapped around, or are too many.
func idsFrom(first, last int) ([]int, bool) {
	if last < first || last-first > maxProbes {
		return nil, false
	}
	var ids []int
	for id := first; id <= last; id++ {
		ids = append(ids, id)
	}
	return ids, true
}

// allIDs lists every process.
func allIDs() ([]int, error) {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil, err
	}
	defer dir.Close()

	names, err := dir.Readdirnames(0)
	var ids []int
	for _, name := range names {
		if id, err := strconv.Atoi(name); err == nil {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// status is what /proc/PID/stat says of a process.
type status struct {
	parent int
	// running is false for a process that has exited but not been waited for, and for the id of a thread.
	running bool
}

// statusFields returns those of /proc/PID/stat that follow the program's name, which may hold any character.
func statusFields(pid int) ([]string, error) {
	data, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return nil, err
	}
	return strings.Fields(string(data[bytes.LastIndexByte(data, ')')+1:])), nil
}

func readStatus(pid int) (status, error) {
	fields, err := statusFields(pid)
	if err != nil {
		return status{}, err
	}

	const (
		stateField      = 0
		parentField     = 1
		threadsField    = 17
		exitSignalField = 35
	)
	if len(fields) <= exitSignalField {
		return status{}, fmt.Errorf("the status of process %d is cut short", pid)
	}

	// A process whose first thread has ended shows as a zombie while the others run on.
	hasExited := fields[stateField] == "X" || fields[stateField] == "Z" && fields[threadsField] == "1"
	isThread := fields[exitSignalField] == "-1"
	parent, err := strconv.Atoi(fields[parentField])
	return status{parent: parent, running: !hasExited && !isThread}, err
}
