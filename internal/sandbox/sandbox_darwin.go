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
	// prefix returns the arguments that go before those of every command.
	prefix func() []string
}

// New returns a sandbox, which starts nothing until it is used.
func New(spec Spec) *Sandbox {
	prefix := sync.OnceValue(func() []string {
		completed := spec.complete()
		return append([]string{sandboxExec}, seatbeltArgs(&completed)...)
	})
	return &Sandbox{Spec: spec, prefix: prefix}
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
	c.Argv = slices.Concat(s.prefix(), c.Argv)
	return proc.Unconfined{}.Start(c, files)
}

// Close has nothing to release.
func (*Sandbox) Close() {}
