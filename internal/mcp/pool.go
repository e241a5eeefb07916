package mcp

import (
	"context"
	"fmt"
	"sync"
)

// Pool shares servers between agents: those of a batch, or one and its sub-agents. The zero value is ready.
type Pool struct {
	// Home is the run's own workspace. Its servers last until the pool is closed, since the next task will
	// want them. A server of any other workspace ends when its last user has released it.
	Home string

	mu     sync.Mutex
	shared map[string]*sharedServer
}

type sharedServer struct {
	server *Server
	users  int
}

// Share returns the pool's server with the same name, settings and workspace as wanted, which becomes that
// server if there is none yet. Call release once, when done with it.
func (p *Pool) Share(wanted *Server) (server *Server, release func()) {
	key := fmt.Sprintf("%q %q %#v", wanted.Name, wanted.Workspace, wanted.MCPServer)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.shared == nil {
		p.shared = map[string]*sharedServer{}
	}
	entry := p.shared[key]
	if entry == nil {
		entry = &sharedServer{server: wanted}
		p.shared[key] = entry
	}
	entry.users++
	return entry.server, func() { p.release(key, entry) }
}

func (p *Pool) release(key string, entry *sharedServer) {
	p.mu.Lock()
	entry.users--
	unwanted := entry.users == 0 && entry.server.Workspace != p.Home
	if unwanted {
		delete(p.shared, key)
	}
	p.mu.Unlock()

	if unwanted { // Ending a server can take seconds, for which other tasks need not wait.
		entry.server.Close()
	}
}

// Close ends every server.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	var closing sync.WaitGroup
	for _, entry := range p.shared {
		closing.Go(entry.server.Close)
	}
	closing.Wait()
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
	for i, server := range servers {
		wg.Go(func() {
			catalog, err := server.Catalog(ctx)
			all[i] = Started{Server: server, Offers: catalog, Err: err}
		})
	}
	wg.Wait()
	return all
}
