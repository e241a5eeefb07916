//go:build !linux && !darwin

package sandbox

import (
	"errors"
	"runtime"

	"github.com/bamboo/bamboo/internal/proc"
)

// Sandbox is a [proc.Runner] that refuses every command, since this system has no back end.
type Sandbox struct{ Spec }

// New returns a sandbox.
func New(spec Spec) *Sandbox { return &Sandbox{Spec: spec} }

// Available returns why commands cannot be confined on this machine.
func Available() error { return errors.New("there is no sandbox for " + runtime.GOOS) }

// Support fails.
func (*Sandbox) Support() (Support, error) { return Support{}, Available() }

// Start fails.
func (*Sandbox) Start(proc.Command, proc.Files) (*proc.Process, error) { return nil, Available() }

// Close has nothing to release.
func (*Sandbox) Close() {}

// Settle has nothing to do, since no command runs.
func (*Sandbox) Settle(string) []string { return nil }
