// Package lsp gets from language servers the errors that a change has brought.
package lsp

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"
)

// holdTime is the longest that an edit waits for its errors.
const holdTime = 1500 * time.Millisecond

var errUnanswered = errors.New("it had not answered by the end")

// Change is what has been done to one file, whose path has no links.
type Change struct {
	Path    string
	Before  string
	After   string
	Created bool
	Deleted bool
}

// Error is an error that a server has found.
type Error struct {
	Path string
	// Line starts at 1.
	Line int
	// Message is as the server sent it: it may be long, and may hold secrets.
	Message string
}

// Client is one agent's use of its servers. It is safe for concurrent use, and starts nothing until a file
// that a server is for has changed.
type Client struct {
	Pool        *Pool
	Definitions []Definition
	Setting     Setting
	// Temporary is true if the workspace goes with the task.
	Temporary bool
	// MayRead reports whether the agent may read a file. If not, it learns nothing of it from a server.
	MayRead func(path string) bool
	// HasClosedFiles is false if nothing keeps the agent from any source file, which saves looking for one.
	HasClosedFiles func() bool
	// Warn is told why a server is of no use, once in a run. The error may be long, and may hold secrets.
	Warn func(server string, err error)

	mu   sync.Mutex
	uses map[string]*use
}

// use is a server that a client has used, and the round with its latest changes.
type use struct {
	*sharedServer
	latest *round
}

// Check puts changes to their servers, and returns the errors that are new. It waits for [holdTime] at most, and
// leaves what comes later to [Client.Late].
func (c *Client) Check(ctx context.Context, changes []Change) []Error {
	var rounds []*round
	for _, definition := range c.Definitions {
		var covered []Change
		for _, change := range changes {
			fits := max(len(change.Before), len(change.After)) <= maxFileSize
			if fits && definition.covers(c.Setting.Root, change.Path) && c.MayRead(change.Path) {
				covered = append(covered, change)
			}
		}
		if len(covered) > 0 {
			rounds = append(rounds, c.submit(definition, covered)...)
		}
	}
	await(ctx, rounds)
	return c.collect(rounds)
}

// submit returns the round to wait for, unless the server is so far behind that waiting is of no use.
func (c *Client) submit(definition Definition, changes []Change) []*round {
	c.mu.Lock()
	defer c.mu.Unlock()

	used := c.uses[definition.Name]
	if used == nil {
		if _, err := definition.find(c.Setting); err != nil && definition.Optional {
			return nil
		}
		shared, err := c.Pool.acquire(definition, c.Setting)
		if err != nil {
			c.warn(definition, err)
			return nil
		}
		if c.uses == nil {
			c.uses = map[string]*use{}
		}
		used = &use{sharedServer: shared}
		c.uses[definition.Name] = used
	}

	used.latest = used.submit(c, changes)
	if used.isBehind() {
		return nil
	}
	return []*round{used.latest}
}

// Late returns the new errors that have come since they were last asked for. If there are any, it first has the
// server look at what commands have changed meanwhile, which may have put them right.
func (c *Client) Late(ctx context.Context) []Error {
	var rounds []*round
	c.mu.Lock()
	for _, used := range c.uses {
		if used.latest.isDone() && used.mayOwe(c) {
			used.latest = used.submit(c, nil)
			rounds = append(rounds, used.latest)
		}
	}
	c.mu.Unlock()

	await(ctx, rounds)
	return c.collect(rounds)
}

func await(ctx context.Context, rounds []*round) {
	ctx, cancel := context.WithTimeout(ctx, holdTime)
	defer cancel()
	for _, r := range rounds {
		select {
		case <-r.done:
		case <-ctx.Done():
		}
	}
}

// collect takes what is owed by the servers that have finished one of the rounds, with nothing of this client's
// after it. It warns of any server that has failed.
func (c *Client) collect(rounds []*round) []Error {
	c.mu.Lock()
	defer c.mu.Unlock()

	var all []Error
	for _, used := range c.uses {
		if slices.Contains(rounds, used.latest) && used.latest.isDone() {
			all = append(all, c.screen(used.definition, used.takeOwed(c))...)
		}
		if err := used.failed(); err != nil {
			c.warn(used.definition, err)
		}
	}
	return all
}

func (c *Client) warn(definition Definition, err error) {
	if errors.Is(err, errClosed) {
		return
	}
	if _, warned := c.Pool.warned.LoadOrStore(definition.Name, true); !warned {
		c.Warn(definition.Name, err)
	}
}

// Close gives up the client's servers. It may be called again.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, used := range c.uses {
		if err := used.failed(); err != nil {
			c.warn(used.definition, err)
		} else if !used.latest.isDone() && used.isBehind() {
			c.warn(used.definition, errUnanswered)
		}
		c.Pool.release(used.sharedServer, c.Temporary)
	}
	c.uses = nil
}

// Probe starts a server to see whether it answers, ends it, and returns the path of its program.
func (c *Client) Probe(ctx context.Context, definition Definition) (string, error) {
	argv, err := definition.find(c.Setting)
	if err != nil {
		return "", err
	}
	s := startServer(definition, c.Setting)
	defer s.close()

	asked := s.submit(c, nil)
	select {
	case <-asked.done:
		return argv[0], s.failed()
	case <-ctx.Done():
		return argv[0], context.Cause(ctx)
	}
}
