//go:build !linux

package sandbox

import (
	"context"
	"errors"
	"net"
	"net/netip"
)

// CanSeeListeners is true where [MachineListeners] works.
const CanSeeListeners = false

// ExpectsLoopback is false, since only Linux can give commands a private network.
func ExpectsLoopback() bool { return false }

// inForce returns the completed spec, and that the sandbox has no mounts of its own.
func (s *Sandbox) inForce() (spec Spec, hasMounts bool) { return s.complete(), false }

// Loopback is nil, since commands share the machine's network or have none at all.
func (*Sandbox) Loopback() (*Loopback, error) { return nil, nil }

// Listen fails.
func (*Loopback) Listen(netip.AddrPort) (net.Listener, error) { return nil, errors.ErrUnsupported }

// Dial fails.
func (*Loopback) Dial(context.Context, netip.AddrPort) (net.Conn, error) {
	return nil, errors.ErrUnsupported
}
