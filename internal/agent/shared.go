package agent

import (
	"context"
	"fmt"
	"sync"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/lsp"
	"github.com/bamboo/bamboo/internal/mcp"
	"github.com/bamboo/bamboo/internal/provider"
	"github.com/bamboo/bamboo/internal/secret"
	"github.com/bamboo/bamboo/internal/toolbox"
)

// Shared is what the agents of one run have in common, so that the thousandth costs no more than it
// must: MCP and language servers, connections to models, secrets, the pause after a rate limit, and which
// required servers have answered.
type Shared struct {
	servers  mcp.Pool
	secrets  secret.Set
	throttle loop.Throttle
	reached  toolbox.Reached

	languageServers lsp.Pool

	mu     sync.Mutex
	models map[string][]*llm.Model
}

// NewShared returns the common part of a run in a workspace. Close it when done.
func NewShared(workspace string) *Shared {
	return &Shared{servers: mcp.Pool{Home: workspace}, models: map[string][]*llm.Model{}}
}

// Close ends the servers and the connections.
func (s *Shared) Close() {
	s.servers.Close()
	s.languageServers.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, models := range s.models {
		for _, model := range models {
			model.Disconnect()
		}
	}
}

// findModels resolves a profile's models once, and gives each agent copies of its own.
func (s *Shared) findModels(ctx context.Context, resolver provider.Resolver) ([]*llm.Model, error) {
	settings := resolver.Profile
	key := fmt.Sprintf("%q %q %q %q %d %d %#v %s",
		settings.Model, settings.FallbackModel, resolver.BaseURL, resolver.Previous,
		settings.ContextWindow, settings.Limits.IdleTimeout, settings.Providers, llm.JSON(settings.Models))

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.models[key] == nil {
		resolved, err := resolver.Models(ctx)
		if err != nil {
			return nil, err
		}
		s.models[key] = resolved
	}
	var copies []*llm.Model
	for _, model := range s.models[key] {
		copies = append(copies, new(*model))
	}
	return copies, nil
}
