package sandbox

import (
	"errors"
	"os"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// ExpectsLoopback reports whether commands will have a private network, without starting a sandbox. Every run
// asks, so the kernel is tried only on a machine that shows a reason for doubt.
func ExpectsLoopback() bool { return expectsNamespaces() }

var expectsNamespaces = sync.OnceValue(func() bool { return !mayRestrictNamespaces() || canMakeNamespaces() })

func mayRestrictNamespaces() bool {
	setting := func(name string) string {
		value, _ := os.ReadFile("/proc/sys/" + name)
		return strings.TrimSpace(string(value))
	}
	seccompMode, _ := unix.PrctlRetInt(unix.PR_GET_SECCOMP, 0, 0, 0, 0)
	limit := setting("user/max_user_namespaces")

	return seccompMode != unix.SECCOMP_MODE_DISABLED ||
		limit == "" || limit == "0" ||
		setting("kernel/unprivileged_userns_clone") == "0" ||
		setting("kernel/apparmor_restrict_unprivileged_userns") == "1"
}

// canMakeNamespaces tries to make them for a program that does not exist, so that nothing is run. The attempt
// gets as far as failing to find the program only if the kernel allows what the launcher needs.
func canMakeNamespaces() bool {
	attr := &syscall.SysProcAttr{}
	addNamespaces(attr, true)
	// Where AppArmor restricts user namespaces, one can be made but gives no rights, and so this fails.
	attr.Unshareflags = unix.CLONE_NEWUTS
	_, err := syscall.ForkExec("", nil, &syscall.ProcAttr{Sys: attr})
	return errors.Is(err, unix.ENOENT)
}
