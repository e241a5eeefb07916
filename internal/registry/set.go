// Package registry finds the hosts that the user's own package tools download from.
//
// It reads their settings, and learns the rest from a probe: the tool fetches one small package through a proxy
// that notes each host. What is found widens the sandbox, and probes run outside it, so nothing that the
// project or the agent can write is read or run.
package registry

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bamboo/bamboo/internal/egress"
)

// waitLimit is how long after its start a probe is waited for. It may go on, unwatched, until [probeLimit].
const waitLimit = time.Minute

// Set is the hosts that `registries` stands for. It is safe for concurrent use.
type Set struct {
	// sources reads the settings of all the tools, once.
	sources func() []*source
	// lifetime ends when the set is closed. Probes run under it, since they outlast the call that starts them.
	lifetime context.Context
	end      context.CancelFunc
	probes   sync.WaitGroup

	mu sync.Mutex
	// changed is closed and replaced whenever a source changes.
	changed chan struct{}
}

// source is one tool, with all that is known of it.
type source struct {
	tool     tool
	settings *settings
	// named are the addresses in the settings.
	named []string

	// These are guarded by [Set.mu].
	learned lesson
	started time.Time // zero unless a probe is running
}

// New returns a set, which does no work until it is asked something. Env is the user's own environment.
// Writable are the places that the agent can write, apart from the temp folder and the package caches.
func New(env, writable []string) *Set {
	s := &Set{changed: make(chan struct{})}
	s.lifetime, s.end = context.WithCancel(context.Background())
	s.sources = sync.OnceValue(func() []*source { return readSources(newUser(env, writable)) })
	return s
}

func readSources(u *user) []*source {
	var sources []*source
	for _, t := range tools() {
		src := &source{tool: t, settings: readSettings(u, t)}
		src.named = src.settings.addresses()
		src.learned = lesson{Fingerprint: src.settings.fingerprint()}
		src.recall()
		sources = append(sources, src)
	}
	return sources
}

// Includes reports whether a tool downloads from an address, which is HOST:PORT as [egress.Canonical] spells it.
// If that is not known, it runs the probes that are due, and returns as soon as one contacts the address.
func (s *Set) Includes(ctx context.Context, address string) bool {
	sources := s.sources()
	isKnown := func() bool {
		return slices.ContainsFunc(sources, func(src *source) bool { return src.includes(address) })
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if isKnown() {
		return true
	}
	s.recallAll()
	if isKnown() {
		return true
	}
	s.startDue(sources)
	s.await(ctx, sources, waitLimit, isKnown)
	return isKnown()
}

// LoopbackPorts returns the ports of the mirrors on this machine's loopback. A mirror may serve its files from
// a second port, so it waits for the probes that are due of the tools whose settings name one.
func (s *Set) LoopbackPorts(ctx context.Context) []int {
	local := slices.DeleteFunc(slices.Clone(s.sources()), func(src *source) bool {
		return len(loopbackPorts(src.named)) == 0
	})

	s.mu.Lock()
	defer s.mu.Unlock()
	s.startDue(local)
	s.await(ctx, local, waitLimit, never)

	var addresses []string
	for _, src := range s.sources() {
		addresses = append(addresses, src.addresses()...)
	}
	return loopbackPorts(addresses)
}

// Close stops the probes that are still running, and waits for them. What they have found so far is kept.
func (s *Set) Close() {
	s.mu.Lock()
	s.end()
	s.mu.Unlock()
	s.probes.Wait()
}

// recallAll takes up what other sets have learned meanwhile. The caller holds s.mu.
func (s *Set) recallAll() {
	for _, src := range s.sources() {
		if src.started.IsZero() {
			src.recall()
		}
	}
}

// startDue starts each probe that is due, unless it is running. The caller holds s.mu.
func (s *Set) startDue(sources []*source) {
	for _, src := range sources {
		if !src.started.IsZero() || !src.canProbe() || !src.learned.isDue() || s.lifetime.Err() != nil {
			continue
		}
		src.started = time.Now()
		learner := &learner{
			tool:    src.tool,
			user:    src.settings.user,
			lesson:  src.learned,
			publish: func(learned lesson) { s.change(func() { src.learned = learned }) },
		}
		s.probes.Go(func() {
			learner.run(s.lifetime)
			s.change(func() { src.started = time.Time{} })
		})
	}
}

// change makes a change to a source, and wakes those who wait.
func (s *Set) change(apply func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	apply()
	close(s.changed)
	s.changed = make(chan struct{})
}

// await returns when isDone does, or when each of the sources' probes has ended or run for the limit. The
// caller holds s.mu, which is let go meanwhile.
func (s *Set) await(ctx context.Context, sources []*source, limit time.Duration, isDone func() bool) {
	for ctx.Err() == nil && !isDone() {
		var remaining time.Duration
		for _, src := range sources {
			if !src.started.IsZero() {
				remaining = max(remaining, limit-time.Since(src.started))
			}
		}
		if remaining <= 0 {
			return
		}

		changed := s.changed
		s.mu.Unlock()
		select {
		case <-changed:
		case <-time.After(remaining):
		case <-ctx.Done():
		}
		s.mu.Lock()
	}
}

func never() bool { return false }

func (src *source) canProbe() bool {
	return src.settings.path != "" && src.settings.obstacle == ""
}

// recall takes up what is stored for the tool's present settings, if that is newer.
func (src *source) recall() {
	if src.canProbe() {
		src.learned = newestLesson(src.tool.name, src.learned)
	}
}

func (src *source) addresses() []string {
	return sortedSet(slices.Concat(src.named, src.learned.Addresses))
}

// includes takes the names of localhost for one another, as settings and lock files mix them.
func (src *source) includes(address string) bool {
	if port, ok := localhostPort(address); ok {
		return slices.Contains(loopbackPorts(src.addresses()), port)
	}
	return slices.Contains(src.named, address) || slices.Contains(src.learned.Addresses, address)
}

func loopbackPorts(addresses []string) []int {
	var ports []int
	for _, address := range addresses {
		if port, ok := localhostPort(address); ok {
			ports = append(ports, port)
		}
	}
	return sortedSet(ports)
}

// localhostPort returns the port of an address that means localhost. One such as 127.0.0.2 does not, since
// another service may listen there on the same port.
func localhostPort(address string) (int, bool) {
	if strings.HasPrefix(address, "127.") && !strings.HasPrefix(address, "127.0.0.1:") {
		return 0, false
	}
	return egress.LoopbackPort(address)
}
