package proc

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// CanLimit is true on a system where [Limits] are enforced.
const CanLimit = true

// withOffshoots adds the sessions whose leaders are children of a process in one of them.
func withOffshoots(sessions []*session) []*session {
	isKnown := func(id int) bool {
		return slices.ContainsFunc(sessions, func(s *session) bool { return s.id == id })
	}
	pids, _ := allIDs() // The next measurement tries again.
	for _, pid := range pids {
		if id, err := unix.Getsid(pid); err != nil || id != pid || isKnown(id) {
			continue
		}
		status, err := readStatus(pid)
		if err != nil || status.parent == 0 {
			continue
		}
		if id, err := unix.Getsid(status.parent); err == nil && isKnown(id) {
			sessions = append(sessions, newSession(pid, time.Time{}))
		}
	}
	return sessions
}

// holdMoreThan reports whether processes have more than so many bytes in memory or swap. Mapped files do not count,
// since the kernel can drop those.
func holdMoreThan(pids []int, limit int64) bool {
	// The quick figures count a page once for each process that shares it, so they can only rule an excess out.
	var total int64
	quick := make([]int64, len(pids))
	for i, pid := range pids {
		quick[i], _ = sumFields(pid, "status", "RssAnon", "RssShmem", "VmSwap")
		total += quick[i]
	}
	if total <= limit {
		return false
	}

	total = 0
	for i, pid := range pids {
		share, ok := sumFields(pid, "smaps_rollup", "Pss_Anon", "Pss_Shmem", "SwapPss")
		if !ok {
			share = quick[i] // A process can keep the exact figures to itself.
		}
		total += share
	}
	return total > limit
}

// sumFields adds up lines such as "VmSwap: 12 kB" of a process's file, in bytes. It reports whether it found them all.
func sumFields(pid int, file string, names ...string) (sum int64, ok bool) {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file)) // A file that cannot be read has none.
	found := 0
	for line := range strings.Lines(string(data)) {
		name, value, _ := strings.Cut(line, ":")
		if !slices.Contains(names, name) {
			continue
		}
		kilobytes, _ := strconv.ParseInt(strings.Trim(value, " \t\nkB"), 10, 64)
		sum += kilobytes * 1024
		found++
	}
	return sum, found == len(names)
}
