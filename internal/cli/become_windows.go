package cli

import (
	"os"
	"os/exec"
)

// become runs a program in this process's place. The console gives Ctrl-C to both.
func become(program string, args []string) error {
	cmd := exec.Command(program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		return err
	}
	return exitCode(cmd.ProcessState.ExitCode())
}
