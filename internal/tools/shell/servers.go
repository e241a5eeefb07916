package shell

import (
	"context"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/bamboo/bamboo/internal/gateway"
	"github.com/bamboo/bamboo/internal/sandbox"
)

const (
	// publishInterval is how often servers are looked for while a job runs.
	publishInterval = 250 * time.Millisecond
	// listenWait is how long a request waits for a running job to start listening.
	listenWait = 10 * time.Second
	// listenPoll is how often it looks.
	listenPoll = 50 * time.Millisecond
)

// watchServers publishes the servers of a job that has outlived its call, for as long as it lives.
func (s *Shell) watchServers(job *job) {
	if job.confined == nil {
		return
	}
	s.watching.Go(func() {
		for job.Alive() {
			s.publish()
			select {
			case <-time.After(publishInterval):
			case <-job.stopped:
				return
			}
		}
		s.publish()
	})
}

// publish offers no new server while a command runs in the foreground, since those of a test suite are nobody's
// business.
func (s *Shell) publish() {
	s.Gateway.Withdraw()
	if s.foreground.Load() == 0 {
		s.Gateway.Publish()
	}
}

// serverNotes tells the model where the user can open the servers that are new, and the user of any at another port.
func (s *Shell) serverNotes() []string {
	s.publish()
	var notes []string
	for _, server := range s.Gateway.TakePublished() {
		notes = append(notes, describeServer(server))
		if server.MachinePort != server.Port {
			s.warnOnce(fmt.Sprintf(
				"port %d of this machine is taken or reserved, so the agent's server is at localhost:%d",
				server.Port, server.MachinePort))
		}
	}
	return notes
}

func describeServer(server gateway.Published) string {
	return fmt.Sprintf("a server listens on localhost:%d; while this run lasts, the user can open it at localhost:%d",
		server.Port, server.MachinePort)
}

// IsOwnServer reports whether a request to a port of localhost can only reach a server that a command has started.
// That is so if one listens there. It is also so if nothing does and a job might have, since that request
// should wait or fail, and not be asked about.
func (s *Shell) IsOwnServer(port int) bool {
	if s.serverDialer(port) != nil {
		return true
	}
	s.Gateway.Withdraw()
	return len(s.survivors()) > 0 && sandbox.CanSeeListeners && !sandbox.HasPort(sandbox.MachineListeners(), port)
}

// DialOwnServer connects to the server that a command has started on a port, and waits briefly for one that is
// starting.
func (s *Shell) DialOwnServer(ctx context.Context, port int) (net.Conn, error) {
	giveUp := time.After(listenWait)
	errAbsent := fmt.Errorf("nothing listens on port %d; read the output of the job that should", port)
	for {
		if dial := s.serverDialer(port); dial != nil {
			return dial(ctx)
		}
		if !slices.ContainsFunc(s.survivors(), isAlive) {
			return nil, errAbsent
		}
		select {
		case <-time.After(listenPoll):
		case <-giveUp:
			return nil, errAbsent
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// serverDialer returns nil unless a command listens on the port.
func (s *Shell) serverDialer(port int) func(context.Context) (net.Conn, error) {
	if s.Gateway.Serves(port) {
		return func(ctx context.Context) (net.Conn, error) { return s.Gateway.DialServer(ctx, port) }
	}

	// Commands that have the whole network listen among the machine's other servers.
	var members []int
	for _, job := range s.survivors() {
		members = append(members, job.Members()...)
	}
	if len(members) == 0 {
		return nil
	}
	for _, listener := range sandbox.MachineListeners() {
		if listener.Port() == port && listener.IsHeldBy(members) {
			return func(ctx context.Context) (net.Conn, error) {
				return new(net.Dialer).DialContext(ctx, "tcp", listener.Address.String())
			}
		}
	}
	return nil
}

// survivors lists the commands that have outlived their calls, whether or not they still run.
func (s *Shell) survivors() []*job {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Concat(s.jobs, s.lingering)
}
