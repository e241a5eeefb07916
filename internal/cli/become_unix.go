//go:build unix

package cli

import (
	"os"
	"syscall"
)

// become replaces this process with a program.
func become(program string, args []string) error {
	argv := append([]string{program}, args...)
	return syscall.Exec(program, argv, os.Environ())
}
