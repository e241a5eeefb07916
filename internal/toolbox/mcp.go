package toolbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/mcp"
	"github.com/bamboo/bamboo/internal/secret"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

// maxServerAdvice is how much of a server's instructions goes into the system prompt.
const maxServerAdvice = 2000

// servers is a toolbox's share of the run's MCP servers.
type servers struct {
	configured []*mcp.Server
	// The rest comes from those that have been started.
	releases []func()
	prompts  []mcp.Prompt
	advice   []string
	// states has, by name, what each offers or why it has failed.
	states map[string]string
}

func (s *servers) release() {
	var releasing sync.WaitGroup
	for _, release := range s.releases {
		releasing.Go(release)
	}
	releasing.Wait()
	s.releases = nil
}

// Servers returns a profile's MCP servers in order of name, none of them started.
func Servers(c *config.Config, secrets *secret.Set) ([]*mcp.Server, error) {
	var all []*mcp.Server
	var faults []error
	nameByPrefix := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(c.Profile.MCPServers)) {
		settings := c.Profile.MCPServers[name]
		if err := settings.Check(); err != nil {
			faults = append(faults, fmt.Errorf("mcp_servers.%s: %w", name, err))
		} else if other, taken := nameByPrefix[mcp.Prefix(name)]; taken {
			faults = append(faults,
				fmt.Errorf("the MCP servers %q and %q would give their tools the same names; rename one", other, name))
		}
		nameByPrefix[mcp.Prefix(name)] = name
		all = append(all, &mcp.Server{Name: name, MCPServer: settings, Workspace: c.Workspace, Secrets: secrets})
	}
	return all, errors.Join(faults...)
}

// StartServers starts the MCP servers whose tools could be on offer, and adds those tools. If onlyFor is
// a tool's name, it starts just that tool's server.
func (b *Toolbox) StartServers(ctx context.Context, onlyFor string) error {
	var wanted []*mcp.Server
	for _, server := range b.servers.configured {
		needed := onlyFor == "" || strings.HasPrefix(onlyFor, mcp.Prefix(server.Name))
		if needed && b.mayUse(server) {
			shared, release := b.options.Servers.Share(server, b.Config.IsTemporary())
			wanted = append(wanted, shared)
			b.servers.releases = append(b.servers.releases, release)
		}
	}

	b.servers.states = map[string]string{}
	for _, started := range mcp.Start(ctx, wanted) {
		if started.Err == nil {
			b.addServer(started)
			continue
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		failure := b.Gate.Hide(fmt.Sprintf("the MCP server %s did not start: %v", started.Name, started.Err))
		if started.Required {
			return event.UsageError{Err: errors.New(failure)}
		}
		b.warn(failure)
		b.servers.states[started.Name] = b.Gate.Hide("failed: " + started.Err.Error())
	}
	b.addGiveUp()
	return nil
}

// mayUse reports whether a server is enabled, and the profile's filter could let any of its tools through.
func (b *Toolbox) mayUse(server *mcp.Server) bool {
	if server.Disabled {
		return false
	}
	filter := b.Config.Profile.Tools
	return tools.MayInclude(filter.Allowed, filter.Disallowed, mcp.Prefix(server.Name)) ||
		tools.MayInclude(filter.Allowed, filter.Disallowed, mcp.FullPrefix(server.Name))
}

func (b *Toolbox) addServer(server mcp.Started) {
	offered, problems := server.Tools()
	for _, problem := range problems {
		b.warn("the MCP server " + server.Name + ": " + problem)
	}
	b.offer(offered)
	b.servers.prompts = append(b.servers.prompts, server.Prompts()...)
	prompts := text.Count(len(server.Prompts()), "prompt")
	b.servers.states[server.Name] = text.Count(len(offered), "tool") + ", " + prompts

	advice := text.Clip(strings.TrimSpace(server.Offers.Instructions), maxServerAdvice)
	if advice != "" && len(offered) > 0 {
		section := fmt.Sprintf("The MCP server %s says of its tools:\n%s", server.Name, advice)
		b.servers.advice = append(b.servers.advice, section)
	}
}

// ServerState is an MCP server, and in words how its start went.
type ServerState struct {
	Name  string
	State string
}

// ServerStates lists every server that is configured.
func (b *Toolbox) ServerStates() []ServerState {
	var all []ServerState
	for _, server := range b.servers.configured {
		state := cmp.Or(b.servers.states[server.Name], "not started, since it is disabled or its tools are left out")
		all = append(all, ServerState{Name: server.Name, State: state})
	}
	return all
}

// Prompts lists the prompts of the servers that have been started.
func (b *Toolbox) Prompts() []mcp.Prompt { return b.servers.prompts }

// crowdedByServers reports whether the servers' schemas would take over a tenth of a context window.
func (b *Toolbox) crowdedByServers(contextWindow int) bool {
	schemas := llm.Request{Tools: b.Gate.Tools.Where(isMCP).Specs()}
	return schemas.Tokens() > contextWindow/10
}

// FoldServers stops listing the servers' tools, and adds a pair of tools that finds and calls them.
func (b *Toolbox) FoldServers() {
	if !slices.ContainsFunc(b.Gate.Tools, isMCP) {
		return
	}
	for i, tool := range b.Gate.Tools {
		b.Gate.Tools[i].Unlisted = tool.Unlisted || isMCP(tool)
	}
	b.Gate.Tools = append(b.Gate.Tools, mcp.SearchAndCallTools(b.Gate.Tools.Where(isMCP))...)
}

func isMCP(tool tools.Tool) bool { return strings.HasPrefix(tool.Name, tools.MCPPrefix) }
