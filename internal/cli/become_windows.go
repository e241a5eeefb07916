package cli

import (
	"os"
	"os/exec"
)

// become runs a program in this process's place. The console gives Ctrl-C to both.
func become(program string, args []string) error {
	cmd := exec.Command(program, args...)
	cmd.Stdin = os.Stdin
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr

	err := cmd.Run()
	if cmd.ProcessState == nil {
		return err // It never started.
	}
	return exitCode(cmd.ProcessState.ExitCode())
}
