package lsp

import (
	"fmt"
	"slices"
	"sync"
)

// maxServers is how many servers a run has at once.
const maxServers = 8

var errTooMany = fmt.Errorf("%d language servers are running already; run fewer tasks at once", maxServers)

// Pool shares servers between the agents of a run that have the same workspace and the same sandbox. The zero
// value is ready.
//
// A server that nobody uses is kept for the next task, until its place is needed or its workspace goes.
type Pool struct {
	mu      sync.Mutex
	servers map[string]*sharedServer
	ending  sync.WaitGroup
	// warned has the names of the servers that the user has been warned of.
	warned sync.Map
}

type sharedServer struct {
	*server
	key   string
	users int
}

// acquire returns a server, which it starts unless it has. One that has failed is not started again.
func (p *Pool) acquire(definition Definition, setting Setting) (*sharedServer, error) {
	key := keyOf(definition, setting)
	p.mu.Lock()
	defer p.mu.Unlock()

	shared := p.servers[key]
	if shared == nil {
		if !p.makeRoom() {
			return nil, errTooMany
		}
		if p.servers == nil {
			p.servers = map[string]*sharedServer{}
		}
		shared = &sharedServer{server: startServer(definition, setting), key: key}
		p.servers[key] = shared
	}
	shared.users++
	return shared, nil
}

// keyOf is the same for two servers if either would do for both.
func keyOf(definition Definition, setting Setting) string {
	key := fmt.Sprintf("%#v %q %q %v", definition, setting.Root, setting.Env, setting.Limits)
	spec := setting.Sandbox
	if spec == nil {
		return key
	}
	for _, places := range [][]string{spec.Workspaces, spec.Writable, spec.Hidden, spec.Guarded} {
		key += fmt.Sprintf(" %q", slices.Compact(slices.Sorted(slices.Values(places))))
	}
	return fmt.Sprint(key, spec.Network)
}

// makeRoom ends a server that nobody uses, if there is no room for another. The caller holds p.mu.
func (p *Pool) makeRoom() bool {
	running := 0
	var idle *sharedServer
	for _, shared := range p.servers {
		if shared.failed() != nil {
			continue
		}
		running++
		if shared.users == 0 {
			idle = shared
		}
	}
	if running < maxServers {
		return true
	}
	if idle == nil {
		return false
	}
	delete(p.servers, idle.key)
	p.ending.Go(idle.close)
	return true
}

// release ends a server with its last user, if its workspace is temporary.
func (p *Pool) release(shared *sharedServer, temporary bool) {
	p.mu.Lock()
	shared.users--
	ends := temporary && shared.users == 0 && p.servers[shared.key] == shared
	if ends {
		delete(p.servers, shared.key)
	}
	p.mu.Unlock()
	if ends {
		shared.close()
	}
}

// Close ends every server.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, shared := range p.servers {
		p.ending.Go(shared.close)
	}
	p.servers = nil
	p.ending.Wait()
}
