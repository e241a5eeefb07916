package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/mcp"
	"github.com/bamboo/bamboo/internal/secret"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

const maxServerInstructions = 2000

// Servers returns the profile's MCP servers in order of name, none of them started.
func (c *Config) Servers(secrets *secret.Set) (all []*mcp.Server, err error) {
	byPrefix := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(c.Profile.MCPServers)) {
		settings := c.Profile.MCPServers[name]
		if problem := settings.Check(); problem != nil {
			err = errors.Join(err, fmt.Errorf("mcp_servers.%s: %w", name, problem))
		} else if other := byPrefix[mcp.Prefix(name)]; other != "" {
			err = errors.Join(err, fmt.Errorf("the MCP servers %q and %q would give their tools the same names; rename one", other, name))
		}
		byPrefix[mcp.Prefix(name)] = name
		all = append(all, &mcp.Server{Name: name, MCPServer: settings, Workspace: c.Workspace, Secrets: secrets})
	}
	return all, err
}

// StartServers starts the MCP servers whose tools could be on offer, and adds those tools. If only is
// a tool's name, it starts just that tool's server.
func (b *Toolbox) StartServers(ctx context.Context, only string) error {
	filter := b.Profile.Tools
	var wanted []*mcp.Server
	for _, s := range b.servers {
		prefix := mcp.Prefix(s.Name)
		usable := tools.MayInclude(filter.Allowed, filter.Disallowed, prefix) || tools.MayInclude(filter.Allowed, filter.Disallowed, mcp.FullPrefix(s.Name))
		if !s.Disabled && usable && (only == "" || strings.HasPrefix(only, prefix)) {
			wanted = append(wanted, b.shared.servers.Share(s))
		}
	}
	var bridged tools.Set
	for _, s := range mcp.Start(ctx, wanted) {
		if s.Err != nil {
			failure := b.secrets.Hide(fmt.Sprintf("the MCP server %s did not start: %v", s.Name, s.Err))
			if s.Required || ctx.Err() != nil {
				return cmp.Or[error](context.Cause(ctx), event.UsageError{Err: errors.New(failure)})
			}
			b.warn(failure)
			continue
		}
		set, problems := s.Tools()
		for _, problem := range problems {
			b.warn("the MCP server " + s.Name + ": " + problem)
		}
		bridged, b.prompts = append(bridged, set...), append(b.prompts, s.Prompts()...)
		if advice := strings.TrimSpace(s.Offers.Instructions); advice != "" && len(set) > 0 {
			b.advice = append(b.advice, fmt.Sprintf("The MCP server %s says of its tools:\n%s", s.Name, text.Clip(advice, maxServerInstructions)))
		}
	}
	b.gate.Tools = append(b.gate.Tools, bridged.Where(b.offers)...)
	return nil
}

func isMCP(t tools.Tool) bool { return strings.HasPrefix(t.Name, tools.MCPPrefix) }

// crowdedByServers reports whether the servers' schemas would take over a tenth of a context window.
func (b *Toolbox) crowdedByServers(window int) bool {
	return (&llm.Request{Tools: b.gate.Tools.Where(isMCP).Specs()}).Tokens() > window/10
}

// foldServers puts the servers' tools behind a pair that finds and calls them.
func (b *Toolbox) foldServers() {
	if !slices.ContainsFunc(b.gate.Tools, isMCP) {
		return
	}
	for i, t := range b.gate.Tools {
		b.gate.Tools[i].Unlisted = isMCP(t)
	}
	b.gate.Tools = append(b.gate.Tools, mcp.Pair(b.gate.Tools.Where(isMCP))...)
}
