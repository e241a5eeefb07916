package proc

import (
	"fmt"
	"os"
)

// DescendsFromItself reports whether another process of this same program has started this one, however indirectly.
func DescendsFromItself() bool {
	own, err := os.Readlink("/proc/self/exe")
	if err != nil {
		return false
	}
	for pid := os.Getppid(); pid > 0; {
		if program, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid)); program == own {
			return true
		}
		status, err := readStatus(pid)
		if err != nil {
			return false
		}
		pid = status.parent
	}
	return false
}
