// Package gateway is the way in and out of a sandbox's private network.
//
// That network has only a loopback, so the kernel lets a command reach nothing but what listens there. bamboo
// listens there three ways: as a proxy, at each port of the machine that a rule names, and in the other
// direction it offers the commands' own servers on the machine's loopback.
package gateway

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/bamboo/bamboo/internal/egress"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/registry"
	"github.com/bamboo/bamboo/internal/sandbox"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/toolchain"
)

// proxyPort is above the ports that Linux hands out, and is no well-known one, so no test is likely to want it.
const proxyPort = 61080

// Options is what a gateway is made of.
type Options struct {
	Sandbox    *sandbox.Sandbox
	Policy     *policy.Policy
	Network    egress.Network
	Registries *registry.Set
	// Ask puts a question, and returns an error unless it is approved. It is nil if there is nobody to ask.
	Ask func(context.Context, event.PermissionRequest) error
	// Publish lets [Gateway.Publish] offer servers on the machine.
	Publish bool
	Warn    func(string)
}

// Gateway serves one sandbox. It starts nothing until the first command does. It is safe for concurrent use.
type Gateway struct {
	options   Options
	questions chan *Question
	// approved holds the patterns that have been approved for the rest of the run.
	approved sync.Map
	// warnClosed says once that the rules open nothing on this machine.
	warnClosed sync.Once

	mu sync.Mutex
	// link is nil unless a command has started in a private network.
	link *link
	// commands are those not yet released, by the address at which each reaches the proxy.
	commands map[netip.Addr]*Command
	// others stands for the children of released commands, and for whoever connects to a forwarded port.
	others *Command
	// refused are the refusals not yet taken.
	refused []refusedTo
}

// New returns a gateway. Close it when done.
func New(options Options) *Gateway {
	g := &Gateway{
		options:   options,
		questions: make(chan *Question),
		commands:  map[netip.Addr]*Command{},
	}
	g.others = &Command{gateway: g, attended: true}
	return g
}

// Command is one confined command, as the gateway knows it.
type Command struct {
	gateway *Gateway
	line    string
	// attended is true if someone will take [Gateway.Questions] for it.
	attended bool
	// via is the address at which it is told to reach the proxy. Every address of 127.0.0.0/8 leads there,
	// so this tells commands apart without a password, which some programs cannot send.
	via netip.Addr
	// answers holds, by pattern, the error or nil that a question about this command got.
	answers sync.Map
	notes   text.Notes
}

// NewCommand makes a place for a command, until [Command.Release]. The line is shown in questions about it.
func (g *Gateway) NewCommand(line string) *Command {
	return g.add(&Command{gateway: g, line: line, attended: true})
}

// NewUnattendedCommand is [Gateway.NewCommand] for a command that is refused whatever would be a question.
func (g *Gateway) NewUnattendedCommand() *Command { return g.add(&Command{gateway: g}) }

func (g *Gateway) add(command *Command) *Command {
	g.mu.Lock()
	defer g.mu.Unlock()

	// The lowest free address is taken, so that one command after another sees the same variables,
	// on which build caches depend.
	via := ipv4Loopback()
	for g.commands[via] != nil {
		via = via.Next()
	}
	command.via = via
	g.commands[via] = command
	return command
}

// Start implements [proc.Runner].
func (c *Command) Start(command proc.Command, files proc.Files) (*proc.Process, error) {
	box := c.gateway.options.Sandbox
	if box.Network {
		return box.Start(command, files)
	}
	if err := c.gateway.connect(); err != nil {
		return nil, err
	}
	// Where no proxy can listen, a program that tries to reach one still fails sooner than one that tries to
	// resolve a name, and so does not run into its timeout.
	proxy := netip.AddrPortFrom(c.via, proxyPort)
	command.Env = toolchain.WithProxy(command.Env, proxy)
	if slices.ContainsFunc(c.gateway.options.Policy.AllowedHosts(), isOutsideHost) {
		command.Env = toolchain.WithRuntimeProxy(command.Env, proxy)
	}
	return box.Start(command, files)
}

// isOutsideHost reports whether a pattern opens a host that is neither a registry nor this machine.
func isOutsideHost(pattern string) bool {
	host, _, _ := strings.Cut(pattern, ":")
	return pattern != policy.Registries && host != "localhost" && host != "127.0.0.1"
}

// Release gives up the command's place. What its children are refused from then on is reported with another command.
func (c *Command) Release() {
	g := c.gateway
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.commands[c.via] == c {
		delete(g.commands, c.via)
	}
	g.others.answers.Clear()
}

// connect makes sure that the proxy and the forwarded ports listen in the sandbox as it is now.
func (g *Gateway) connect() error {
	loopback, err := g.options.Sandbox.Loopback()
	if err != nil {
		return err
	}
	if loopback == nil {
		g.warnClosed.Do(g.warnThatNothingOpens)
		return nil
	}

	link, err := g.linkTo(loopback)
	if err != nil {
		return err
	}
	for _, port := range g.localPorts(link.ctx) {
		if err := g.forward(link, port); err != nil {
			g.options.Warn(fmt.Sprintf("commands cannot reach this machine's port %d: %v", port, err))
		}
	}
	return nil
}

// linkTo returns the link to a private network, in place of any to an earlier one.
func (g *Gateway) linkTo(loopback *sandbox.Loopback) (*link, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.link != nil && g.link.loopback == loopback {
		return g.link, nil
	}

	listener, err := loopback.Listen(netip.AddrPortFrom(netip.IPv4Unspecified(), proxyPort))
	if err != nil {
		return nil, fmt.Errorf("cannot start the sandbox's proxy: %w", err)
	}
	if g.link != nil {
		g.link.cancel()
	}
	link := newLink(loopback)
	proxy := &egress.Proxy{
		Network:     g.options.Network,
		Admit:       link.preferOwnServers(g.admit),
		Unreachable: g.noteFailure,
	}
	link.serving.Go(func() { proxy.Serve(link.ctx, listener) })
	g.link = link
	return link, nil
}

func (g *Gateway) currentLink() *link {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.link
}

func (g *Gateway) warnThatNothingOpens() {
	hosts := g.options.Policy.AllowedHosts()
	if len(hosts) > 0 {
		g.options.Warn(fmt.Sprintf("the rules for %s open nothing, since hosts cannot be told apart: %s",
			strings.Join(hosts, ", "), sandbox.NoLoopback().Cause))
	}
}

// AllowsRegistries reports whether an allow rule is about the package registries.
func (g *Gateway) AllowsRegistries() bool { return g.options.Policy.AllowsRegistries() }

// Close ends every connection, and frees the machine's ports. The gateway can be used again.
func (g *Gateway) Close() {
	g.mu.Lock()
	link := g.link
	g.link = nil
	g.mu.Unlock()

	if link != nil {
		link.cancel()
		link.serving.Wait()
	}
}

func ipv4Loopback() netip.Addr { return netip.AddrFrom4([4]byte{127, 0, 0, 1}) }
