//go:build unix

package repl

import "golang.org/x/sys/unix"

// canSuspend is false if no shell has made a job of this process. The kernel would then ignore the signal to stop, and
// Bubble Tea would wait for ever to be continued.
func canSuspend() bool {
	session, sessionErr := unix.Getsid(0)
	group, groupErr := unix.Getpgid(0)
	return sessionErr == nil && groupErr == nil && session != group
}
