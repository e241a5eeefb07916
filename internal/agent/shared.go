package agent

import (
	"context"
	"fmt"
	"sync"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/mcp"
	"github.com/bamboo/bamboo/internal/provider"
	"github.com/bamboo/bamboo/internal/secret"
)

// Shared is what the agents of one run have in common, so that the thousandth costs no more than it
// must: MCP servers, connections to models, and the pause after a rate limit. The zero value is ready.
type Shared struct {
	servers  mcp.Pool
	secrets  secret.Set
	throttle loop.Throttle

	mu     sync.Mutex
	models map[string][]*llm.Model
}

// Close ends the servers and the connections.
func (s *Shared) Close() {
	s.servers.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, models := range s.models {
		for _, m := range models {
			m.Disconnect()
		}
	}
}

// find resolves a profile's models once, and gives each agent copies of its own.
func (s *Shared) find(ctx context.Context, r provider.Resolver) (models []*llm.Model, err error) {
	p := r.Profile
	key := fmt.Sprintf("%q %q %q %q %d %d %#v %s", p.Model, p.FallbackModel, r.BaseURL, r.Previous, p.ContextWindow, p.Limits.IdleTimeout, p.Providers, llm.JSON(p.Models))
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.models == nil {
		s.models = map[string][]*llm.Model{}
	}
	if s.models[key] == nil {
		s.models[key], err = r.Models(ctx)
	}
	for _, m := range s.models[key] {
		models = append(models, new(*m))
	}
	return models, err
}
