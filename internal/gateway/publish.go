package gateway

import (
	"context"
	"net"
	"net/netip"
	"slices"

	"github.com/bamboo/bamboo/internal/egress"
	"github.com/bamboo/bamboo/internal/sandbox"
)

const (
	// maxPublished is how many of a sandbox's servers are offered on the machine at once.
	maxPublished = 16
	// firstUnreservedPort is the lowest port that a server may take on the machine. Clients trust those below it.
	firstUnreservedPort = 1024
)

// Published is a command's server that can be reached on the machine's loopback.
type Published struct {
	// Port is the server's own.
	Port int
	// MachinePort is the same, unless that is taken or reserved on the machine.
	MachinePort int
}

type publication struct {
	Published
	// withdraw ends its connections, and has freed its port when it returns.
	withdraw func()
	reported bool
}

// Publish offers the commands' servers on the machine's loopback.
func (g *Gateway) Publish() {
	link := g.currentLink()
	if link == nil || !g.options.Publish {
		return
	}
	servers := link.servers()

	link.mu.Lock()
	defer link.mu.Unlock()
	for _, server := range servers {
		if link.published[server.Port()] == nil && len(link.published) < maxPublished {
			link.publish(server.Port())
		}
	}
}

// Withdraw frees the machine's ports of the servers that have ended.
func (g *Gateway) Withdraw() {
	link := g.currentLink()
	if link == nil {
		return
	}
	link.mu.Lock()
	defer link.mu.Unlock()
	if len(link.published) == 0 {
		return
	}

	listeners := link.loopback.Listeners()
	for port, publication := range link.published {
		if !sandbox.HasPort(listeners, port) {
			publication.withdraw()
			delete(link.published, port)
		}
	}
}

// publish leaves a server out if the machine has no port for it. The caller holds l.mu.
func (l *link) publish(port int) {
	listener, err := listenOnMachine(port)
	if err != nil {
		return
	}
	ctx, cancel := context.WithCancel(l.ctx)
	withdraw := func() {
		cancel()
		_ = listener.Close()
	}
	dial := func(ctx context.Context) (net.Conn, error) { return l.dialServer(ctx, port) }
	l.serving.Go(func() { egress.Relay(ctx, listener, dial) })

	published := Published{Port: port, MachinePort: listener.Addr().(*net.TCPAddr).Port}
	l.published[port] = &publication{Published: published, withdraw: withdraw}
}

// listenOnMachine listens on the wanted port if no server of the machine's has that, even for the other
// version of IP, and otherwise on any that is free.
func listenOnMachine(wanted int) (net.Listener, error) {
	listen := func(port int) (net.Listener, error) {
		return net.Listen("tcp", netip.AddrPortFrom(ipv4Loopback(), uint16(port)).String())
	}
	if wanted >= firstUnreservedPort && !sandbox.HasPort(sandbox.MachineListeners(), wanted) {
		if listener, err := listen(wanted); err == nil {
			return listener, nil
		}
	}
	return listen(0)
}

// ownPort returns the port of the server that is published on a port of the machine, or else that port itself.
func (l *link) ownPort(port int) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, publication := range l.published {
		if publication.MachinePort == port {
			return publication.Port
		}
	}
	return port
}

// TakePublished returns the servers that have been published since it was last called.
func (g *Gateway) TakePublished() []Published {
	link := g.currentLink()
	if link == nil {
		return nil
	}
	link.mu.Lock()
	defer link.mu.Unlock()

	var fresh []Published
	for _, publication := range link.published {
		if !publication.reported {
			fresh = append(fresh, publication.Published)
		}
		publication.reported = true
	}
	slices.SortFunc(fresh, func(a, b Published) int { return a.Port - b.Port })
	return fresh
}
