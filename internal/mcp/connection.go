package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync/atomic"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// These are the revisions of the protocol that bamboo asks for.
const (
	// newestRevision lets the library try the stateless protocol first.
	newestRevision = ""
	// handshakeRevision is the last that starts with a handshake.
	handshakeRevision = "2025-11-25"
)

// connection is one session with a server.
type connection struct {
	session *sdk.ClientSession // nil until the server has been greeted
	process *process           // nil for a remote server
	lost    atomic.Bool
}

// greet opens the session. If it fails, it closes the connection.
func (c *connection) greet(ctx context.Context, client *sdk.Client, transport sdk.Transport, revision string) error {
	session, err := interruptible(ctx, func() (*sdk.ClientSession, error) {
		session, err := client.Connect(ctx, transport, &sdk.ClientSessionOptions{ProtocolVersion: revision})
		if err == nil && ctx.Err() != nil {
			return nil, session.Close() // Nobody is waiting for it any more.
		}
		return session, err
	})
	c.session = session
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}

	if err != nil {
		err = c.explain(ctx, err)
		c.close()
		return err
	}
	return nil
}

// watch marks the connection as lost once its session has ended, and then returns.
func (c *connection) watch() {
	_ = c.session.Wait()
	c.lost.Store(true)
}

func (c *connection) alive() bool {
	if c.lost.Load() {
		return false
	}
	return c.process == nil || !c.process.Exited()
}

func (c *connection) close() {
	if c.process != nil {
		c.process.stop()
	}
	if c.session != nil {
		_ = c.session.Close() // The server may well be gone.
	}
}

// explain replaces the library's account of a failure with a better one, if there is one.
func (c *connection) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		if c.process != nil {
			return c.process.withStderr(context.Cause(ctx))
		}
		return context.Cause(ctx)
	}

	if loginErr, ok := errors.AsType[*LoginError](err); ok {
		return loginErr
	}
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return urlErr.Err // The address is dropped, since it may hold a key.
	}
	if c.process != nil {
		return c.process.explain(err)
	}
	return err
}

// interruptible returns when ctx ends, even if call is stuck writing to a server that has stopped reading.
// A panic in call, which a malformed answer can cause in the library, becomes an error.
func interruptible[R any](ctx context.Context, call func() (R, error)) (R, error) {
	var result R
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("its answer is malformed: %v", cause)
			}
		}()
		result, err = call()
	}()

	select {
	case <-done:
		return result, err
	case <-ctx.Done():
		var zero R
		return zero, context.Cause(ctx)
	}
}
