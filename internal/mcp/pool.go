package mcp

import (
	"context"
	"fmt"
	"sync"
)

// Pool shares servers between agents: those of a batch, or one and its sub-agents. The zero value is ready.
//
// A server that nobody uses is kept for as long as the next task is likely to want it. That is until the pool
// is closed if it serves Home, and otherwise until a server is wanted for some other workspace.
type Pool struct {
	// Home is the run's own workspace.
	Home string

	mu     sync.Mutex
	shared map[string]*sharedServer
}

type sharedServer struct {
	server *Server
	users  int
}

// Share returns the pool's server with the same name, settings and workspace as wanted, which becomes that
// server if there is none yet. Call release once, when done with it. If the workspace is temporary, the
// last release ends the server.
func (p *Pool) Share(wanted *Server, temporary bool) (server *Server, release func()) {
	key := fmt.Sprintf("%q %q %#v", wanted.Name, wanted.Workspace, wanted.MCPServer)
	p.mu.Lock()
	if p.shared == nil {
		p.shared = map[string]*sharedServer{}
	}
	entry := p.shared[key]
	if entry == nil {
		entry = &sharedServer{server: wanted}
		p.shared[key] = entry
	}
	entry.users++
	p.mu.Unlock()

	p.endIdle(func(workspace string) bool { return workspace != wanted.Workspace && workspace != p.Home })
	return entry.server, func() {
		p.mu.Lock()
		entry.users--
		p.mu.Unlock()
		if temporary {
			p.endIdle(func(workspace string) bool { return workspace == wanted.Workspace })
		}
	}
}

// endIdle ends the servers that nobody uses, in the workspaces that match.
func (p *Pool) endIdle(matches func(workspace string) bool) {
	var closing sync.WaitGroup
	p.mu.Lock()
	for key, entry := range p.shared {
		if entry.users == 0 && matches(entry.server.Workspace) {
			delete(p.shared, key)
			closing.Go(entry.server.Close)
		}
	}
	p.mu.Unlock()
	closing.Wait() // That can take seconds, for which other tasks need not wait.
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
