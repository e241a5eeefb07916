package gateway

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/bamboo/bamboo/internal/egress"
	"github.com/bamboo/bamboo/internal/sandbox"
)

// link is all that serves one private network.
type link struct {
	loopback *sandbox.Loopback
	ctx      context.Context
	cancel   context.CancelFunc
	serving  sync.WaitGroup

	mu sync.Mutex
	// forwarded are the ports that lead to the machine's.
	forwarded map[int]bool
	// published are the commands' servers that are offered on the machine, by their ports in the sandbox.
	published map[int]*publication
}

func newLink(loopback *sandbox.Loopback) *link {
	ctx, cancel := context.WithCancel(context.Background())
	return &link{
		loopback:  loopback,
		ctx:       ctx,
		cancel:    cancel,
		forwarded: map[int]bool{},
		published: map[int]*publication{},
	}
}

// localPorts lists the ports of the machine that the rules may open. Programs do not use a proxy for
// the loopback, so each needs a listener of its own.
func (g *Gateway) localPorts(ctx context.Context) []int {
	ports := g.options.Policy.LocalPorts()
	if g.options.Policy.AllowsRegistries() {
		ports = append(ports, g.options.Registries.LoopbackPorts(ctx)...)
	}
	return ports
}

// forward makes a port of the sandbox lead to the same port of the machine, unless that has been tried.
func (g *Gateway) forward(link *link, port int) error {
	link.mu.Lock()
	defer link.mu.Unlock()
	if _, tried := link.forwarded[port]; tried {
		return nil
	}
	link.forwarded[port] = false

	address := net.JoinHostPort("localhost", strconv.Itoa(port))
	dial := func(ctx context.Context) (net.Conn, error) {
		if err := g.admit(ctx, egress.Request{Address: address}); err != nil {
			return nil, err
		}
		return g.dialMachine(ctx, port)
	}
	for _, addr := range []netip.Addr{ipv4Loopback(), netip.IPv6Loopback()} {
		listener, err := link.loopback.Listen(netip.AddrPortFrom(addr, uint16(port)))
		if err != nil && addr.Is4() {
			return err
		}
		if err == nil { // A machine may have no IPv6.
			link.serving.Go(func() { egress.Relay(link.ctx, listener, dial) })
		}
	}
	link.forwarded[port] = true
	return nil
}

// dialMachine connects to a port of the machine's loopback, whichever version of IP its server has chosen.
func (g *Gateway) dialMachine(ctx context.Context, port int) (net.Conn, error) {
	dial := g.options.Network.Dial
	conn, err := dial(ctx, "tcp", netip.AddrPortFrom(ipv4Loopback(), uint16(port)).String())
	if err == nil {
		return conn, nil
	}
	return dial(ctx, "tcp", netip.AddrPortFrom(netip.IPv6Loopback(), uint16(port)).String())
}

// servers lists the listeners that commands have started.
func (l *link) servers() []sandbox.Listener {
	all := l.loopback.Listeners()
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(all, func(listener sandbox.Listener) bool {
		return listener.Port() == proxyPort || l.forwarded[listener.Port()]
	})
}

func (l *link) server(port int) (sandbox.Listener, bool) {
	for _, listener := range l.servers() {
		if listener.Port() == port {
			return listener, true
		}
	}
	return sandbox.Listener{}, false
}

func (l *link) dialServer(ctx context.Context, port int) (net.Conn, error) {
	server, found := l.server(port)
	if !found {
		return nil, fmt.Errorf("no command listens on port %d", port)
	}
	return l.loopback.Dial(ctx, server.Address)
}

// preferOwnServers admits, without judging it, a connection that stays in the sandbox. Such a connection comes
// to the proxy from a program that ignores NO_PROXY, or that calls the loopback by another name.
func (l *link) preferOwnServers(
	admit func(context.Context, egress.Request) error,
) func(context.Context, egress.Request) (egress.Admission, error) {
	return func(ctx context.Context, request egress.Request) (egress.Admission, error) {
		server, isOwn := l.serverAt(request.Address)
		if !isOwn {
			return egress.Admission{}, admit(ctx, request)
		}
		dial := func(ctx context.Context, _, _ string) (net.Conn, error) { return l.loopback.Dial(ctx, server.Address) }
		return egress.Admission{Dial: dial}, nil
	}
}

// serverAt returns the command's server that a canonical address means, if that is the loopback's or has the
// machine's own name.
func (l *link) serverAt(address string) (sandbox.Listener, bool) {
	host, digits, _ := net.SplitHostPort(address)
	machine, _ := os.Hostname()
	if _, isLocal := egress.LoopbackPort(address); !isLocal && !strings.EqualFold(host, machine) {
		return sandbox.Listener{}, false
	}
	// The nodes of a cluster under test may share a port, each at an address of its own.
	for _, server := range l.servers() {
		if server.Address.String() == address {
			return server, true
		}
	}
	port, _ := strconv.Atoi(digits)
	return l.server(port)
}

// Serves reports whether a command listens on a port of the private network, or is published on that of the machine.
func (g *Gateway) Serves(port int) bool {
	link := g.currentLink()
	if link == nil {
		return false
	}
	_, found := link.server(link.ownPort(port))
	return found
}

// DialServer connects to the command that [Gateway.Serves] a port.
func (g *Gateway) DialServer(ctx context.Context, port int) (net.Conn, error) {
	link := g.currentLink()
	if link == nil {
		return nil, fmt.Errorf("no command listens on port %d", port)
	}
	return link.dialServer(ctx, link.ownPort(port))
}
