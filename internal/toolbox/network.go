package toolbox

import (
	"os"
	"slices"

	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/egress"
	"github.com/bamboo/bamboo/internal/gateway"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/registry"
	"github.com/bamboo/bamboo/internal/sandbox"
)

func (b *Toolbox) newGateway(box *sandbox.Sandbox) *gateway.Gateway {
	rules := b.Rights.Policy
	hasWholeNetwork := box.Network || rules.Sandbox != policy.Confined
	if hasWholeNetwork && rules.RestrictsHosts() && b.options.Caller == nil {
		b.warn("commands have the whole network in this run, so deny and ask rules about hosts do not bind them")
	}

	b.registries = registry.New(os.Environ(), slices.Concat(box.Workspaces, box.Writable))
	options := gateway.Options{
		Sandbox:    box,
		Policy:     rules,
		Network:    egress.SystemNetwork(),
		Registries: b.registries,
		Publish:    b.publishesServers(),
		Warn:       b.warn,
	}
	if b.Gate.CanAsk() {
		options.Ask = b.Gate.AskAboutConnection
	}
	return gateway.New(options)
}

// Registries is the hosts that a rule about registries stands for in this toolbox.
func (b *Toolbox) Registries() *registry.Set { return b.registries }

// publishesServers is false if the profile says so, or that of any agent that has led to this one.
func (b *Toolbox) publishesServers() bool {
	if caller := b.options.Caller; caller != nil && !caller.publishesServers() {
		return false
	}
	for _, c := range append([]*config.Config{b.Config}, b.Config.Lineage...) {
		if publish := c.Profile.Sandbox.Publish; publish != nil && !*publish {
			return false
		}
	}
	return b.options.Watched || b.options.Caller != nil
}

// ReportRefusals tells the user of the connections that have been refused to jobs since those were last read.
func (b *Toolbox) ReportRefusals() { b.shell.ReportRefusals() }
