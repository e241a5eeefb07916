package sandbox

import (
	"errors"
	"os"
	"slices"
	"sync"

	"github.com/bamboo/bamboo/internal/proc"
)

const sandboxExec = "/usr/bin/sandbox-exec"

// Sandbox is the [proc.Runner] that confines commands with Seatbelt.
type Sandbox struct {
	Spec
	// completed returns the spec with what has to be looked up.
	completed func() Spec
}

// New returns a sandbox, which starts nothing until it is used.
func New(spec Spec) *Sandbox {
	return &Sandbox{Spec: spec, completed: sync.OnceValue(spec.complete)}
}

// Available returns why commands cannot be confined on this machine, or nil.
func Available() error {
	if _, err := os.Stat(sandboxExec); err != nil {
		return errors.New(sandboxExec + " is missing")
	}
	return nil
}

// Support describes the sandbox.
func (s *Sandbox) Support() (Support, error) {
	support := Support{
		Backend: "Seatbelt",
		Gaps:    []string{"commands have no loopback, so tests that start a server need --network"},
	}
	return support, Available()
}

// Start implements [proc.Runner].
func (s *Sandbox) Start(c proc.Command, files proc.Files) (*proc.Process, error) {
	spec := s.completed()
	c.Argv = slices.Concat([]string{sandboxExec}, seatbeltArgs(&spec), c.Argv)
	c.Env = proc.SetVariables(c.Env, spec.Variables...)
	return proc.Unconfined{}.Start(c, files)
}

// Close has nothing to release.
func (*Sandbox) Close() {}

// Settle does what must follow a command, and returns what the model and the user should be told, in whole
// sentences. It takes the command's output, or the end of that.
func (*Sandbox) Settle(string) []string { return nil }
