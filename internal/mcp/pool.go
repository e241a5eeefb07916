package mcp

import (
	"context"
	"fmt"
	"sync"
)

// Pool shares servers between agents: those of a batch, or one and its helpers. The zero value is ready.
type Pool struct {
	mu      sync.Mutex
	servers map[string]*Server
}

// Share returns the pool's server with the same name, settings and workspace, which is s if there is none yet.
func (p *Pool) Share(s *Server) *Server {
	p.mu.Lock()
	defer p.mu.Unlock()
	key := fmt.Sprintf("%q %q %#v", s.Name, s.Workspace, s.MCPServer)
	if p.servers == nil {
		p.servers = map[string]*Server{}
	}
	if p.servers[key] == nil {
		p.servers[key] = s
	}
	return p.servers[key]
}

// Close ends every server.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	var wg sync.WaitGroup
	for _, s := range p.servers {
		wg.Go(s.Close)
	}
	wg.Wait()
}

// Started is a server, and either what it offers or why it failed.
type Started struct {
	*Server
	Offers *Catalog
	Err    error
}

// Start lists the servers all at once.
func Start(ctx context.Context, servers []*Server) []Started {
	all := make([]Started, len(servers))
	var wg sync.WaitGroup
	for i, s := range servers {
		wg.Go(func() {
			catalog, err := s.Catalog(ctx)
			all[i] = Started{s, catalog, err}
		})
	}
	wg.Wait()
	return all
}
