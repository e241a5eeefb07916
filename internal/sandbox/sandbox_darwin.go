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

	mu        sync.Mutex
	started   bool
	checkouts checkoutWatches
}

// New returns a sandbox, which starts nothing until it is used.
func New(spec Spec) *Sandbox {
	complete := func() Spec {
		completed := spec.complete()
		completed.pointAtCopies()
		return completed
	}
	return &Sandbox{Spec: spec, completed: sync.OnceValue(complete)}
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
	s.watch(&spec)
	c.Argv = slices.Concat([]string{sandboxExec}, seatbeltArgs(&spec), c.Argv)
	c.Env = spec.environment(c.Env)
	return proc.Unconfined{}.Start(c, files)
}

// watch starts to watch the work trees, at the first command.
func (s *Sandbox) watch(spec *Spec) {
	s.mu.Lock()
	defer s.mu.Unlock()

	if !s.started {
		s.started = true
		s.checkouts = watchCheckouts(spec)
	}
}

// Close releases what the sandbox holds.
func (s *Sandbox) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()

	s.checkouts.close()
	s.checkouts = nil
}

// Settle does what must follow a command, and returns what the model and the user should be told, in whole
// sentences. It takes the command's output, or the end of that.
func (s *Sandbox) Settle(output string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()

	for _, checkout := range s.checkouts {
		checkout.look()
	}
	return s.checkouts.notes(output)
}
