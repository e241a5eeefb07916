// Package mcp speaks the Model Context Protocol: it turns servers' tools into bamboo's own, and
// offers an agent as a server.
package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/secret"
	"github.com/bamboo/bamboo/internal/version"
)

const (
	defaultStartupTimeout = 30 * time.Second
	defaultCallTimeout    = 5 * time.Minute
)

// Server is one configured server. It connects on first use, and again after a connection is lost.
// It is safe for concurrent use.
type Server struct {
	Name string
	profile.MCPServer
	Workspace string
	// Secrets learns the server's tokens, and is kept out of its environment.
	Secrets *secret.Set
	// Browse, if set, sends the user to a page to log in.
	Browse func(address string)

	mu      sync.Mutex // guards current, and is held while connecting
	current *connection

	listing sync.Mutex              // is held while the catalog is being listed
	catalog atomic.Pointer[Catalog] // nil until listed, and after a change notice
}

// Close ends the connection, and the server's processes.
func (s *Server) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.disconnect()
}

// disconnect is called with s.mu held.
func (s *Server) disconnect() {
	if s.current != nil {
		s.current.close()
		s.current = nil
	}
}

func (s *Server) isRemote() bool {
	return s.URL != ""
}

// loggingIn reports whether a user is at hand to log in.
func (s *Server) loggingIn() bool {
	return s.Browse != nil
}

func (s *Server) withStartupTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	limit := cmp.Or(time.Duration(s.StartupTimeout), defaultStartupTimeout)
	if s.loggingIn() {
		limit = loginTimeout
	}
	cause := fmt.Errorf("it did not answer in %s; if it is only slow, raise its startup_timeout", limit)
	return context.WithTimeoutCause(ctx, limit, cause)
}

func (s *Server) withCallTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	limit := cmp.Or(time.Duration(s.Timeout), defaultCallTimeout)
	cause := fmt.Errorf("it did not answer in %s, which is its timeout", limit)
	return context.WithTimeoutCause(ctx, limit, cause)
}

// connect returns the present connection if it is alive, and otherwise opens a new one.
func (s *Server) connect(ctx context.Context) (*connection, error) {
	if s.Fault != "" {
		return nil, errors.New(s.Fault)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current != nil && s.current.alive() {
		return s.current, nil
	}
	s.disconnect()

	ctx, cancel := s.withStartupTimeout(ctx)
	defer cancel()
	conn, err := s.open(ctx)
	if err != nil {
		return nil, err
	}
	go conn.watch()
	s.current = conn

	// The library copies arguments into headers only for tools that this connection has listed.
	if s.isRemote() && s.catalog.Load() != nil {
		_, _ = listTools(ctx, conn)
	}
	return conn, nil
}

func (s *Server) open(ctx context.Context) (*connection, error) {
	if s.isRemote() {
		return s.dial(ctx)
	}
	return s.launch(ctx)
}

func (s *Server) newClient() *sdk.Client {
	options := &sdk.ClientOptions{
		ToolListChangedHandler:   func(context.Context, *sdk.ToolListChangedRequest) { s.catalog.Store(nil) },
		PromptListChangedHandler: func(context.Context, *sdk.PromptListChangedRequest) { s.catalog.Store(nil) },
	}
	if s.Elicitation == "defaults" {
		options.ElicitationHandler = acceptDefaults
	}
	client := sdk.NewClient(implementation(), options)

	workspace := url.URL{Scheme: "file", Path: filepath.ToSlash(s.Workspace)}
	//nolint:staticcheck // Roots are deprecated, but servers still take their folders from them.
	client.AddRoots(&sdk.Root{Name: "workspace", URI: workspace.String()})
	return client
}

// implementation is how bamboo introduces itself, as a client and as a server.
func implementation() *sdk.Implementation {
	return &sdk.Implementation{Name: "bamboo", Version: version.String()}
}

// request asks something of a server over a connection.
type request[R any] func(context.Context, *connection) (R, error)

// sendWithTimeout sends a request within the server's time limit for a call.
func sendWithTimeout[R any](ctx context.Context, s *Server, req request[R]) (R, error) {
	// Connecting has a limit of its own, and does not count against this one.
	if _, err := s.connect(ctx); err != nil {
		var zero R
		return zero, err
	}

	ctx, cancel := s.withCallTimeout(ctx)
	defer cancel()
	return send(ctx, s, req)
}

// send repeats a request once, and only if the server says that it never took it up.
func send[R any](ctx context.Context, s *Server, req request[R]) (R, error) {
	var zero R
	for attempt := 1; ; attempt++ {
		conn, err := s.connect(ctx)
		if err != nil {
			return zero, err
		}

		watched, accepted := watchAcceptance(ctx)
		result, err := interruptible(ctx, func() (R, error) { return req(watched, conn) })
		if err == nil {
			return result, nil
		}

		sessionMissing := errors.Is(err, sdk.ErrSessionMissing)
		if sessionMissing || errors.Is(err, sdk.ErrConnectionClosed) {
			conn.lost.Store(true)
		}
		neverTakenUp := sessionMissing && !accepted.Load()
		if !neverTakenUp || attempt > 1 {
			return result, conn.explain(ctx, err)
		}
	}
}
